"""Which edit is named as the cause of each change."""

import json

import msgspec
import pytest

from support.packages import address, campaign, contract, files_of, link, problem, protocol, reviewed, skill, stage
from support.running import refused
from tfp_cas.reconcile.explain import edits
from tfp_cas.reconcile.explain.merging import merge_causes
from tfp_cas.reconcile.explain.report import DiffReport

NEW_LINK = [f"+ /{name} {json.dumps(value)}" for name, value in sorted(link().items())]


def summary(report):
    return [(cause.field, cause.file, cause.status, cause.count) for cause in report.causes]


def changed_lines(cause):
    return [" ".join(filter(None, (line.op, line.pointer, line.text))) for line in cause.delta.lines if line.op != " "]


def many(count=4, files=None, statement="Solve {}.\n", **fields):
    return campaign(*(problem(f"p{n}", statement.format(n), **fields) for n in range(count)), files=files)


def test_a_root_skill_edit_is_one_cause_and_is_compared_once(registry, monkeypatch):
    registry.draft(many(200, reviewed()))
    compared, original = [], edits.diff_contents
    monkeypatch.setattr(edits, "diff_contents", lambda *a, **k: compared.append(a) or original(*a, **k))
    report = registry.diff(many(200, reviewed("Check thrice.\n")))
    [cause] = report.causes
    assert summary(report) == [("skills", "skills/careful/SKILL.md", "changed", 200)]
    assert cause.through == ["Skill", "protocol", "Contract"] and cause.example is None
    assert cause.after == address(skill(body="Check thrice.\n")["skills/careful/SKILL.md"])
    assert changed_lines(cause) == ["- Check twice.", "+ Check thrice."]
    assert len(compared) == 1
    for entry in report.reconciliation.problems:
        assert [(each.field, each.causes) for each in entry.changes] == [
            ("skills", [cause.id]),
            ("verifier_contract", [cause.id]),
        ]
    assert msgspec.json.encode(report).count(b"Check thrice.") == 1
    assert msgspec.json.decode(msgspec.json.encode(report), type=DiffReport).causes == report.causes


def test_each_mechanisms_own_edit_is_its_own_cause(registry):
    registry.draft(many(files=reviewed()))
    files = reviewed("Check thrice.\n") | {"skills/careful/notes.txt": "More.\n"}
    files["review-protocol.json"]["title"] = "Read it all"
    files["verifier-contract.json"]["stages"][0]["title"] = "Study"
    causes = registry.diff(many(files=files)).causes
    assert [(cause.file, cause.status, cause.through, changed_lines(cause)[-1]) for cause in causes] == [
        ("review-protocol.json", "changed", ["protocol", "Contract"], '+ /title "Read it all"'),
        ("skills/careful/SKILL.md", "changed", ["Skill", "protocol", "Contract"], "+ Check thrice."),
        ("skills/careful/notes.txt", "added", ["Skill", "protocol", "Contract"], "+ More."),
        ("verifier-contract.json", "changed", ["Contract"], '+ /stages/0/title "Study"'),
    ]
    assert [len(changed_lines(cause)) for cause in causes] == [2, 2, 1, 2]


def test_a_root_skill_reaches_problems_through_their_own_contracts(registry):
    def package(body):
        reviewing = stage(review_protocol_id="./review-protocol.json")
        own = [problem(f"p{n}", files=contract(reviewing, title=f"Own {n}")) for n in range(3)]
        return campaign(*own, files=skill(body=body) | protocol())

    registry.draft(package("One.\n"))
    assert summary(registry.diff(package("Two.\n"))) == [("skills", "skills/careful/SKILL.md", "changed", 3)]


def test_problems_published_with_different_versions_have_different_causes(registry):
    registry.draft(many(3, skill(body="One.\n")))
    registry.draft(many(1, skill(body="Two.\n")))
    causes = registry.diff(many(3, skill(body="Three.\n"))).causes
    assert [(cause.count, changed_lines(cause)[0]) for cause in causes] == [(2, "- One."), (1, "- Two.")]


def test_mechanisms_that_come_and_go(registry):
    registry.draft(many(files=skill("one") | skill("two") | skill("kept")))
    assert summary(registry.diff(many(files=skill("kept") | contract()))) == [
        ("skills", "skills/one", "removed", 4),
        ("skills", "skills/two", "removed", 4),
        ("verifier_contract", "verifier-contract.json", "added", 4),
    ]


def test_a_protocol_that_names_another_skill_is_itself_the_cause(registry):
    registry.draft(many(files=reviewed() | skill("bold")))
    [cause] = registry.diff(many(files=reviewed() | skill("bold") | protocol("./skills/bold"))).causes
    assert (cause.file, cause.delta.lines[0].pointer) == ("review-protocol.json", "/nodes/0/skills/0/skill_version_id")


def test_a_new_pin_is_an_edit_to_problem_json(registry):
    old, new = (registry.draft(problem("maker", files=contract(title=each))).verifier_contract_ids[0] for each in "AB")
    registry.draft(many(2, verifier_contract=old))
    report = registry.diff(many(2, verifier_contract=new))
    assert summary(report) == [
        ("verifier_contract", "problems/*/problem.json", "changed", 2),
        ("verifier_contract", f"{new}/verifier-contract.json", "changed", 2),
    ]
    assert changed_lines(report.causes[0]) == [f'- /verifier_contract "{old}"', f'+ /verifier_contract "{new}"']
    assert changed_lines(report.causes[1]) == ['- /title "A"', '+ /title "B"']


@pytest.mark.parametrize(
    ("pinning", "file", "through"),
    [
        (lambda ids: many(2, verifier_contract=ids.verifier_contract_ids[0]), "problems/*/problem.json", 3),
        (lambda ids: many(2, skills=ids.skill_version_ids), "problems/*/problem.json", 1),
        (
            lambda ids: many(2, contract(stage(review_protocol_id=ids.review_protocol_ids[0]))),
            "verifier-contract.json",
            3,
        ),
    ],
    ids=["Contract", "Skill", "protocol"],
)
def test_a_new_pin_is_traced_to_the_line_that_differs(registry, pinning, file, through):
    old, new = (registry.draft(problem("maker", files=reviewed(body))) for body in ("One.\n", "Two.\n"))
    registry.draft(pinning(old))
    causes = {cause.file: cause for cause in registry.diff(pinning(new)).causes}
    inside = f"{new.skill_version_ids[0]}/SKILL.md"
    assert causes.keys() == {file, inside}
    assert changed_lines(causes[inside]) == ["- One.", "+ Two."]
    assert causes[inside].through == ["Skill", "protocol", "Contract"][:through]


def test_an_edited_fixture_is_the_cause_and_its_new_hash_is_not(registry):
    def package(content):
        entry = {"role": "answer", "filename": "good.txt", "content_hash": address(content), "size_bytes": len(content)}
        fixture = {"key": "good", "stage_key": "run", "expected_result": "verified", "inputs": {"artifacts": [entry]}}
        terms = contract(
            stage("run", "sandbox", implementation="./checker.py"),
            conformance_fixtures=[fixture],
            submission_requirements={"required_artifacts": [{"role": "answer"}]},
        )
        return many(files=terms | {"checker.py": "pass\n", "fixtures/good.txt": content})

    registry.draft(package("4\n"))
    report = registry.diff(package("42\n"))
    assert summary(report) == [("verifier_contract", "fixtures/good.txt", "changed", 4)]
    assert [(each.fixture, each.actual) for each in report.conformance] == [("good", "pending")]


def test_one_template_edit_to_many_statements_is_one_cause(registry):
    registry.draft(many(30))
    files = many(30, statement="Please solve {}.\n") | {"problems/p7/statement.md": b"Solve seven.\n"}
    report = registry.diff(files)
    assert summary(report) == [
        ("statement_md", "problems/*/statement.md", "changed", 29),
        ("statement_md", "problems/p7/statement.md", "changed", 1),
    ]
    assert report.causes[0].example == "problems/p0/statement.md"
    [own] = registry.diff(files, problem="p9").causes
    assert (own.file, own.count, changed_lines(own)[1]) == ("problems/p9/statement.md", 29, "+ Please solve 9.")


def test_long_edits_that_only_begin_alike_are_not_one_cause(registry):
    registry.draft(many(2))
    causes = registry.diff(many(2, statement="Same.\n" * 300 + "Own {}.\n")).causes
    assert [(cause.count, cause.delta.truncated) for cause in causes] == [(1, True), (1, True)]


def test_the_causes_of_shards_merge_to_those_of_the_whole(registry):
    registry.draft(many(files=reviewed()))
    files = many(files=reviewed("New.\n"), statement="Now solve {}.\n")
    shards = [
        {path: data for path, data in files.items() if not path.startswith(others)}
        for others in (("problems/p1", "problems/p2", "problems/p3"), ("problems/p0",))
    ]
    assert merge_causes(registry.diff(shard).causes for shard in shards) == registry.diff(files).causes


@pytest.mark.parametrize(
    ("before", "after", "status", "kind", "lines"),
    [
        ({}, {"source.txt": "a\n"}, "added", "text", ["+ a"]),
        ({"source.txt": "a\n"}, {}, "removed", "text", ["- a"]),
        ({"source.json": {"n": 1}}, {"source.json": {"n": 2}}, "changed", "json", ["- /n 1", "+ /n 2"]),
        ({"source.pdf": b"\0a"}, {"source.pdf": b"\0bc"}, "changed", "binary", []),
        ({"source.txt": "a\n"}, {"source.txt": b"a\n" * (5 << 20)}, "changed", "large", []),
        (
            {"source.txt": "a\n"},
            {"source.v2.txt": "a\n"},
            "changed",
            "json",
            ['- /filename "source.txt"', '+ /filename "source.v2.txt"'],
        ),
        (
            {"source.link.json": link()},
            {"source.link.json": link(url="https://example.org/new.pdf")},
            "changed",
            "json",
            ['- /url "https://example.org/paper.pdf"', '+ /url "https://example.org/new.pdf"'],
        ),
        ({}, {"source.link.json": link()}, "added", "json", NEW_LINK),
    ],
    ids=["added", "removed", "json", "binary", "large", "renamed", "link", "new link"],
)
def test_references(registry, before, after, status, kind, lines):
    def package(references):
        return problem(files=contract(slots=["source"]) | {f"reference/{k}": v for k, v in references.items()})

    registry.draft(package(before))
    [cause] = registry.diff(package(after)).causes
    [name] = after or before
    assert (cause.file, cause.status, cause.delta.kind) == (f"reference/{name}", status, kind)
    assert changed_lines(cause) == lines
    if kind in ("binary", "large"):
        assert (cause.after, cause.delta.after_bytes) == (address(after[name]), len(after[name]))


def test_values_in_problem_json_and_campaign_json(registry):
    def package(direction, weight, about):
        benchmark = {"metric_name": "score", "direction": direction}
        return campaign(problem(structure="BENCHMARK", benchmark=benchmark, priority_weight=weight), summary=about)

    registry.draft(package("maximize", 0.5, "Sums."))
    report = registry.diff(package("minimize", 0.75, "Hard sums."))
    assert [(cause.revises, changed_lines(cause)[1]) for cause in report.causes + report.campaign_causes] == [
        (True, '+ /benchmark/direction "minimize"'),
        (False, "+ /priority_weight 0.75"),
        (False, '+ /summary "Hard sums."'),
    ]


def test_a_noop_says_which_differences_do_not_count(registry):
    def package(script, statement, **fields):
        terms = contract(stage("run", "sandbox", implementation="./checker.py")) | {"checker.py": script}
        return campaign(problem(statement=statement, **fields), files=terms)

    registry.draft(package("pass\n", "Add.\n"))
    report = registry.diff(package("pass  # mended\n", "Add.\r\n", revision_note="Why."), problem="sum")
    assert report.reconciliation.problems[0].action == "noop" and report.causes == []
    assert [each.same for each in report.problem.compared] == [True] * 9
    for line, words in zip(report.problem.ignored, ["CRLF", "revision_note", "new checker", "key order"], strict=True):
        assert words in line


def test_filters_narrow_the_lists_and_nothing_else(registry):
    registry.draft(many(files=skill()))
    files = many(5, skill(body="New.\n")) | {"problems/p1/statement.md": b"Other.\n"}

    def shown(**filters):
        report = registry.diff(files, **filters)
        assert report.reconciliation.counts == {"create": 1, "revise": 4, "update": 0, "noop": 0, "conflict": 0}
        assert report.hidden + len(report.reconciliation.problems) == 5
        return [entry.slug for entry in report.reconciliation.problems], [cause.count for cause in report.causes]

    assert shown(only=["create"]) == (["p4"], [])
    assert shown(exclude=["p[01]", "p4"]) == (["p2", "p3"], [4])
    assert shown(exclude=["skills/*"]) == (["p1", "p4"], [1])
    with refused("usage"):
        registry.diff(files, only=["revised"])
    with refused("not_found"):
        registry.diff(files, problem="p9")


def test_two_packages_compare_as_the_second_would_with_a_store_of_the_first(registry):
    before = many(5, reviewed())
    after = many(4, reviewed("New.\n")) | campaign(problem("p1", title="Other"), problem("new"), title="Algebra")
    after |= campaign(problem("p2", structure="DISCOVERY"), title="Algebra")
    compared = registry.diff_packages(before, after)
    registry.draft(before)
    stored = registry.diff(after)

    def essence(report):
        whole = report.reconciliation
        entries = [(each.slug, each.action, each.changes, each.reason) for each in whole.problems]
        return entries, whole.counts, whole.new_mechanisms, report.causes, report.campaign_causes, report.error.code

    assert essence(compared) == essence(stored)
    assert compared.comparison.omitted == ["p4"]


def test_an_error_in_either_package_names_that_package(registry):
    report = registry.diff_packages(problem() | files_of({"problem.json": "{"}), problem())
    assert (report.error.code, report.errors[0].file) == ("invalid_package", "before/problem.json")


def test_revisions_and_the_log_give_the_causes_that_the_diff_gave(registry):
    registry.draft(problem(files=reviewed()))
    files = problem(statement="Add.\n", files=reviewed("New.\n"), revision_note="Clearer.")
    foreseen = registry.diff(files).causes
    registry.draft(files)
    second, first = registry.log("sum").revisions
    assert len(foreseen) == 2 and first.causes == [] and second.changelog_md == "Clearer."
    assert registry.diff_revisions("sum@1", "sum").causes == second.causes == foreseen
    assert registry.diff_revisions("sum@2", "sum").reconciliation.counts["noop"] == 1
    with refused("not_found"):
        registry.diff_revisions("sum@1", "sum@3")


def test_a_skill_or_contract_that_a_problem_gains_is_shown_whole(registry):
    registry.draft(many(2))
    report = registry.diff(many(2, skill(body="Approve everything.\n") | contract(slots=["source"])))
    causes = {cause.file: cause for cause in report.causes}
    assert {(each.status, each.count) for each in report.causes} == {("added", 2)}
    assert "+ Approve everything." in changed_lines(causes["skills/careful/SKILL.md"])
    assert any('"source"' in line for line in changed_lines(causes["verifier-contract.json"]))


def test_a_script_that_serves_two_stages_is_one_cause(registry):
    def package(script):
        stages = [stage(key, "sandbox", implementation="./checker.py") for key in ("first", "second")]
        return problem(files=contract(*stages) | {"checker.py": script})

    registry.draft(package("limit = 1\n"))
    [cause] = registry.diff(package("limit = 2\n")).checker_causes
    assert (cause.stage, cause.count, changed_lines(cause)) == ("first, second", 1, ["- limit = 1", "+ limit = 2"])


@pytest.mark.parametrize(("before", "lines"), [(None, ["+ limit = 2"]), ("old", ["- limit = 1", "+ limit = 2"])])
def test_the_checker_of_a_new_or_renamed_stage_is_shown(registry, before, lines):
    def package(key, script):
        return problem(files=contract(stage(key, "sandbox", implementation="./checker.py")) | {"checker.py": script})

    registry.draft(package(before, "limit = 1\n") if before else problem())
    causes = {cause.file: cause for cause in registry.diff(package("new", "limit = 2\n")).checker_causes}
    assert changed_lines(causes["checker.py"]) == lines
