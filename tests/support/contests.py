"""Contests whose stages are all builtin, and so quick, and one whose script gives a score."""

import json

from tfp_cas.reconcile.model.answers import ArtifactBytes

from .checking import JSON_SCHEMA, asking_for, script
from .packages import contract, problem, sealing, stage

START, CUTOFF, RELEASE = "2090-01-01T00:00:00Z", "2091-01-01T00:00:00Z", "2092-01-01T00:00:00Z"
FINAL_ONLY = {"mode": "final_only", "release_at": RELEASE}
SCORED = {"result_kind": "score", "score": {"metric_name": "size"}}
ECHO = "finish(score=float(next(pathlib.Path('/input/artifacts/document').iterdir()).read_text()))\n"


def answer(value, role="document"):
    return {role: ArtifactBytes("answer.json", json.dumps(value).encode())}


def wanting(value):
    """A schema that only `value` meets, long enough to seal."""
    return {"description": "0a60a5f4317058f4506283034d7e2a2f", "const": value}


def quiz(slug="quiz", right=1, *, policy=None, before=(), after=(), statement=None, **fields):
    """The stage `check` verifies only the answer `right`. With a `policy`, that is sealed."""
    check = stage("check", "sandbox", implementation=JSON_SCHEMA, reference_keys=["document_schema"])
    slots = [{"key": "document_schema", "sealed": policy is not None}]
    asked = asking_for("document", media_types=["application/json"], max_bytes=200)
    files = contract(*before, check, *after, slots=slots, submission_requirements=asked)
    files["reference/document_schema.json"] = wanting(right)
    if policy is not None:
        fields["sealing"] = sealing(submission_closes_at=CUTOFF) | policy
    return problem(slug, statement, files, **fields)


def by_person(key="read", kind="review", **fields):
    return stage(key, kind, reference_keys=[], **fields)


def race(direction="maximize", body=ECHO, *, policy=None, statement=None, slug="race"):
    """Its script gives each answer, which is a number, that score."""
    slots = [{"key": "labels", "sealed": True}] if policy is not None else []
    scoring = stage("score", "sandbox", implementation="./checker.py", reference_keys=[each["key"] for each in slots])
    score = {"metric_name": "size", "direction": direction}
    files = contract(scoring, slots=slots, submission_requirements=asking_for("document"), **SCORED | {"score": score})
    fields = {"structure": "BENCHMARK", "benchmark": score}
    if policy is not None:
        files["reference/labels.json"] = wanting(slug)
        fields["sealing"] = sealing(submission_closes_at=CUTOFF) | policy
    return problem(slug, statement, files | {"checker.py": script(body)}, **fields)


def publish(registry, files):
    """Publish, and let everyone see it."""
    receipt = registry.draft(files)
    if receipt.campaign:
        registry.visibility(receipt.campaign.slug, "listed", campaign=True)
    else:
        registry.visibility(receipt.problems[0].slug, "listed")
    return receipt


def places(board):
    return [(each.rank, each.user, each.score) for each in board.entries]
