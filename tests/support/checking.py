"""Packages whose Contracts have checkers and fixtures."""

from textwrap import dedent

from .packages import address, as_bytes, contract, files_of, problem, stage

JSON_SCHEMA = "tfp-builtin/json-schema-check:1"
SAT = "tfp-builtin/sat-assignment-check:1"
_READS = {JSON_SCHEMA: ("document_schema", "document"), SAT: ("instance", "assignment")}
_PRELUDE = """\
import json, os, pathlib, sys
def finish(result="verified", score=None, **evidence):
    pathlib.Path("/output/result.json").write_text(json.dumps({"result": result, "score": score, "evidence": evidence}))
"""
BACKTRACKING = ({"pattern": "^(a+)+$"}, '"' + "a" * 60 + '!"')


def asking_for(*roles, **fields):
    return {"required_artifacts": [{"role": role} | fields for role in roles]}


def with_fixtures(implementation, cases, *, files=None, stage_fields=None, slug="sum", **fields):
    """Each case is a reference file, an artifact, the expected result and perhaps a score. They are named case-N."""
    slot, role = _READS.get(implementation, ("data", "answer"))
    contents, fixtures = {}, []

    def entry(content):
        name = f"{address(content)[7:19]}.txt"
        contents[f"fixtures/{name}"] = content
        return {"filename": name, "content_hash": address(content), "size_bytes": len(as_bytes(content))}

    for number, (reference, artifact, expected, *score) in enumerate(cases):
        inputs = {"reference": {slot: entry(reference)}, "artifacts": [entry(artifact) | {"role": role}]}
        fixture = {"key": f"case-{number}", "stage_key": "check", "inputs": inputs, "expected_result": expected}
        fixtures.append(fixture | {"expected_score": score[0] if score else None})
    check = stage("check", "sandbox", implementation=implementation, **(stage_fields or {}))
    terms = contract(
        check, slots=[slot], submission_requirements=asking_for(role), conformance_fixtures=fixtures, **fields
    )
    return problem(slug, files=terms | files_of(contents) | (files or {}))


def script(body):
    """`finish(result, score, **evidence)` writes the result."""
    return _PRELUDE + dedent(body)


def scripted(body, cases=(("data", "answer", "verified"),), limits=None, evidence_schema=None, **fields):
    check = {"limits": limits, "evidence_schema": evidence_schema}
    return with_fixtures("./checker.py", cases, files={"checker.py": script(body)}, stage_fields=check, **fields)


def answer_file(folder, content, name="answer.txt"):
    (folder / name).write_bytes(as_bytes(content))
    return folder / name
