"""Packages whose answers a Python script judges, each with fixtures that show the script to work."""

import secrets
from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from ....cas.blob import address_of
from ...package.file_schemas import pretty_json
from ...package.scaffold import document, title_for

_SCRIPT = '''"""{purpose}"""

import json
from pathlib import Path


def read(folder):
    """The text of the one file in /input/reference/<key> or /input/artifacts/<role>."""
    [file] = Path("/input", folder).iterdir()
    return file.read_text(encoding="utf-8-sig", errors="replace")


def judge(answer):
{body}

Path("/output/result.json").write_text(json.dumps(judge(read("artifacts/answer"))))
'''
_FACTORS = """\
    number = int(read("reference/number"))
    try:
        first, second = map(int, answer.split())
    except ValueError:
        return {"result": "refuted", "evidence": {"flaw": "Give two whole numbers, with a space between."}}
    is_right = first > 1 and second > 1 and first * second == number
    return {"result": "verified" if is_right else "refuted"}
"""
_ACCURACY = """\
    # The last line of the sealed file is its salt.
    labels = read("reference/labels").split()[:-1]
    right = sum(given == label for given, label in zip(answer.lower().split(), labels))
    return {"result": "verified", "score": right / len(labels)}
"""
_SAME_TEXT = """\
    # The last line of the sealed file is its salt.
    expected = read("reference/KEY").rstrip().rpartition("\\n")[0]
    return {"result": "verified" if answer.strip() == expected.strip() else "refuted"}
"""
_STAND_IN_SALT = "a-fixture-is-public-so-this-is-no-salt"


class _Case(Struct):
    key: str
    answer: str
    expected: dict[str, Any]


_VERIFIED, _REFUTED = {"expected_result": "verified"}, {"expected_result": "refuted"}


def checker_problem(slug: str) -> dict[str, str]:
    cases = [_Case("right", "3 5\n", _VERIFIED), _Case("trivial", "1 15\n", _REFUTED), _Case("words", "no\n", _REFUTED)]
    task = "Find two whole numbers above 1 whose product is `number`. Submit them in a text file, with a space between."
    script = _SCRIPT.format(purpose="Check that the answer is two factors of the number.", body=_FACTORS)
    return {
        "problem.json": document("problem", slug),
        "statement.md": f"# {title_for(slug)}\n\n{task}\n",
        "reference/number.txt": "8051\n",
    } | _contract(slug, script, [{"key": "number"}], "15\n", cases)


def sealed_benchmark(slug: str, now: datetime) -> dict[str, str]:
    metric = {"metric_name": "accuracy", "direction": "maximize"}
    cases = [
        _Case("all_right", "odd\neven\n", _VERIFIED | {"expected_score": 1}),
        _Case("half_right", "odd\nodd\n", _VERIFIED | {"expected_score": 0.5}),
    ]
    task = (
        "Say whether each number in `questions` is odd or even. Submit a text file with one of those words on each "
        "line, in the same order. Its score is its accuracy against the sealed `labels`."
    )
    script = _SCRIPT.format(purpose="Score the answer against the sealed labels.", body=_ACCURACY)
    slots: list[dict[str, Any]] = [{"key": "questions"}, {"key": "labels", "sealed": True}]
    return {
        "problem.json": document("problem", slug, structure="BENCHMARK", benchmark=metric, sealing=sealing_policy(now)),
        "statement.md": f"# {title_for(slug)}\n\n{task}\n",
        "reference/questions.txt": "12\n7\n31\n40\n",
        "reference/labels.txt": f"even\nodd\nodd\neven\n{secrets.token_hex(16)}\n",
    } | _contract(slug, script, slots, f"odd\neven\n{_STAND_IN_SALT}\n", cases, result_kind="score", score=metric)


def same_text_contract(slug: str, slots: list[dict[str, Any]]) -> dict[str, str]:
    """A Contract that verifies an answer equal to the salted text in the last of these slots."""
    body = _SAME_TEXT.replace("KEY", slots[-1]["key"])
    script = _SCRIPT.format(purpose="Check that the answer is the sealed one.", body=body)
    cases = [_Case("right", "stand-in\n", _VERIFIED), _Case("wrong", "something else\n", _REFUTED)]
    return _contract(slug, script, slots, f"stand-in\n{_STAND_IN_SALT}\n", cases)


def sealing_policy(now: datetime) -> dict[str, Any]:
    """Sealed for a year. Results wait until then too, since a result for each guess would give a short answer away."""
    end = f"{(now + timedelta(days=365)).date()}T00:00:00Z"
    return {
        "sealed_until": end,
        "submission_closes_at": end,
        "score_release": {"mode": "final_only", "release_at": end},
        "submission_limit": {"max_submissions": 1, "window_hours": 24},
    }


def _contract(
    slug: str, script: str, slots: list[dict[str, Any]], stand_in: str, cases: list[_Case], **more: Any
) -> dict[str, str]:
    """The script reads the last slot, and its fixtures put `stand_in` there."""
    key, files = slots[-1]["key"], {"checker.py": script}

    def stored(name: str, text: str) -> dict[str, Any]:
        files[f"fixtures/{name}"] = text
        return {"filename": name, "content_hash": address_of(text.encode()), "size_bytes": len(text)}

    reference = {key: stored(f"stand_in_{key}.txt", stand_in)}
    fixtures = [
        {
            "key": case.key,
            "stage_key": "check",
            "inputs": {
                "reference": reference,
                "artifacts": [{"role": "answer"} | stored(f"{case.key}.txt", case.answer)],
            },
        }
        | case.expected
        for case in cases
    ]
    stage = {"key": "check", "kind": "sandbox", "title": "Check the answer", "implementation": "./checker.py"}
    contract = {
        # Equal Contracts share one checker, so each package gets a title of its own.
        "title": f"Answers to {slug}",
        **more,
        "reference_inputs": slots,
        "stages": [stage | {"reference_keys": [key]}],
        "submission_requirements": {"required_artifacts": [{"role": "answer", "max_bytes": 1 << 20}]},
        "conformance_fixtures": fixtures,
    }
    return {"verifier-contract.json": pretty_json(contract)} | files
