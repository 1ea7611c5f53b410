"""Signing in with a browser. There are no passwords: an invitation's link works once, and begins a session."""

from datetime import timedelta

from msgspec import Struct

from ...cas.errors import TfpCasError, usage_error
from ...cas.refs import Ref
from ..model.reports import Report
from ..model.token_records import Grant, SignIn
from ..state.caller import checked_user_name
from ..state.session import Session
from .credentials import ID_DIGITS, digest_of, expiry_of, has_expired, new_secret, time_after
from .servers import last_server_url
from .users import require_operator

SIGN_IN_PATH = "/sign-in"
_INVITATION_LIFE = timedelta(days=3)
_SESSION_LIFE = timedelta(days=30)
_SPENT = "This link has been used, has expired or is incomplete. Ask an administrator for a new invitation."


class InvitationReport(Report):
    """Whoever opens `url` first is signed in as `user`. The store keeps only a hash, so it is never shown again."""

    url: str
    id: str
    user: str
    expires_at: str


class NewSession(Struct):
    """`secret` is for the browser's cookie."""

    secret: str
    user: str
    expires_at: str


def invite(session: Session, name: str, server_url: str | None, expires: str | None) -> InvitationReport:
    checked_user_name(name)
    require_operator(session)
    expires_at = time_after(_INVITATION_LIFE) if expires is None else expiry_of(expires)
    if (server_url := server_url or last_server_url(session)) is None:
        raise usage_error("This store has not been served, so it has no address. Start `tfp-cas serve`, or give --url.")
    digest = digest_of(code := new_secret())
    with session.transaction("user invite", creating=True) as operation:
        require_operator(session)
        operation.details.update(name=name, token_id=digest[:ID_DIGITS])
        session.tables.sign_ins.set(operation, digest, None, SignIn("invitation", name, operation.at, expires_at))
    return InvitationReport(f"{server_url}{SIGN_IN_PATH}?code={code}", digest[:ID_DIGITS], name, expires_at)


def invited_user(session: Session, code: str) -> str:
    return _invitation(session, code).value.user


def redeem_invitation(session: Session, code: str) -> NewSession:
    # Checked first, so that a stranger's guesses never take a turn among the writers.
    _invitation(session, code)
    secret, expires_at = new_secret(), time_after(_SESSION_LIFE)
    with session.transaction("sign in") as operation:
        invitation, sign_ins = _invitation(session, code), session.tables.sign_ins
        operation.user = invitation.value.user
        sign_ins.delete(operation, invitation)
        sign_ins.set(operation, digest_of(secret), None, SignIn("session", operation.user, operation.at, expires_at))
    return NewSession(secret, operation.user, expires_at)


def browser_session(session: Session, secret: str) -> Grant | None:
    """Unlike a token, a session follows all of its user's present abilities."""
    if (ref := _live(session, "session", secret)) is None:
        return None
    return Grant(ref.value.user, session.abilities_of(ref.value.user), ref.value.created_at, ref.value.expires_at)


def end_browser_session(session: Session, secret: str) -> None:
    if _live(session, "session", secret):
        with session.transaction("sign out") as operation:
            if ref := _live(session, "session", secret):
                operation.user = ref.value.user
                session.tables.sign_ins.delete(operation, ref)


def _invitation(session: Session, code: str) -> Ref[SignIn]:
    if (ref := _live(session, "invitation", code)) is None:
        raise TfpCasError("forbidden", _SPENT)
    return ref


def _live(session: Session, kind: str, secret: str) -> Ref[SignIn] | None:
    ref = session.tables.sign_ins.get(digest_of(secret))
    return ref if ref and ref.value.kind == kind and not has_expired(ref.value.expires_at) else None
