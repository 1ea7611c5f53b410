"""Generated files are current, and true."""

import json
import runpy

import jsonschema
import pytest
import referencing

from support.machine import REPOSITORY
from support.packages import address, campaign, problem, reviewed, sealed_problem, write
from support.running import run
from tfp_cas.schemas.generate import FOLDER, schemas


def test_the_schemas_are_current():
    committed = {file.name: file.read_text() for file in FOLDER.glob("*.schema.json")}
    assert committed == schemas(), "Run: python3 dev.py python -m tfp_cas.schemas.generate"


def test_the_references_are_current_and_describe_every_method():
    for page, text in runpy.run_path(REPOSITORY / "docs/write_references.py")["pages"]().items():
        assert page.read_text() == text, "Run: python3 dev.py python docs/write_references.py"
        assert "|  |" not in text


def check(name, document):
    schema, shared = (json.loads((FOLDER / f"{each}.schema.json").read_bytes()) for each in (name, "definitions"))
    registry = referencing.Registry().with_contents([("definitions.schema.json", shared)])
    jsonschema.Draft202012Validator(schema, registry=registry).validate(document)


@pytest.mark.parametrize("name", ["problem", "campaign", "verifier-contract", "review-protocol", "link"])
def test_the_examples_fit_the_file_schemas(name):
    files = list((REPOSITORY / "examples").rglob(f"*{name}.json"))
    assert files
    for file in files:
        check(name, json.loads(file.read_bytes()))


def test_real_output_fits_the_output_schemas(tmp_path):
    def checked(command, *arguments):
        document = run(*command.split(), *arguments, "--json").json
        check(f"{command.replace(' ', '-')}.output", document)
        return document

    write(tmp_path / "c", campaign(problem(), sealed_problem(), files=reviewed()))
    checked("draft", "c")
    write(tmp_path / "c", campaign(problem(title="New"), files=reviewed("Edited.\n")))
    for command in ("lint", "diff"):
        checked(command, "c")
    upload = checked("upload", "c")
    checked("apply", upload["upload_id"], "--plan-hash", upload["plan_hash"])
    for command in ("uploads", "log", "ls", "status", "user ls", "cursor ls", "fsck", "gc"):
        checked(command)
    for command in ("show", "log", "unseal", "archive"):
        checked(command, "exam")
    for command in ("cat", "where-used"):
        checked(command, address("Solve sum.\n"))
    check("failure.output", run("draft", "c", "--as", "ada", "--json", code=1).json)
