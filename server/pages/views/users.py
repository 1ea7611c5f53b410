"""Users, with their abilities, quotas and ways of signing in."""

from typing import cast, get_args
from urllib.parse import quote

from ....reconcile import SCOPES, Ability
from ..paging import part_of
from ..routing import Section
from ..visit import Page, Redirect, Visit

section = Section()


@section.page("/users")
def users(visit: Visit) -> Page:
    tokens, known = visit.registry.tokens(), visit.registry.users()
    # Someone who was only invited has no record of their own.
    names = sorted({each.name for each in known.users} | {each.user for each in tokens.tokens})
    values = {"names": part_of(visit, names), "by_name": {each.name: each for each in known.users}}
    return Page("users", {"known": known, "tokens": tokens}, values)


# The name does not come last, since it may itself end in `.json`.
@section.page("/users/{name}/access")
def user(visit: Visit, name: str) -> Page:
    tokens, known = visit.registry.tokens(), visit.registry.users()
    known.users = [each for each in known.users if each.name == name]
    tokens.tokens = [each for each in tokens.tokens if each.user == name]
    values = {"name": name, "abilities": get_args(Ability), "scopes": SCOPES, "ways": part_of(visit, tokens.tokens)}
    return Page("user", {"known": known, "tokens": tokens}, values)


@section.action
def grant(visit: Visit) -> Redirect:
    name, ability = visit.text("name"), cast(Ability, visit.text("ability"))
    visit.registry.grant(name, ability)
    return visit.back(f"{name} now has the {ability} ability.")


@section.action
def revoke(visit: Visit) -> Redirect:
    name, ability = visit.text("name"), cast(Ability, visit.text("ability"))
    visit.registry.revoke(name, ability)
    return visit.back(f"{name} no longer has the {ability} ability.")


@section.action
def set_quota(visit: Visit) -> Redirect:
    visit.registry.set_quota(visit.text("name"), visit.text("size").strip())
    return visit.back("The quota is set.")


@section.action
def invite(visit: Visit) -> Page:
    entrance = visit.entrance
    # `browse` takes no invitation, so there the link leads to the store's server.
    url = None if entrance.is_local else entrance.public_url or str(visit.request.base_url)
    made = visit.registry.invite(visit.text("name").strip(), url=url)
    return _secret_page("invitation", made.user, made.url, made.expires_at)


@section.action
def issue_token(visit: Visit) -> Page:
    scope, expires = visit.text("scope").strip() or None, visit.text("expires").strip() or None
    made = visit.registry.issue_token(visit.text("name"), scope=scope, expires=expires)
    return _secret_page("token", made.user, made.token, made.expires_at)


@section.action
def revoke_token(visit: Visit) -> Redirect:
    visit.registry.revoke_token(visit.text("id"))
    return visit.back("It is revoked.")


def _secret_page(kind: str, name: str, secret: str, expires_at: str | None) -> Page:
    """It answers the form itself, so that the secret is in no address and no cookie."""
    values = {"kind": kind, "name": name, "secret": secret, "expires_at": expires_at}
    return Page("secret", {}, values | {"user_page": f"/users/{quote(name, safe='@')}/access"})
