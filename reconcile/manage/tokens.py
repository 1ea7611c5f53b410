"""Bearer tokens. The store holds only their hashes."""

import secrets
from hashlib import sha256
from typing import Annotated

from msgspec import Meta, Struct

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..model.findings import quoted
from ..model.records import Ability
from ..model.reports import Report
from ..model.token_records import Grant
from ..state.caller import checked_user_name
from ..state.session import Session
from .users import require_operator

_ID_DIGITS = 12


class ListedToken(Struct):
    id: str
    user: str
    abilities: list[Ability]
    created_at: str


class TokenReport(Report):
    """A new token. The store keeps only its hash, so `token` is never shown again."""

    token: str
    id: str
    user: str
    abilities: list[Ability]


class TokensReport(Report):
    tokens: list[ListedToken]


class IdentityReport(Report):
    # A client names a folder after it.
    store_id: Annotated[str, Meta(pattern="^[0-9a-f]{32}$")]
    user: str
    abilities: list[Ability]


def issue_token(session: Session, name: str) -> TokenReport:
    checked_user_name(name)
    require_operator(session)
    token = f"tfpcas_{secrets.token_hex(32)}"
    with session.transaction("user token", creating=True) as operation:
        require_operator(session)
        digest, abilities = _digest(token), session.abilities_of(name)
        operation.details.update(name=name, token_id=digest[:_ID_DIGITS])
        session.tables.tokens.set(operation, digest, None, Grant(name, abilities, operation.at))
    return TokenReport(token, digest[:_ID_DIGITS], name, abilities)


def list_tokens(session: Session) -> TokensReport:
    require_operator(session)
    listed = map(_listed, session.tables.tokens.scan())
    return TokensReport(sorted(listed, key=lambda each: (each.user, each.created_at)))


def revoke_token(session: Session, token_or_id: str) -> TokensReport:
    """Revoke one token. The report lists it."""
    with session.transaction("user revoke-token") as operation:
        require_operator(session)
        tokens, wanted = session.tables.tokens, (token_or_id, _digest(token_or_id)[:_ID_DIGITS])
        ref = next((each for each in tokens.scan() if each.name[:_ID_DIGITS] in wanted), None)
        if ref is None:
            shown = quoted(token_or_id[:_ID_DIGITS])
            raise TfpCasError("not_found", f"There is no token {shown}. `tfp-cas user tokens` lists their ids.")
        operation.details.update(name=ref.value.user, token_id=ref.name[:_ID_DIGITS])
        tokens.delete(operation, ref)
    return TokensReport([_listed(ref)])


def authenticate(session: Session, token: str) -> Grant | None:
    return session.tables.tokens.value(_digest(token))


def identity(session: Session) -> IdentityReport:
    return IdentityReport(session.store.id, session.user, sorted(session.caller().abilities))


def _digest(token: str) -> str:
    # 256 random bits cannot be guessed, so a slow or salted hash would add nothing.
    return sha256(token.encode(errors="backslashreplace")).hexdigest()


def _listed(ref: Ref[Grant]) -> ListedToken:
    return ListedToken(ref.name[:_ID_DIGITS], ref.value.user, ref.value.abilities, ref.value.created_at)
