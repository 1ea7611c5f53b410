"""Signing in and out, and a user's consent to an OAuth client."""

import re
from urllib.parse import parse_qs, urlsplit

from ....reconcile import TfpCasError
from ..answering import SignInNeeded
from ..routing import SIGN_IN_PATH, Section
from ..visit import Page, Redirect, Visit

section = Section()


@section.page(SIGN_IN_PATH, has_twin=False)
def sign_in_page(visit: Visit) -> Page | Redirect:
    """Opening a link does not use it up, since a chat program may open it to make a preview."""
    invited = None
    if code := visit.query("code"):
        try:
            invited = visit.entrance.invited_user(code)
        except TfpCasError as error:
            if visit.session and visit.entrance.is_local:
                return Redirect("/")
            visit.refusal = error
    return Page("sign_in", {}, {"invited": invited})


@section.action
def sign_in(visit: Visit) -> Redirect:
    typed = visit.text("code").strip()
    # It may be the whole link, pasted.
    code = parse_qs(typed.partition("?")[2]).get("code", [typed])[0]
    session = visit.entrance.sign_in(code)
    return Redirect("/" if visit.path == SIGN_IN_PATH else visit.address(), session=session)


@section.action
def sign_out(visit: Visit) -> Redirect:
    visit.entrance.sign_out(visit.session or "")
    return Redirect("/", session="")


@section.page("/consent", has_twin=False)
def consent(visit: Visit) -> Page:
    if visit.session is None:
        raise SignInNeeded
    asked = visit.entrance.consent(visit.query("request"), visit.session)
    return Page("consent", {}, {"asked": asked}, form_target=_source(asked.redirect_uri))


@section.action
def decide_consent(visit: Visit) -> Redirect:
    asked = visit.entrance.consent(visit.query("request"), visit.session or "")
    return Redirect(asked.approve() if visit.text("answer") == "allow" else asked.deny())


def _source(url: str) -> str:
    """How a content security policy names this URL's origin. It cannot name an IPv6 address or an app's own host."""
    parts = urlsplit(url)
    is_plain = parts.scheme in ("http", "https") and re.fullmatch(r"[a-z0-9.-]+(:[0-9]+)?", parts.netloc)
    return f"{parts.scheme}://{parts.netloc}" if is_plain else f"{parts.scheme}:"
