from support.packages import campaign, contract, problem, stage


def checked_by(script, slug="sum", **fields):
    files = contract(stage("check", "sandbox", implementation="./checker.py"), **fields) | {"checker.py": script}
    return problem(slug, files=files)


def test_going_back_to_an_earlier_checker_is_a_change(registry):
    [first] = registry.draft(checked_by("a")).verifier_implementation_ids
    registry.draft(checked_by("b"))
    reconciliation = registry.diff(checked_by("a")).reconciliation
    assert ([each.id for each in reconciliation.new_mechanisms], reconciliation.has_changes) == ([first], True)
    assert registry.draft(checked_by("a")).counts["noop"] == 1
    assert not registry.diff(checked_by("a")).reconciliation.has_changes


def test_one_contract_with_two_checkers_is_refused(registry):
    [error] = registry.lint(campaign(checked_by("a", "one"), checked_by("b", "two"))).errors
    assert (error.file, error.code) == ("problems/two/verifier-contract.json", "rule_violation")
    assert registry.lint(campaign(checked_by("a", "one"), checked_by("a", "two"))).ok
    assert registry.lint(campaign(checked_by("a", "one"), checked_by("b", "two", title="Other"))).ok
