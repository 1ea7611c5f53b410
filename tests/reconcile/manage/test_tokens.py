import time

from support.running import refused, run


def test_a_token_is_shown_once_and_stored_only_as_a_hash(registry, store):
    registry.grant("ada", "author")
    issued = run("user", "token", "ada", "--json").json
    assert registry.authenticate(issued["token"]).abilities == issued["abilities"] == ["author"]
    assert registry.authenticate(issued["id"]) is None
    assert issued["id"] in run("user", "tokens").out
    assert not any(issued["token"][-32:].encode() in path.read_bytes() for path in store.rglob("*") if path.is_file())


def test_a_token_is_revoked_by_its_id_or_by_itself(registry):
    first, second = registry.issue_token("ada"), run("user", "token", "ada").out.strip()
    run("user", "revoke-token", first.id)
    assert registry.authenticate(first.token) is None and registry.authenticate(second).user == "ada"
    registry.revoke_token(second)
    assert registry.tokens().tokens == []
    with refused("not_found") as caught:
        registry.revoke_token(second)
    assert second not in caught.value.message


def test_only_the_operator_or_an_administrator_manages_tokens(user):
    issued, ada = user("root", "admin").issue_token("ada"), user("ada", "author")
    for deed in (lambda: ada.issue_token("root"), ada.tokens, lambda: ada.revoke_token(issued.id)):
        with refused("forbidden"):
            deed()


def test_a_scope_is_cut_to_what_the_user_holds(registry):
    registry.grant("ada", "author")
    issued = run("user", "token", "ada", "--scope", "author,custom_verifier", "--scope", "read", "--json").json
    assert issued["scope"] == ["read", "contribute", "author"]
    assert registry.authenticate(registry.issue_token("ada", scope="read").token).read_only
    for wrong in ("admin", "write", ""):
        with refused("usage"):
            registry.issue_token("ada", scope=wrong)


def test_a_token_expires(registry):
    brief, lasting = (registry.issue_token("ada", expires=each) for each in ("2s", "2999-01-01"))
    assert registry.authenticate(brief.token) and lasting.expires_at == "2999-01-01T00:00:00Z"
    time.sleep(2)
    assert registry.authenticate(brief.token) is None
    assert [each.id for each in registry.tokens().tokens] == [lasting.id]
