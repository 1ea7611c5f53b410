"""Each lint rule, with a package that keeps it and one that breaks it."""

import pytest

from support.packages import (
    SECRET,
    address,
    campaign,
    contract,
    link,
    problem,
    protocol,
    reviewed,
    sealed_contract,
    sealed_problem,
    sealing,
    skill,
    stage,
)
from tfp_cas.reconcile import Registry

lint = Registry(None).lint

CONTRACT, JSON_CHECK = "verifier-contract.json", "tfp-builtin/json-schema-check:1"
IMAGE = "example.org/checks/one@sha256:" + "ab" * 32
DIGEST = "@sha256:" + "ab" * 32
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'ab' * 32}\nsize 12345\n"
BENCHMARK = {"metric_name": "accuracy", "direction": "maximize"}
SKILL_FILE = "skills/careful/SKILL.md"


def with_contract(*stages, files=None, **fields):
    return problem(files=contract(*stages, **fields) | (files or {}))


def sandbox(implementation="./checker.py", **fields):
    return stage("check", "sandbox", implementation=implementation, **fields)


def scripted(script="pass\n", **fields):
    return with_contract(sandbox(), files={"checker.py": script}, **fields)


def builtin(slots=("document_schema",), roles=("document",)):
    required = {"required_artifacts": [{"role": role} for role in roles]}
    return with_contract(sandbox(JSON_CHECK), slots=slots, submission_requirements=required)


def named(filename="case.txt", content=b"case"):
    return {"filename": filename, "content_hash": address(content), "size_bytes": len(content)}


def with_fixture(files=None, slots=("source",), stages=(), top=None, **fields):
    fixture = {"key": "case", "stage_key": "check", "expected_result": "verified"} | fields
    return with_contract(
        sandbox(),
        *stages,
        slots=slots,
        conformance_fixtures=[fixture],
        submission_requirements={"required_artifacts": [{"role": "answer"}]},
        files={"checker.py": "pass\n", "fixtures/case.txt": b"case"} | (files or {}),
        **(top or {}),
    )


def bound(files, **slot):
    return with_contract(
        slots=[{"key": "source"} | slot], files={f"reference/{name}": data for name, data in files.items()}
    )


def with_skill(text):
    return problem(files={SKILL_FILE: text})


def final_only(release_at):
    return {"mode": "final_only", "release_at": release_at}


def quota(max_submissions=5, window_hours=24):
    return sealed_problem(
        policy=sealing(submission_limit={"max_submissions": max_submissions, "window_hours": window_hours})
    )


def ranked(direction):
    scored = contract(result_kind="score", score={"direction": direction})
    return problem(structure="BENCHMARK", benchmark=BENCHMARK, files=scored)


VALID = {
    "plain": problem(),
    "agreeing directions": ranked("maximize"),
    "a field beside the one that it resembles": with_contract(stage(reference_keys=[], reference_key="x")),
    "a misspelt description": with_contract(stage(description="x")),
    "longest file name": problem(files=skill() | {"skills/careful/" + "é" * 127 + "x": "x"}),
    "text about Git LFS": problem(statement="A pointer begins:\n" + LFS_POINTER),
    "data that ends in .bak": bound({"source.bak": "x"}),
    **{url: bound({"source.link.json": link(url=url)}) for url in ("https://[::1]:8/a", "https://bücher.example./")},
    **{host: with_contract(sandbox(host + DIGEST)) for host in ("localhost/one", "hub:5000/one")},
    "longest slug": problem("A" + "b" * 199),
    "weight 0": problem(priority_weight=0),
    "weight 1": problem(priority_weight=1),
    "benchmark": problem(structure="BENCHMARK", benchmark=BENCHMARK),
    "discovery": problem(structure="DISCOVERY"),
    "longest note": problem(revision_note="x" * 5000),
    "pins": problem(verifier_contract="vct_0123456789", skills=["skv_0123456789"], files={"reference/any.txt": "x"}),
    "campaign with no problems": campaign(),
    "campaign named in its problem": campaign(problem(campaign="maths"), status="active"),
    "skill, protocol and contract": problem(files=reviewed()),
    "pinned skill in a protocol": problem(files=protocol("skv_0123456789")),
    "stages in any order": with_contract(
        stage("a", "external"), stage("b"), sandbox(IMAGE), stage("c"), stage("d", "external")
    ),
    "scored": with_contract(result_kind="score", score={"metric_name": "accuracy"}),
    "evidence schema": with_contract(stage(evidence_schema={"type": "object", "required": ["valid"]})),
    "script": scripted(),
    "script in a folder": with_contract(sandbox("./checkers/a-b_1.py"), files={"checkers/a-b_1.py": "pass\n"}),
    "largest script": scripted("#" * (256 << 10)),
    "builtin": builtin(),
    "fixture": with_fixture(inputs={"reference": {"source": named()}, "artifacts": [{"role": "answer"} | named()]}),
    "fixture from reference": with_fixture(
        {"reference/source.txt": b"case"}, inputs={"reference": {"source": named("source.txt")}}
    ),
    "scored fixture": with_fixture(expected_score=0.5, top={"result_kind": "score", "score": {}}),
    "binding at its limits": bound({"source.TXT": "1234"}, max_bytes=4, media_types=["text/plain"]),
    "binding with two extensions": bound({"source.mps.gz": "x"}, media_types=["application/gzip"]),
    "unknown extension": bound({"source.xyz": "x"}, media_types=["application/octet-stream"]),
    "ten bindings": with_contract(
        slots=[f"k{n}" for n in range(10)], files={f"reference/k{n}.txt": "x" for n in range(10)}
    ),
    "link": bound({"source.link.json": link(filename="paper.pdf")}, media_types=["application/pdf"], max_bytes=6),
    "sealed": sealed_problem(),
    "sealed, independent and final": sealed_problem(
        policy=sealing(
            entries="independent",
            submission_closes_at="2098-01-01T00:00:00Z",
            score_release=final_only("2098-01-01T00:00:00Z"),
        )
    ),
    "largest quota": quota(1000, 8760),
    "sealed slot left unbound": problem(files=sealed_contract()),
    "skill with a BOM and CRLF": with_skill("\ufeff---\r\nname: careful\r\ndescription: Care.\r\n---\r\nBody\r\n"),
    "skill with a folded description": with_skill("---\nname: careful\ndescription: >-\n  Use: with\n  care.\n---\n"),
    "skill with nested metadata": with_skill("---\nname: careful\ndescription: no\nmetadata:\n  v: 1.10\n---\n"),
}

# The package, and its one error: file, JSON pointer, code, and some words of the message.
INVALID = {
    **{
        f"slot with {name}": (
            with_contract(slots=[{"key": "a", "required": False, name: True}]),
            *(CONTRACT, f"/reference_inputs/0/{name}", "schema_violation", "sealed"),
        )
        for name in ("seal", "Sealed", "hidden")
    },
    **{
        f"stage with {name}": (
            with_contract(stage(**{name: 1})),
            CONTRACT,
            f"/stages/0/{name}",
            "schema_violation",
            cure,
        )
        for name, cure in {
            "referenceKeys": "'reference_keys'",
            "evidence-schema": "'evidence_schema'",
            "sealed": "on a slot",
            "timeout_seconds": "limits",
        }.items()
    },
    "misspelt fixtures": (
        with_contract(fixtures=[]),
        CONTRACT,
        "/fixtures",
        "schema_violation",
        "conformance_fixtures",
    ),
    "misspelt score": (
        with_fixture(score=1),
        *(CONTRACT, "/conformance_fixtures/0/score", "schema_violation", "'expected_score'"),
    ),
    "script's syntax": (scripted("pass\ndef f(:\n"), "checker.py", "", "rule_violation", "line 2"),
    "script left empty": (scripted(""), "checker.py", "", "rule_violation", "empty"),
    "script of white space": (scripted("\ufeff\r\n"), "checker.py", "", "rule_violation", "empty"),
    "script's stray return": (scripted("return 1\n"), "checker.py", "", "rule_violation", "outside function"),
    "script nested too deeply": (scripted("-" * 100_000 + "1"), "checker.py", "", "rule_violation", "compile"),
    **{
        f"direction {word}": (ranked(word), "problem.json", "/benchmark/direction", "rule_violation", "worst")
        for word in ("minimize", "Minimise")
    },
    "another result_kind beside a score": (
        with_contract(result_kind="points", score={}),
        *(CONTRACT, "/result_kind", "schema_violation", "'points'"),
    ),
    "misspelt result_kind": (with_contract(result_kind="Score"), CONTRACT, "/result_kind", "schema_violation", "score"),
    "another result_kind beside a benchmark": (
        problem(structure="BENCHMARK", benchmark=BENCHMARK, files=contract(result_kind="points")),
        *("problem.json", "/benchmark", "rule_violation", "'points'"),
    ),
    **{
        f"image {name}": (
            with_contract(sandbox(name + DIGEST)),
            *(CONTRACT, "/stages/0/implementation", "unsupported_runtime", "no registry"),
        )
        for name in ("ada/checker", "python")
    },
    **{
        f"link to {url}": (
            bound({"source.link.json": link(url=url)}),
            *("reference/source.link.json", "/url", "schema_violation", "host"),
        )
        for url in ("https://:", "https://@/a", "https://a..b", "https://a.b:port", "https://[x", "https://<host>/")
    },
    **{
        f"Git LFS pointer as {path}": (files, path, "", "rule_violation", "git lfs pull")
        for path, files in {
            "statement.md": problem(statement=LFS_POINTER),
            "reference/source.pdf": bound({"source.pdf": LFS_POINTER.replace("\n", "\r\n")}),
            "skills/careful/a.png": problem(files=skill() | {"skills/careful/a.png": LFS_POINTER}),
            "fixtures/case.txt": with_fixture(
                {"fixtures/case.txt": LFS_POINTER}, inputs={"reference": {"source": named()}}
            ),
        }.items()
    },
    **{
        f"long name in {path[:14]}": (problem(files=reviewed() | {path: "x"}), path, "", "unsafe_path", "255 bytes")
        for path in ("skills/careful/" + "é" * 128, "reference/source." + "x" * 249)
    },
    "huge max_bytes": (
        with_contract(slots=[{"key": "a", "max_bytes": 1e18}]),
        *(CONTRACT, "/reference_inputs/0/max_bytes", "schema_violation", "at most"),
    ),
    "no problem.json": (problem(files={"problem.json": None}), "problem.json", "", "missing_file", "Add it"),
    "no statement": (problem(files={"statement.md": None}), "statement.md", "", "missing_file", "Add it"),
    "hidden extension": (
        problem(files={"statement.md": None, "statement.md.txt": "x"}),
        *("statement.md", "", "missing_file", "Rename statement.md.txt"),
    ),
    "blank statement": (problem(statement=" \n"), "statement.md", "", "schema_violation", "empty"),
    "latin-1 statement": (problem(statement=b"ok\ncaf\xe9"), "statement.md", "", "rule_violation", "line 2"),
    "slug with a space": (problem("a b"), "problem.json", "/slug", "schema_violation", "line 2"),
    "slug with a newline": (problem("a\n"), "problem.json", "/slug", "schema_violation", "hyphens"),
    "slug too long": (problem("a" * 201), "problem.json", "/slug", "schema_violation", "200"),
    "reserved slug": (problem("pv-one"), "problem.json", "/slug", "rule_violation", "reserved"),
    "blank title": (problem(title=" "), "problem.json", "/title", "schema_violation", "text"),
    "misspelt field": (
        problem(prority_weight=1),
        "problem.json",
        "/prority_weight",
        "schema_violation",
        "'priority_weight'",
    ),
    "lower-case structure": (problem(structure="solve"), "problem.json", "/structure", "schema_violation", "'SOLVE'"),
    "weight too high": (
        problem(priority_weight=1.5),
        "problem.json",
        "/priority_weight",
        "schema_violation",
        "at most 1",
    ),
    "weight as a boolean": (
        problem(priority_weight=True),
        "problem.json",
        "/priority_weight",
        "schema_violation",
        "number",
    ),
    "note too long": (problem(revision_note="x" * 5001), "problem.json", "/revision_note", "schema_violation", "5,000"),
    "benchmark with no block": (
        problem(structure="BENCHMARK"),
        "problem.json",
        "/benchmark",
        "rule_violation",
        "needs",
    ),
    "discovery with a block": (
        problem(structure="DISCOVERY", benchmark=BENCHMARK),
        *("problem.json", "/benchmark", "rule_violation", "Remove"),
    ),
    "benchmark direction": (
        problem(structure="BENCHMARK", benchmark=BENCHMARK | {"direction": "maximise"}),
        *("problem.json", "/benchmark/direction", "schema_violation", "'maximize'"),
    ),
    "pin of the wrong kind": (
        problem(skills=["vct_0123456789"]),
        "problem.json",
        "/skills/0",
        "schema_violation",
        "skv_",
    ),
    "contract pinned and authored": (
        problem(verifier_contract="vct_0123456789", files=contract()),
        *("problem.json", "/verifier_contract", "rule_violation", "never both"),
    ),
    "no campaign.json": (
        campaign(problem(), files={"campaign.json": None}),
        "campaign.json",
        "",
        "missing_file",
        "Add",
    ),
    "campaign status": (campaign(status="live"), "campaign.json", "/status", "schema_violation", "active"),
    "reserved campaign slug": (campaign(slug="pv-x"), "campaign.json", "/slug", "rule_violation", "reserved"),
    "another campaign": (
        campaign(problem(campaign="other")),
        *("problems/sum/problem.json", "/campaign", "rule_violation", "'maths'"),
    ),
    "one slug twice": (
        campaign(problem("a"), files={f"problems/b/{path}": data for path, data in problem("a").items()}),
        *("problems/b/problem.json", "/slug", "rule_violation", "problems/a and problems/b"),
    ),
    "no SKILL.md": (problem(files={"skills/careful/skill.md": "x"}), SKILL_FILE, "", "missing_file", "capitals"),
    "no frontmatter": (with_skill("# Care\n"), SKILL_FILE, "", "schema_violation", "'---'"),
    "no description": (with_skill("---\nname: careful\n---\n"), SKILL_FILE, "", "schema_violation", "description"),
    "skill name": (with_skill("---\nname: Careful\ndescription: x\n---\n"), SKILL_FILE, "", "schema_violation", "a-z"),
    "unquoted colon": (
        with_skill("---\nname: careful\ndescription: Use when: asked\n---\n"),
        *(SKILL_FILE, "", "schema_violation", "line 3"),
    ),
    "skill of too many files": (
        problem(files=skill() | {f"skills/careful/{n}.txt": "x" for n in range(2000)}),
        *("skills/careful", "", "rule_violation", "2,000 files"),
    ),
    "protocol version": (
        problem(files={"review-protocol.json": {"protocol": "v2", "title": "x", "nodes": []}}),
        *("review-protocol.json", "/protocol", "schema_violation", "tfp.review/v0.1"),
    ),
    "protocol's skill": (
        problem(files=skill() | protocol("./skills/carefull")),
        *("review-protocol.json", "/nodes/0/skills/0/skill_version_id", "not_found", "'careful'"),
    ),
    "contract's protocol": (
        with_contract(stage(review_protocol_id="./review-protocol.json")),
        *(CONTRACT, "/stages/0/review_protocol_id", "not_found", "review-protocol.json"),
    ),
    "no stages": (
        problem(files={CONTRACT: {"title": "x", "stages": []}}),
        CONTRACT,
        "/stages",
        "schema_violation",
        "1",
    ),
    "stage kind": (with_contract(stage(kind="sandboxed")), CONTRACT, "/stages/0/kind", "schema_violation", "'sandbox'"),
    "stage key twice": (with_contract(stage(), stage()), CONTRACT, "/stages/1/key", "rule_violation", "twice"),
    "slot twice": (with_contract(slots=["a", "a"]), CONTRACT, "/reference_inputs/1/key", "rule_violation", "twice"),
    "score missing": (with_contract(result_kind="score"), CONTRACT, "/score", "rule_violation", "needs"),
    "score on a verdict": (with_contract(score={}), CONTRACT, "/score", "rule_violation", "scored"),
    "selector of no slot": (
        with_contract(stage(reference_keys=["sorce"]), slots=["source"]),
        *(CONTRACT, "/stages/0/reference_keys/0", "rule_violation", "'source'"),
    ),
    "evidence schema": (
        with_contract(stage(evidence_schema={"type": "objekt"})),
        *(CONTRACT, "/stages/0/evidence_schema/type", "schema_violation", "JSON Schema"),
    ),
    "no implementation": (
        with_contract(sandbox(None)),
        CONTRACT,
        "/stages/0/implementation",
        "rule_violation",
        "needs",
    ),
    "implementation of a review": (
        with_contract(stage(implementation=IMAGE)),
        *(CONTRACT, "/stages/0/implementation", "rule_violation", "Only a sandbox"),
    ),
    "image tag": (
        with_contract(sandbox("example.org/checks/one:latest")),
        *(CONTRACT, "/stages/0/implementation", "unsupported_runtime", "tag"),
    ),
    "unknown builtin": (
        with_contract(sandbox("tfp-builtin/json-schema-check:2")),
        *(CONTRACT, "/stages/0/implementation", "unsupported_runtime", JSON_CHECK),
    ),
    "shell script": (
        with_contract(sandbox("./check.sh")),
        CONTRACT,
        "/stages/0/implementation",
        "unsupported_runtime",
        "Python",
    ),
    "script outside": (
        with_contract(sandbox("./../c.py")),
        CONTRACT,
        "/stages/0/implementation",
        "unsupported_runtime",
        "Python",
    ),
    "script missing": (scripted(None), CONTRACT, "/stages/0/implementation", "not_found", "checker.py"),
    "script too large": (scripted("#" * (257 << 10)), "checker.py", "", "rule_violation", "256 KiB"),
    "script not UTF-8": (scripted(b"\xff"), "checker.py", "", "rule_violation", "UTF-8"),
    "builtin's role": (builtin(roles=["answer"]), CONTRACT, "/stages/0/implementation", "rule_violation", "'document'"),
    "builtin's slot": (builtin(slots=[]), CONTRACT, "/stages/0/implementation", "rule_violation", "'document_schema'"),
    "fixture's stage": (
        with_fixture(stage_key="chek"),
        CONTRACT,
        "/conformance_fixtures/0/stage_key",
        "rule_violation",
        "'check'",
    ),
    "fixture of a review": (
        with_fixture(stages=[stage()], stage_key="read"),
        *(CONTRACT, "/conformance_fixtures/0/stage_key", "rule_violation", "sandbox"),
    ),
    "fixture's score": (
        with_fixture(expected_score=1),
        *(CONTRACT, "/conformance_fixtures/0/expected_score", "rule_violation", "verdict"),
    ),
    "fixture's role": (
        with_fixture(inputs={"artifacts": [{"role": "anser"} | named()]}),
        *(CONTRACT, "/conformance_fixtures/0/inputs/artifacts/0/role", "rule_violation", "'answer'"),
    ),
    "fixture lacks a slot": (
        with_fixture(slots=[{"key": "source"}], files={"reference/source.txt": "x"}),
        *(CONTRACT, "/conformance_fixtures/0/inputs/reference", "binding_error", "requires"),
    ),
    "fixture's slot": (
        with_fixture(inputs={"reference": {"other": named()}}),
        *(CONTRACT, "/conformance_fixtures/0/inputs/reference/other", "binding_error", "select"),
    ),
    "fixture's hash": (
        with_fixture(inputs={"reference": {"source": named(content=b"else")}}),
        *(CONTRACT, "/conformance_fixtures/0/inputs/reference/source/content_hash", "hash_mismatch", "--fix"),
    ),
    "fixture's file": (
        with_fixture(inputs={"reference": {"source": named("gone.txt")}}),
        *(CONTRACT, "/conformance_fixtures/0/inputs/reference/source/filename", "not_found", "gone.txt"),
    ),
    "fixture outside": (
        with_fixture(inputs={"reference": {"source": named("../checker.py")}}),
        *(CONTRACT, "/conformance_fixtures/0/inputs/reference/source/filename", "unsafe_path", "outside"),
    ),
    "fixture by link": (
        with_fixture(
            {"reference/source.link.json": link()}, inputs={"reference": {"source": named("source.link.json")}}
        ),
        *(CONTRACT, "/conformance_fixtures/0/inputs/reference/source/filename", "binding_error", "link"),
    ),
    "reference with no contract": (
        problem(files={"reference/a.txt": "x"}),
        "reference/a.txt",
        "",
        "binding_error",
        "no Contract",
    ),
    "reference key": (bound({"Source.txt": "x"}, required=False), "reference/Source.txt", "", "binding_error", "a-z"),
    "reference of no slot": (
        bound({"sorce.txt": "x"}, required=False),
        "reference/sorce.txt",
        "",
        "binding_error",
        "'source'",
    ),
    "required slot": (bound({}), "reference/source", "", "binding_error", "requires"),
    "media type": (
        bound({"source.md": "x"}, media_types=["text/plain"]),
        "reference/source.md",
        "",
        "binding_error",
        "text/markdown",
    ),
    "size": (bound({"source.txt": "12345"}, max_bytes=4), "reference/source.txt", "", "binding_error", "max_bytes"),
    "bytes and a link": (
        bound({"source.link.json": link(), "source.pdf": "x"}),
        *("reference/source.pdf", "", "binding_error", "Keep one"),
    ),
    "eleven bindings": (
        with_contract(slots=[f"k{n}" for n in range(11)], files={f"reference/k{n}.txt": "x" for n in range(11)}),
        *("reference", "", "binding_error", "limit of 10"),
    ),
    "http link": (
        bound({"source.link.json": link(url="http://example.org/a")}),
        *("reference/source.link.json", "/url", "schema_violation", "https://"),
    ),
    "long link": (
        bound({"source.link.json": link(url="https://example.org/" + "a" * 2048)}),
        *("reference/source.link.json", "/url", "schema_violation", "2,048"),
    ),
    "link's hash": (
        bound({"source.link.json": link(content_hash="abc")}),
        *("reference/source.link.json", "/content_hash", "schema_violation", "64"),
    ),
    "link's media type": (
        bound({"source.link.json": link(media_type="Text/Plain; charset=utf-8")}),
        *("reference/source.link.json", "/media_type", "schema_violation", "lower-case"),
    ),
    "link's size": (
        bound({"source.link.json": link()}, max_bytes=5),
        "reference/source.link.json",
        "",
        "binding_error",
        "max_bytes",
    ),
    "sealed link": (
        sealed_problem(labels=None, files={"reference/labels.link.json": link()}),
        *("reference/labels.link.json", "", "binding_error", "sealed"),
    ),
    "sealing missing": (
        problem(files=sealed_contract() | {"reference/labels.csv": SECRET}),
        *("problem.json", "/sealing", "rule_violation", "Add sealing"),
    ),
    "nothing to seal": (
        problem(sealing=sealing()),
        "problem.json",
        "/sealing",
        "rule_violation",
        "nothing would be sealed",
    ),
    "no selectors": (
        with_contract(slots=[{"key": "labels", "sealed": True, "required": False}]),
        *(CONTRACT, "/stages/0/reference_keys", "rule_violation", "every stage"),
    ),
    "reviewer sees the seal": (
        with_contract(stage(reference_keys=["labels"]), slots=[{"key": "labels", "sealed": True, "required": False}]),
        *(CONTRACT, "/stages/0/reference_keys/0", "rule_violation", "sealed"),
    ),
    "derived field": (
        sealed_problem(policy=sealing(unsealed_at=None)),
        *("problem.json", "/sealing/unsealed_at", "schema_violation", "derived"),
    ),
    "date with no zone": (
        sealed_problem(policy=sealing(sealed_until="2099-01-01T00:00:00")),
        *("problem.json", "/sealing/sealed_until", "schema_violation", "zone"),
    ),
    "independent with no cutoff": (
        sealed_problem(policy=sealing(entries="independent")),
        *("problem.json", "/sealing/submission_closes_at", "rule_violation", "closing date"),
    ),
    "cutoff after the seal": (
        sealed_problem(policy=sealing(submission_closes_at="2100-01-01T00:00:00Z")),
        *("problem.json", "/sealing/submission_closes_at", "rule_violation", "after the seal"),
    ),
    "final with no date": (
        sealed_problem(policy=sealing(score_release=final_only(None))),
        *("problem.json", "/sealing/score_release/release_at", "rule_violation", "need"),
    ),
    "immediate with a date": (
        sealed_problem(policy=sealing(score_release={"mode": "immediate", "release_at": "2098-01-01T00:00:00Z"})),
        *("problem.json", "/sealing/score_release/release_at", "rule_violation", "null"),
    ),
    "scores after the seal": (
        sealed_problem(policy=sealing(score_release=final_only("2100-01-01T00:00:00Z"))),
        *("problem.json", "/sealing/score_release/release_at", "rule_violation", "after the seal"),
    ),
    "scores before the cutoff": (
        sealed_problem(
            policy=sealing(
                submission_closes_at="2098-01-01T00:00:00Z", score_release=final_only("2097-01-01T00:00:00Z")
            )
        ),
        *("problem.json", "/sealing/score_release/release_at", "rule_violation", "are open"),
    ),
    "quota of none": (
        quota(0),
        "problem.json",
        "/sealing/submission_limit/max_submissions",
        "schema_violation",
        "at least 1",
    ),
    "quota in part": (
        quota(1.5),
        "problem.json",
        "/sealing/submission_limit/max_submissions",
        "schema_violation",
        "whole",
    ),
    "window too long": (
        quota(1, 8761),
        "problem.json",
        "/sealing/submission_limit/window_hours",
        "schema_violation",
        "8,760",
    ),
    **{
        f"sealed bytes in {path}": (
            sealed_problem(files=skill() | {path: SECRET}),
            path,
            "",
            "rule_violation",
            "labels.csv",
        )
        for path in (
            "reference/source.txt",
            "skills/careful/key.csv",
            "statement.md",
            "fixtures/spare.csv",
        )
    },
    "sealed bytes in a script": (
        sealed_problem(labels=b"# " + SECRET, files={"checker.py": b"# " + SECRET}),
        *("checker.py", "", "rule_violation", "labels.csv"),
    ),
    "sealed bytes behind a link": (
        sealed_problem(files={"reference/source.link.json": link(SECRET)}),
        *("reference", "", "rule_violation", "labels.csv"),
    ),
    "sealed bytes in a sibling": (
        campaign(sealed_problem(), problem(statement=SECRET)),
        *("problems/sum/statement.md", "", "rule_violation", "problems/exam/reference/labels.csv"),
    ),
}

# The package, and the file and code of its one note.
NOTED = {
    **{name: (problem(files=skill(name)), f"skills/{name}/SKILL.md", "skill_name") for name in ("-pdf", "a--b", "a-")},
    "skill files alike but for case": (
        problem(files=skill() | {"skills/careful/Docs/a": "x", "skills/careful/docs/a": "y"}),
        *("skills/careful/docs", "skill_file_case"),
    ),
    "another result_kind": (with_contract(result_kind="pass_fail"), CONTRACT, "result_kind"),
    "implementation file": (
        campaign(problem(), files={"verifier-implementation.json": "{}"}),
        *("verifier-implementation.json", "unknown_file"),
    ),
    "context": (problem(files={"context.md": "x"}), "context.md", "unknown_file"),
    "changelog": (problem(files={"changelog.md": "x"}), "changelog.md", "unknown_file"),
    "stray folder": (problem(files={"notes/a": "x", "notes/b": "x"}), "notes", "unknown_file"),
    "stray at the root": (campaign(problem(), files={"README.md": "x"}), "README.md", "unknown_file"),
    "clutter": (problem(files={"__pycache__/a.pyc": "x", "Thumbs.db": "x"}), "Thumbs.db", "clutter"),
    "line ends": (campaign(problem("a", "x\r\n"), problem("b", "y\r\n")), "problems/a/statement.md", "line_ends"),
    "pin": (problem(skills=["skv_0123456789"]), "problem.json", "published_id"),
    "unmentioned key": (bound({"source.txt": "x"}), "reference/source.txt", "unmentioned_key"),
    "unknown contract field": (with_contract(colour="red"), CONTRACT, "unknown_field"),
    "skill name": (with_skill("---\nname: other\ndescription: x\n---\n"), SKILL_FILE, "skill_name"),
    "long description": (
        with_skill(f"---\nname: careful\ndescription: {'x' * 1025}\n---\n"),
        SKILL_FILE,
        "skill_description",
    ),
    "folder name": (
        campaign(files={f"problems/b/{path}": data for path, data in problem("a").items()}),
        *("problems/b/problem.json", "folder_name"),
    ),
    "too large to host": (
        bound({"source.bin": bytes(65 << 20)}) | {"statement.md": b"Read source."},
        *("problem.json", "large_problem"),
    ),
}


@pytest.mark.parametrize("name", VALID)
def test_valid(name):
    report = lint(VALID[name])
    assert report.errors == []
    assert report.ok and report.plan_hash


@pytest.mark.parametrize("name", INVALID)
def test_invalid(name):
    files, *expected, words = INVALID[name]
    report = lint(files)
    assert [[error.file, error.path, error.code] for error in report.errors] == [expected]
    assert words in report.errors[0].message
    assert (report.ok, report.error.code, report.plan) == (False, "invalid_package", None)


@pytest.mark.parametrize("name", NOTED)
def test_noted(name):
    files, *expected = NOTED[name]
    report = lint(files)
    assert report.ok
    assert [[note.file, note.code] for note in report.notes] == [expected]


def test_a_link_under_a_builtin_names_the_checker_that_would_miss_it():
    files = builtin() | problem(statement="document_schema", files={"reference/document_schema.link.json": link()})
    [note] = lint(files).notes
    assert JSON_CHECK in note.message


def test_all_errors_come_in_one_run_in_the_order_of_the_steps():
    broken = {SKILL_FILE: "x", "review-protocol.json": "{", "reference/Bad.txt": "x"} | contract(stage(), stage())
    files = [error.file for error in lint(problem("a b", title=3, files=broken)).errors]
    assert files == ["problem.json", "problem.json", SKILL_FILE, "review-protocol.json", CONTRACT, "reference/Bad.txt"]


@pytest.mark.parametrize("broken", [SKILL_FILE, "review-protocol.json", CONTRACT, "campaign.json"])
def test_one_broken_root_file_is_one_error(broken):
    problems = [problem(f"p{n}", files={"reference/source.txt": "x"}) for n in range(20)]
    assert [error.file for error in lint(campaign(*problems, files=reviewed() | {broken: "{"})).errors] == [broken]


def test_a_problem_replaces_each_kind_that_it_has_and_inherits_the_rest():
    own_skill, own_contract = problem("b", files=skill("quick")), problem("c", files=contract(title="Own"))
    pinning = problem("d", verifier_contract="vct_0123456789", skills=["skv_0123456789"])
    plan = lint(campaign(problem("a"), own_skill, own_contract, pinning, files=reviewed())).plan
    a, b, c, d = plan.problems
    assert [[plan.skills[each]["name"] for each in p.skills] for p in plan.problems] == [
        ["careful"],
        ["quick"],
        ["careful"],
        ["careful"],
    ]
    assert [plan.verifier_contracts[p.verifier_contract]["title"] for p in (a, b, c)] == ["Checked", "Checked", "Own"]
    assert (d.verifier_contract, d.published_verifier_contract, d.published_skills) == (
        None,
        "vct_0123456789",
        ["skv_0123456789"],
    )
    assert (len(plan.skills), len(plan.verifier_contracts), a.dir, a.campaign_slug) == (2, 2, "problems/a", "maths")


def test_the_plan_describes_scripts_and_custom_images():
    files = with_contract(sandbox(), stage("image", "sandbox", implementation=IMAGE), files={"checker.py": "pass\n"})
    by_stage = {each["stage_key"]: each for each in lint(files).plan.verifier_implementations.values()}
    assert by_stage["check"]["program"] == {"file": "checker.py", "content_hash": address("pass\n"), "size_bytes": 5}
    assert (by_stage["check"]["custom"], by_stage["image"]["custom"]) == (False, True)
    assert by_stage["image"]["image_digest"] == IMAGE.partition("@")[2]


@pytest.mark.parametrize(
    "name", ["SKILL.md~", "#SKILL.md#", "SKILL.md.bak", "SKILL.md.orig", "Icon\r", "~$a.docx", "a:Zone.Identifier"]
)
def test_clutter_changes_no_skill(name):
    report = lint(problem(files=skill() | {f"skills/careful/{name}": "x"}))
    assert report.plan_hash == lint(problem(files=skill())).plan_hash
    assert [note.code for note in report.notes] == ["clutter"]


def test_a_problems_own_protocol_is_used_by_the_contract_that_it_inherits(registry, tmp_path):
    stages = stage(review_protocol_id="./review-protocol.json"), sandbox()
    shared = contract(*stages) | {"checker.py": "pass\n"}
    root, own = skill() | protocol() | shared, protocol("./skills/quick") | skill("quick")
    pinning = problem("c", verifier_contract="vct_0123456789", files=own)
    inheriting = campaign(problem("a"), problem("b", files=own), files=root)
    plan = lint(inheriting).plan
    a, b = plan.problems
    assert plan.verifier_contracts[b.verifier_contract]["local_review_protocol"] == b.review_protocol
    assert a.review_protocol != b.review_protocol and len(b.verifier_implementations) == 1
    assert b.verifier_contract == lint(problem("b", files=own | shared)).plan.problems[0].verifier_contract
    assert len(lint(campaign(pinning, files=root)).plan.verifier_contracts) == 1
    registry.draft(inheriting)
    registry.export(tmp_path / "out")
    assert not registry.diff(next((tmp_path / "out").rglob("campaign.json")).parent).reconciliation.has_changes


@pytest.mark.parametrize("baseline", [1.5e18, 1_500_000_000_000_000_000, -2.5e20, 2**53])
def test_a_large_number_is_published_and_exported_as_it_is(registry, tmp_path, baseline):
    scored = contract(result_kind="score", score={"baseline": baseline})
    registry.draft(problem(structure="BENCHMARK", benchmark=BENCHMARK | {"baseline": baseline}, files=scored))
    registry.export(tmp_path / "out")
    (exported,) = (tmp_path / "out").rglob("problem.json")
    assert lint(exported.parent).plan.problems[0].benchmark.baseline == baseline
    assert not registry.diff(exported.parent).reconciliation.has_changes
