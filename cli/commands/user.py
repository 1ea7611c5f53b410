from typing import Annotated, get_args

import typer

from ...reconcile import (
    SCOPES,
    Ability,
    InvitationReport,
    ListedToken,
    TokenReport,
    TokensReport,
    User,
    UserReport,
    UsersReport,
)
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import readable_size, say, say_store, tell

app = new_app()

Name = Annotated[str, typer.Argument(metavar="NAME", help="A user's name.")]
NamedAbility = Annotated[Ability, typer.Argument(metavar="ABILITY", help=f"One of: {', '.join(get_args(Ability))}.")]
_WHEN = "A length, such as 12h or 30d, or a date."


def _standing(abilities: list[Ability]) -> str:
    return ", ".join(abilities) or "contributor"


def _terms(token: TokenReport | ListedToken) -> str:
    standing = "read only" if token.scope == ["read"] else _standing(token.abilities)
    return f"{standing}, until {token.expires_at}" if token.expires_at else standing


def _kind(token: ListedToken) -> str:
    return f"consent to {token.client}" if token.client else token.kind


def _render_user(user: User) -> None:
    stored = ""
    if user.quota_bytes is not None:
        stored = f" ({readable_size(user.used_bytes)} of {readable_size(user.quota_bytes)} used)"
    elif user.used_bytes:
        stored = f" ({readable_size(user.used_bytes)} used, no limit)"
    say(f"{user.name}: {_standing(user.abilities)}{stored}")


def _render_change(report: UserReport) -> None:
    _render_user(report.user)
    if not report.changed:
        say("Nothing changed, since that was so already. If you meant another user, `tfp-cas user ls` lists them.")
    say_store(report.store)


def _render_all(report: UsersReport) -> None:
    for user in report.users:
        _render_user(user)
    say_store(report.store, aside=True)


def _render_token(report: TokenReport) -> None:
    # Alone on stdout, so that a shell can capture it.
    say(report.token)
    tell(f"Token {report.id}, for {report.user} ({_terms(report)}). It is not shown again.")
    say_store(report.store, aside=True)


def _render_invitation(report: InvitationReport) -> None:
    say(report.url)
    tell(f"Send this to {report.user} alone: whoever opens it is signed in. It works once, until {report.expires_at}.")
    say_store(report.store, aside=True)


def _render_tokens(report: TokensReport) -> None:
    for each in report.tokens:
        say(f"{each.id}  {each.created_at}  {each.user}: {_terms(each)}  ({_kind(each)})")
    say_store(report.store, aside=True)


def _render_revoked(report: TokensReport) -> None:
    for each in report.tokens:
        say(f"Revoked {each.user}'s {_kind(each)} {each.id}.")
    say_store(report.store)


@command(app, _render_change)
def grant(cli: Invocation, name: Name, ability: NamedAbility) -> UserReport:
    """Give a user an ability."""
    return cli.registry().grant(name, ability)


@command(app, _render_change)
def revoke(cli: Invocation, name: Name, ability: NamedAbility) -> UserReport:
    """Take an ability away."""
    return cli.registry().revoke(name, ability)


@command(app, _render_change)
def quota(
    cli: Invocation,
    name: Name,
    size: Annotated[str, typer.Argument(metavar="SIZE", help="Such as 500MB or 2GiB, or unlimited, or default.")],
) -> UserReport:
    """Set how many bytes a user may store."""
    return cli.registry().set_quota(name, size)


@command(app, _render_all)
def ls(cli: Invocation) -> UsersReport:
    """List users, their abilities and their quotas."""
    return cli.registry().users()


@command(app, _render_token)
def token(
    cli: Invocation,
    name: Name,
    scope: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help=f"The most that it may do, from: {', '.join(SCOPES)}. By default, all."),
    ] = None,
    expires: Annotated[str | None, typer.Option(metavar="WHEN", help=f"{_WHEN} By default, never.")] = None,
) -> TokenReport:
    """Issue a token for `serve`. It carries the abilities that the user has now."""
    return cli.registry().issue_token(name, scope=scope, expires=expires)


@command(app, _render_invitation)
def invite(
    cli: Invocation,
    name: Name,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="The server's address. By default, that of the last one to start."),
    ] = None,
    expires: Annotated[str | None, typer.Option(metavar="WHEN", help=f"{_WHEN} 3d by default.")] = None,
) -> InvitationReport:
    """Make a link that signs a user in with a browser. It works once."""
    return cli.registry().invite(name, url=url, expires=expires)


@command(app, _render_tokens)
def tokens(cli: Invocation) -> TokensReport:
    """List all that can sign a user in. That is tokens, OAuth consents, invitations and browser sessions."""
    return cli.registry().tokens()


@command(app, _render_revoked, "revoke-token")
def revoke_token(cli: Invocation, token_or_id: Annotated[str, typer.Argument(metavar="ID_OR_TOKEN")]) -> TokensReport:
    """Revoke a token. A running server refuses it from then on."""
    return cli.registry().revoke_token(token_or_id)


@command(app, _render_revoked, "sign-out")
def sign_out(cli: Invocation, name: Name) -> TokensReport:
    """Sign a user out everywhere. It revokes their tokens, OAuth consents, invitations and browser sessions."""
    return cli.registry().sign_out_user(name)
