"""Stand in for the person who opens an invitation and answers an OAuth request, and for a plain OAuth client."""

import base64
import hashlib
import json
import re
import ssl
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2

from tfp_cas.reconcile import Registry
from tfp_cas.server.oauth.consent import Consent
from tfp_cas.server.served_store import ServedStore
from tfp_cas.server.site import Site

REDIRECT_URI = "http://127.0.0.1:9/callback"
VERIFIER = "v" * 43


def _client():
    # This context loads no certificates, which saves time on plain HTTP.
    return httpx2.Client(trust_env=False, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def http(method, url, **options):
    with _client() as client:
        return client.request(method, url, **options)


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def consent_to(server, authorization_url, user):
    """What the consent page would hold for `user`, in a browser that has followed this URL."""
    while "/consent?" not in authorization_url:
        authorization_url = http("GET", authorization_url).headers["location"]
    with Registry(server.store) as registry:
        secret = registry.redeem_invitation(query_of(registry.invite(user).url)["code"]).secret
        site = Site("127.0.0.1", None, None, registry.register_server(server.base))
        return Consent(ServedStore(registry), site, query_of(authorization_url)["request"], secret)


def allow_on_the_pages(server, authorization_url, user):
    """Open an invitation and press Allow, as a browser would. Gives the URL that it is then sent to."""

    def send_form(page, **answer):
        form = next(each for each in page.text.split("<form")[::-1] if re.search('"(sign_in|decide_consent)"', each))
        fields = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))
        return browser.post(page.url, data=fields | answer)

    with Registry(server.store) as registry, _client() as browser:
        send_form(browser.get(registry.invite(user, url=server.base).url))
        page = browser.get(authorization_url, follow_redirects=True)
        return send_form(page, answer="allow").headers["location"]


class OAuthClient:
    def __init__(self, server, **metadata):
        self.server = server
        metadata = {"redirect_uris": [REDIRECT_URI], "token_endpoint_auth_method": "none"} | metadata
        self.registered = http("POST", f"{server.base}/register", content=json.dumps(metadata)).json()

    def authorization_url(self, **changes):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(VERIFIER.encode()).digest()).decode().rstrip("=")
        query = {
            "response_type": "code",
            "client_id": self.registered["client_id"],
            "redirect_uri": REDIRECT_URI,
            "code_challenge": challenge,
            "code_challenge_method": "S256",
            "state": "a b&c",
            "resource": self.server.url,
        } | changes
        return f"{self.server.base}/authorize?{urlencode({key: each for key, each in query.items() if each})}"

    def code(self, user, **changes):
        return query_of(consent_to(self.server, self.authorization_url(**changes), user).approve())["code"]

    def post(self, path, **form):
        return http("POST", self.server.base + path, data={"client_id": self.registered["client_id"]} | form)

    def exchange(self, code, **changes):
        form = {"code": code, "code_verifier": VERIFIER, "redirect_uri": REDIRECT_URI} | changes
        return self.post("/token", grant_type="authorization_code", **form).json()

    def refresh(self, tokens, **changes):
        return self.post("/token", grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes).json()

    def tokens(self, user, **changes):
        return self.exchange(self.code(user, **changes))
