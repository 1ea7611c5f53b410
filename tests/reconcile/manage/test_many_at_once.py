"""`archive` and `restore` of many slugs, and `unseal --campaign`."""

from support.history import last_operation, maths
from support.packages import SECRET, address, campaign, problem, salted, sealed_problem
from support.running import refused, run


def archived(registry):
    return [each.slug for each in registry.ls(status="archived").problems]


def test_many_slugs_change_together_or_not_at_all(registry, user):
    registry.draft(maths())
    user("ada", "author").draft(problem("hers"))
    for slug, code in (("missing", "not_found"), ("é", "not_found"), ("hers", "forbidden")):
        with refused(code):
            registry.archive(["a", slug])
    assert archived(registry) == []
    before = last_operation(registry)
    assert registry.archive(["a", "b", "a"]).changed_slugs == archived(registry) == ["a", "b"]
    assert last_operation(registry) == before + 1
    report = registry.restore(["b", "c"])
    assert (report.changed_slugs, report.unchanged_slugs, archived(registry)) == (["b"], ["c"], ["a"])


def test_slugs_come_from_stdin_as_any_editor_saves_them(registry):
    registry.draft(maths())
    assert run("archive", "-", "--json", input=b"").json["changed"] is False
    assert "3 Problems now archived." in run("archive", "c", "-", input=b"\xef\xbb\xbfa\r\n\r\n b \r\n").out
    assert archived(registry) == ["a", "b", "c"]


def test_a_campaign_is_released_under_one_scope_hash(registry, user):
    registry.draft(campaign(sealed_problem("one", b"first"), sealed_problem("two"), problem("open")))
    registry.draft(sealed_problem("apart", b"apart"))
    early = registry.unseal("maths", campaign=True)
    registry.draft(campaign(sealed_problem("one", b"second")))
    with refused("stale_server_state"):
        registry.unseal("maths", campaign=True, confirm=early.scope_hash, reason="Over.")
    scope = registry.unseal("maths", campaign=True)
    assert (scope.revisions, len(scope.evaluation_ids), scope.unsealed_at) == (["one@1", "one@2", "two@1"], 3, None)
    registry.visibility("maths", "listed", campaign=True)
    with refused("forbidden"):
        user("bo").unseal("maths", campaign=True, confirm=scope.scope_hash, reason="Over.")
    assert registry.unseal("maths", campaign=True, confirm=scope.scope_hash, reason="Over.").unsealed_at
    for content in (SECRET, salted(b"first"), salted(b"second")):
        assert registry.cat(address(content)) == content
    with refused("forbidden"):
        registry.cat(address(salted(b"apart")))
