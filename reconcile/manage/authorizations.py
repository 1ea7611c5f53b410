"""What a user has allowed an OAuth client to do, and the code and tokens that stand for it.

One record holds all of one consent. A code and its refresh tokens share a random first part, whose hash names the
record. So a spent one is still recognised, and ends the consent: it shows that two parties hold the same secret.
"""

import hmac
import secrets
from collections.abc import Collection
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.operations import Operation
from ...cas.refs import Ref
from ..model.token_records import Authorization, AuthorizationRequest, Grant, Rotation
from ..state.caller import ScopeError
from ..state.session import Session
from .credentials import ID_DIGITS, digest_of, has_expired, new_secret, time_after
from .scopes import SCOPES, grant_within, scope_of
from .sign_ins import browser_session

CODE_LIFE = timedelta(minutes=5)
ACCESS_LIFE = timedelta(hours=1)
# Counted from the last refresh.
REFRESH_LIFE = timedelta(days=30)
# For this long, a refresh that is sent again gets the same tokens. The first answer may have been lost.
RETRY_WINDOW = timedelta(seconds=30)


class ConsentTerms(Struct):
    """What a client would be able to do as `user`. Publications are immutable, which a page says if `publishes`."""

    user: str
    scope: list[str]
    publishes: bool
    # The abilities outside any scope, which a token follows as long as its user holds them.
    lists_work: bool
    administers: bool


class IssuedTokens(Struct):
    access_token: str
    refresh_token: str
    scope: list[str]
    expires_in: int


def consent_terms(session: Session, session_secret: str, requested: Collection[str]) -> ConsentTerms:
    signed_in = _signed_in(session, session_secret)
    grant = grant_within(requested, signed_in.user, signed_in.abilities, "", None)
    administers, writes = "admin" in signed_in.abilities, not grant.read_only
    return ConsentTerms(
        grant.user, scope_of(grant), grant.may_publish, writes and "trusted" in signed_in.abilities, administers
    )


def authorize(session: Session, session_secret: str, request: AuthorizationRequest) -> str:
    """Record the consent of a browser session's user, and give the code. A token cannot consent to another token."""
    _signed_in(session, session_secret)
    code = f"{secrets.token_hex(16)}_{new_secret()}"
    with session.transaction("authorize") as operation:
        signed_in = _signed_in(session, session_secret)
        grant = grant_within(request.scope, signed_in.user, signed_in.abilities, operation.at, time_after(CODE_LIFE))
        _write(session, operation, _name_from(code), None, Authorization(grant, request, digest_of(code)))
    return code


def find_authorization(session: Session, secret: str) -> Ref[Authorization] | None:
    """The consent that a code or a refresh token came from, even a spent one, or that has this access token."""
    if ref := session.tables.authorizations.get(_name_from(secret)):
        return None if has_expired(ref.value.grant.expires_at) else ref
    name = _first_part(secret)
    ref = session.tables.authorizations.get(name) if name.isascii() and name.isalnum() else None
    return ref if ref and digest_of(secret) in ref.value.access else None


def exchange_code(session: Session, code: str) -> IssuedTokens | None:
    """None if the code cannot be exchanged. The caller has checked the client and its PKCE verifier."""
    with session.transaction("issue token") as operation:
        ref = find_authorization(session, code)
        if ref is None or ref.value.code_digest != digest_of(code):
            return None
        if ref.value.refresh_digest:
            _write(session, operation, ref.name, ref, None)
            return None
        return _issue(session, operation, ref, code, scope_of(ref.value.grant))


def exchange_refresh_token(session: Session, token: str, scope: Collection[str]) -> IssuedTokens | None:
    """None if the token cannot be exchanged. `scope` may narrow the new access token."""
    with session.transaction("refresh token") as operation:
        ref, digest = find_authorization(session, token), digest_of(token)
        if ref is None or ref.name != _name_from(token) or digest == ref.value.code_digest:
            return None
        if digest == ref.value.refresh_digest:
            return _issue(session, operation, ref, token, scope)
        last = ref.value.rotation
        if last and last.spent_digest == digest and not has_expired(last.retry_until):
            access, refresh = _successors(token, last.salt)
            return _issued(access, refresh, ref.value.access[digest_of(access)])
        _write(session, operation, ref.name, ref, None)
        return None


def end_authorization(session: Session, token: str) -> None:
    """End the consent behind an access or a refresh token, and so all of its tokens."""
    with session.transaction("revoke token") as operation:
        if ref := find_authorization(session, token):
            _write(session, operation, ref.name, ref, None)


def access_grant(session: Session, token: str, resource: str | None) -> Grant | None:
    """What an access token allows at the server whose URL is `resource`."""
    ref = find_authorization(session, token)
    return ref.value.access.get(digest_of(token)) if ref and ref.value.request.resource == resource else None


def wider_scope(session: Session, token: str, refusal: TfpCasError) -> list[str] | None:
    ref = find_authorization(session, token)
    if ref is None or not isinstance(refusal, ScopeError):
        return None
    return [each for each in SCOPES if each in (*scope_of(ref.value.grant), "contribute", refusal.needed)]


def _issue(
    session: Session, operation: Operation, ref: Ref[Authorization], spent: str, scope: Collection[str]
) -> IssuedTokens:
    before, salt = ref.value, new_secret()
    access, refresh = _successors(spent, salt)
    allowed = [each for each in scope_of(before.grant) if each in scope]
    grant = grant_within(allowed, before.grant.user, before.grant.abilities, operation.at, time_after(ACCESS_LIFE))
    after = replace(
        before,
        grant=replace(before.grant, expires_at=time_after(REFRESH_LIFE)),
        refresh_digest=digest_of(refresh),
        # The access token before this one runs out by itself, since a call with it may be on its way.
        access=dict([*list(before.access.items())[-1:], (digest_of(access), grant)]),
        rotation=Rotation(digest_of(spent), salt, time_after(RETRY_WINDOW)),
    )
    _write(session, operation, ref.name, ref, after)
    return _issued(access, refresh, grant)


def _issued(access: str, refresh: str, grant: Grant) -> IssuedTokens:
    return IssuedTokens(access, refresh, scope_of(grant), int(ACCESS_LIFE.total_seconds()))


def _successors(spent: str, salt: str) -> tuple[str, str]:
    """The next access and refresh tokens. They follow from the spent secret, so a retry needs neither to be stored."""
    access, refresh = (hmac.new(salt.encode(), f"{use} {spent}".encode(), "sha256").hexdigest() for use in "AR")
    return f"tfpcas_{_name_from(spent)}_{access}", f"tfpcas_{_first_part(spent)}_{refresh}"


def _first_part(secret: str) -> str:
    return secret.removeprefix("tfpcas_").partition("_")[0]


def _name_from(code_or_refresh_token: str) -> str:
    return digest_of(_first_part(code_or_refresh_token))


def _write(
    session: Session, operation: Operation, name: str, ref: Ref[Authorization] | None, record: Authorization | None
) -> None:
    """With no `record`, the consent ends. The operation is the user's own, so that nobody else's log shows it."""
    if record:
        operation.user = record.grant.user
        session.tables.authorizations.set(operation, name, ref, record)
    elif ref:
        operation.user, operation.command = ref.value.grant.user, "revoke token"
        session.tables.authorizations.delete(operation, ref)
    operation.details["token_id"] = name[:ID_DIGITS]


def _signed_in(session: Session, session_secret: str) -> Grant:
    if (grant := browser_session(session, session_secret)) is None:
        raise TfpCasError(
            "forbidden", "Sign in first. An administrator can send you a link from `tfp-cas user invite`."
        )
    return grant
