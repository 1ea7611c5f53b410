"""OAuth as the MCP authorization specification and its RFCs describe it, against a real server."""

import re
import sys
import time

import pytest

from support.packages import address, problem
from support.serving import MCP_HEADERS, Client, serving
from support.signing_in import REDIRECT_URI, VERIFIER, OAuthClient, consent_to, http, query_of
from tfp_cas.reconcile import Registry
from tfp_cas.server.site import checked_public_url


@pytest.fixture
def client(server, ada):
    return OAuthClient(server, client_name="An agent")


def status(server, tokens):
    return Client(server.url, tokens["access_token"]).post("tools/list")[0]


def last_operation(server):
    with Registry(server.store) as registry:
        return registry.log(limit=1).operations[0].id


def test_a_refusal_leads_to_both_kinds_of_metadata(server):
    challenge = http("POST", server.url).headers["www-authenticate"]
    assert "error=" not in challenge
    assert (
        'error="invalid_token"'
        in http("POST", server.url, headers={"Authorization": "Bearer x"}).headers["www-authenticate"]
    )
    resource = http("GET", challenge.split('resource_metadata="')[1].split('"')[0]).json()
    assert (resource["resource"], resource["authorization_servers"]) == (server.url, [server.base])
    metadata = http("GET", f"{server.base}/.well-known/oauth-authorization-server").json()
    assert (metadata["issuer"], metadata["code_challenge_methods_supported"]) == (server.base, ["S256"])
    assert metadata["response_modes_supported"] == ["query"]
    assert metadata["revocation_endpoint"] == f"{server.base}/revoke"


def test_strangers_store_nothing(server, client):
    before, tokens = last_operation(server), {"refresh_token": "tfpcas_a_b"}
    stranger = OAuthClient(server)
    assert http("GET", stranger.authorization_url()).status_code == 302
    assert stranger.exchange("a_b")["error"] == stranger.refresh(tokens)["error"] == "invalid_grant"
    assert stranger.post("/revoke", token="é\0").status_code == 200
    assert http("POST", f"{server.base}/register", content=b" " * 20_000).status_code == 413
    assert last_operation(server) == before


@pytest.mark.parametrize(
    "uris",
    [
        ["http://app.example/callback"],
        ["javascript:alert(1)"],
        ["https://app.example/#part"],
        ["https://trusted.example@app.example/"],
        [f"https://app.example/{number}" for number in range(100)],
        [],
    ],
)
def test_unsafe_redirect_uris_are_not_registered(server, uris):
    assert OAuthClient(server, redirect_uris=uris).registered["error"].startswith("invalid_")


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "short"}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
    ],
)
def test_a_bad_request_goes_back_to_the_client(server, client, changes, error):
    answer = query_of(http("GET", client.authorization_url(**changes)).headers["location"])
    assert (answer["error"], answer["state"], answer["iss"]) == (error, "a b&c", server.base)


def test_nobody_is_sent_elsewhere_without_consent(server, client):
    site = OAuthClient(server, redirect_uris=["https://app.example/callback"])
    for url in (
        client.authorization_url(redirect_uri="http://127.0.0.1:9/other"),
        client.authorization_url(client_id=client.registered["client_id"][1:]),
        site.authorization_url(redirect_uri="https://app.example:444/callback"),
        site.authorization_url(redirect_uri=None, code_challenge=None),
    ):
        assert http("GET", url).status_code == 400


def test_a_client_on_loopback_may_change_its_port(server, client):
    moved = REDIRECT_URI.replace(":9", ":10")
    assert status(server, client.exchange(client.code("ada", redirect_uri=moved), redirect_uri=moved)) == 200


def test_consent_says_what_it_allows_and_can_be_denied(server, client):
    consent = consent_to(server, client.authorization_url(), "ada")
    assert (consent.client_name, consent.redirect_host, consent.terms.publishes) == ("An agent", "127.0.0.1:9", True)
    assert query_of(consent.deny()) == {"error": "access_denied", "state": "a b&c", "iss": server.base}
    assert not consent_to(server, client.authorization_url(scope="read contribute"), "ada").terms.publishes
    server.client("root", "admin")
    assert consent_to(server, client.authorization_url(), "root").terms.publishes
    assert not consent_to(server, client.authorization_url(scope="contribute"), "root").terms.publishes


@pytest.mark.parametrize(
    ("user", "requested", "granted"),
    [
        ("ada", None, "read contribute author"),
        ("ada", "read author custom_verifier admin offline_access", "read contribute author"),
        ("ada", "read contribute", "read contribute"),
        ("ada", "read", "read"),
        ("bob", "read contribute author", "read contribute"),
        ("bob", "read author", "read"),
    ],
)
def test_the_scope_is_what_was_asked_and_is_held(server, client, user, requested, granted):
    tokens = client.tokens(user, scope=requested)
    agent = Client(server.url, tokens["access_token"])
    identity = agent.call("get_identity")
    assert (tokens["scope"], identity["user"]) == (granted, user)
    assert identity["abilities"] == (["author"] if "author" in granted else [])
    arguments = {"size_bytes": 1, "content_hash": address(b"x")}
    wider = challenged_for(agent, "request_authoring_upload", **arguments)
    assert wider == ("read contribute" if granted == "read" else None)


def challenged_for(agent, tool, **arguments):
    """The scope that the server tells this client to ask for, if it does."""
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    response = http("POST", agent.url, json=call, headers=MCP_HEADERS | {"Authorization": f"Bearer {agent.token}"})
    if response.status_code == 200:
        return None
    terms = dict(re.findall(r'(\w+)="([^"]*)"', response.headers["www-authenticate"]))
    assert (response.status_code, terms["error"]) == (403, "insufficient_scope")
    assert terms["resource_metadata"] and response.json()["error"]["code"] == "forbidden"
    return terms["scope"]


@pytest.mark.parametrize(("user", "abilities"), [("ada", ["author"]), ("root", ["admin"]), ("bob", [])])
def test_publishing_needs_the_author_scope_and_only_who_can_get_it_is_challenged(server, client, user, abilities):
    server.client(user, *abilities)
    agent = Client(server.url, client.tokens(user, scope="contribute")["access_token"])
    validated = agent.validate(problem(f"wider-{user}"))
    named = {name: validated[name] for name in ("upload_id", "plan_hash")}
    wider = challenged_for(agent, "publish_authoring_upload", **named)
    assert wider == ("read contribute author" if abilities else None)
    agent = Client(server.url, client.tokens(user, scope=wider)["access_token"])
    agent.publish(
        agent.call("validate_authoring_upload", upload_id=named["upload_id"]), error=None if abilities else "forbidden"
    )


def test_a_code_needs_its_client_verifier_redirect_uri_and_resource(server, client):
    code = client.code("ada")
    assert OAuthClient(server, client_name="An agent").exchange(code)["error"] == "invalid_grant"
    assert client.exchange(code, code_verifier="w" * 43)["error"] == "invalid_grant"
    assert client.exchange(code, redirect_uri=f"{REDIRECT_URI}/other")["error"] == "invalid_grant"
    assert client.exchange(code, resource="https://other.example/mcp")["error"] == "invalid_target"
    assert client.refresh({"refresh_token": code})["error"] == "invalid_grant"
    assert status(server, {"access_token": code}) == 401
    assert status(server, client.exchange(code, resource=server.url)) == 200


def test_a_client_of_oauth_2_1_does_not_repeat_its_redirect_uri(server, client):
    assert status(server, client.exchange(client.code("ada"), redirect_uri="")) == 200
    assert status(server, client.exchange(client.code("ada", redirect_uri=None))) == 200


def test_only_the_resource_may_be_repeated_and_each_is_checked(server, client):
    assert http("GET", f"{client.authorization_url()}&scope=read&scope=author").status_code == 400
    assert client.exchange(["a_b", client.code("ada")])["error"] == "invalid_request"
    twice = f"{client.authorization_url(resource='https://other.example/mcp')}&resource={server.url}"
    assert query_of(http("GET", twice).headers["location"])["error"] == "invalid_target"


@pytest.mark.parametrize("typed", ["https://Tfp.Invalid:443/mcp/", "HTTPS://tfp.invalid/"])
def test_a_public_url_is_written_as_clients_write_it(typed):
    assert checked_public_url(typed) == "https://tfp.invalid"


def test_a_code_used_twice_ends_its_tokens(server, client):
    tokens = client.exchange(code := client.code("ada"))
    assert client.exchange(code)["error"] == "invalid_grant"
    assert (status(server, tokens), client.refresh(tokens)["error"]) == (401, "invalid_grant")


def test_refresh_rotates_and_a_spent_token_ends_them_all(server, client):
    first = client.tokens("ada")
    second = client.refresh(first)
    assert second["refresh_token"] != first["refresh_token"] and status(server, second) == 200
    assert client.refresh(first) == second, "A client that lost the answer may ask again at once."
    third = client.refresh(second)
    assert [status(server, each) for each in (first, second, third)] == [401, 200, 200]
    assert client.refresh(first)["error"] == "invalid_grant"
    assert (status(server, third), client.refresh(third)["error"]) == (401, "invalid_grant")


def test_a_refresh_can_narrow_a_scope_and_never_widen_it(server, client):
    tokens = client.tokens("ada", scope="read contribute")
    assert client.refresh(tokens, scope="author")["error"] == "invalid_scope"
    narrow = client.refresh(tokens, scope="read")
    assert Client(server.url, narrow["access_token"]).call("get_identity")["read_only"]
    assert client.refresh(narrow)["scope"] == "read contribute"


def test_each_token_works_only_as_what_it_is_and_where_it_is_for(server, client):
    tokens = client.tokens("ada")
    assert status(server, {"access_token": tokens["refresh_token"]}) == 401
    assert client.refresh({"refresh_token": tokens["access_token"]})["error"] == "invalid_grant"
    assert OAuthClient(server).refresh(tokens)["error"] == "invalid_grant"
    agent = Client(server.url, tokens["access_token"])
    assert agent.post("tools/list", headers={"Host": f"localhost:{server.port}"})[0] == 401
    assert status(server, tokens) == 200


@pytest.mark.parametrize("which", ["access_token", "refresh_token"])
def test_revoking_either_token_ends_both(server, client, which):
    tokens = client.tokens("ada")
    assert OAuthClient(server).post("/revoke", token=tokens[which]).status_code == 200
    assert status(server, tokens) == 200, "Another client cannot revoke it."
    assert client.post("/revoke", token=tokens[which], client_id="unknown").json()["error"] == "invalid_client"
    assert client.post("/revoke", token=tokens[which], token_type_hint="unknown").status_code == 200
    assert (status(server, tokens), client.refresh(tokens)["error"]) == (401, "invalid_grant")


def test_the_operator_sees_and_revokes_a_consent_and_the_store_has_no_secret(server, client):
    tokens = client.exchange(code := client.code("carol"))
    stored = b"".join(path.read_bytes() for path in server.store.rglob("*") if path.is_file())
    for secret in (code, tokens["access_token"], tokens["refresh_token"]):
        assert secret.rpartition("_")[2].encode() not in stored
    with Registry(server.store) as registry:
        (listed,) = [each for each in registry.tokens().tokens if (each.user, each.kind) == ("carol", "oauth")]
        assert listed.client == "An agent"
        registry.revoke_token(listed.id)
    assert status(server, tokens) == 401


def test_a_client_with_a_secret_must_give_it(server, ada):
    client = OAuthClient(server, token_endpoint_auth_method="client_secret_post")
    code = client.code("ada")
    assert client.exchange(code)["error"] == client.exchange(code, client_secret="wrong")["error"] == "invalid_client"
    assert status(server, client.exchange(code, client_secret=client.registered["client_secret"])) == 200
    form = {"grant_type": "authorization_code", "code": client.code("ada"), "code_verifier": VERIFIER}
    basic = (client.registered["client_id"], client.registered["client_secret"])
    assert status(server, http("POST", f"{server.base}/token", data=form, auth=basic).json()) == 200


def test_tokens_expire(tmp_path):
    hurried = (
        "import tfp_cas.reconcile.manage.authorizations as a; a.ACCESS_LIFE *= 0; a.RETRY_WINDOW *= 0;"
        "a.REFRESH_LIFE = a.timedelta(seconds=3); import tfp_cas.cli.__main__"
    )
    with serving(tmp_path / "store", program=[sys.executable, "-c", hurried]) as server:
        client = OAuthClient(server)
        left, stolen = client.tokens("ada"), client.tokens("ada")
        successor = client.refresh(stolen)
        assert status(server, successor) == 401
        assert client.refresh(stolen)["error"] == client.refresh(successor)["error"] == "invalid_grant"
        time.sleep(3)
        assert client.refresh(left)["error"] == "invalid_grant"
