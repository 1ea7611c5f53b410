"""Bearer tokens, and the list of all that can sign a user in. The store holds only hashes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from ...cas.errors import TfpCasError
from ...cas.refs import Ref, Refs
from ..model.findings import quoted
from ..model.records import Ability
from ..model.reports import Report
from ..model.token_records import Grant
from ..state.caller import checked_user_name
from ..state.session import Session
from .authorizations import access_grant, find_authorization
from .credentials import ID_DIGITS, digest_of, expiry_of, has_expired, new_secret
from .scopes import checked_scope, grant_within, scope_of
from .users import require_operator

TokenKind = Literal["token", "oauth", "invitation", "session"]


class ListedToken(Struct):
    """One way of signing in. `client` is the name that an OAuth client gave itself."""

    id: str
    user: str
    abilities: list[Ability]
    created_at: str
    kind: TokenKind
    scope: list[str]
    expires_at: str | None
    client: str | None = None


class TokenReport(Report):
    """A new token. The store keeps only its hash, so `token` is never shown again."""

    token: str
    id: str
    user: str
    abilities: list[Ability]
    scope: list[str]
    expires_at: str | None


class TokensReport(Report):
    tokens: list[ListedToken]


class IdentityReport(Report):
    # A client names a folder after it.
    store_id: Annotated[str, Meta(pattern="^[0-9a-f]{32}$")]
    user: str
    abilities: list[Ability]
    read_only: bool = False


def issue_token(session: Session, name: str, scope: str | Iterable[str] | None, expires: str | None) -> TokenReport:
    checked_user_name(name)
    requested = None if scope is None else checked_scope(scope)
    expires_at = None if expires is None else expiry_of(expires)
    require_operator(session)
    digest = digest_of(token := f"tfpcas_{new_secret()}")
    with session.transaction("user token", creating=True) as operation:
        require_operator(session)
        grant = Grant(name, session.abilities_of(name), operation.at, expires_at)
        if requested:
            grant = grant_within(requested, name, grant.abilities, operation.at, expires_at)
        operation.details.update(name=name, token_id=digest[:ID_DIGITS])
        session.tables.tokens.set(operation, digest, None, grant)
    return TokenReport(token, digest[:ID_DIGITS], name, grant.abilities, scope_of(grant), expires_at)


def list_tokens(session: Session) -> TokensReport:
    require_operator(session)
    listed = [each for each, _, _ in _credentials(session) if not has_expired(each.expires_at)]
    return TokensReport(sorted(listed, key=lambda each: (each.user, each.created_at)))


def revoke_token(session: Session, token_or_id: str) -> TokensReport:
    """Revoke one token, consent, invitation or session. The report lists it."""
    require_operator(session)
    consent = find_authorization(session, token_or_id)
    wanted = (token_or_id, (consent.name if consent else digest_of(token_or_id))[:ID_DIGITS])
    if revoked := _revoke(session, "user revoke-token", lambda each: each.id in wanted):
        return TokensReport(revoked)
    shown = quoted(token_or_id[:ID_DIGITS])
    raise TfpCasError("not_found", f"There is no token {shown}. `tfp-cas user tokens` lists their ids.")


def sign_out_user(session: Session, name: str) -> TokensReport:
    """Revoke all that can sign this user in. The report lists it."""
    if revoked := _revoke(session, "user sign-out", lambda each: each.user == name):
        return TokensReport(revoked)
    raise TfpCasError("not_found", f"Nothing signs {quoted(name)} in. `tfp-cas user tokens` lists who has a token.")


def authenticate(session: Session, token: str, resource: str | None) -> Grant | None:
    grant = session.tables.tokens.value(digest_of(token)) or access_grant(session, token, resource)
    return None if grant is None or has_expired(grant.expires_at) else grant


def identity(session: Session) -> IdentityReport:
    return IdentityReport(session.store.id, session.user, sorted(session.caller().abilities), session.read_only)


def _revoke(session: Session, command: str, is_wanted: Callable[[ListedToken], bool]) -> list[ListedToken]:
    with session.transaction(command) as operation:
        require_operator(session)
        found = [each for each in _credentials(session) if is_wanted(each[0])]
        for listed, table, ref in found:
            operation.details["name"] = listed.user
            if len(found) == 1:
                operation.details["token_id"] = listed.id
            table.delete(operation, ref)
    return [listed for listed, _, _ in found]


def _credentials(session: Session) -> Iterator[tuple[ListedToken, Refs[Any], Ref[Any]]]:
    tables = session.tables
    for token in tables.tokens.scan():
        yield _listed(token.name, "token", token.value), tables.tokens, token
    for consent in tables.authorizations.scan():
        listed = _listed(consent.name, "oauth", consent.value.grant, consent.value.request.client_name)
        yield listed, tables.authorizations, consent
    for ref in tables.sign_ins.scan():
        grant = Grant(ref.value.user, session.abilities_of(ref.value.user), ref.value.created_at, ref.value.expires_at)
        yield _listed(ref.name, ref.value.kind, grant), tables.sign_ins, ref


def _listed(name: str, kind: TokenKind, grant: Grant, client: str | None = None) -> ListedToken:
    return ListedToken(
        name[:ID_DIGITS], grant.user, grant.abilities, grant.created_at, kind, scope_of(grant), grant.expires_at, client
    )
