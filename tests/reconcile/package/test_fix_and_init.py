import json

import jsonschema
import pytest

from support.packages import address, contract, link, problem, stage, write
from support.running import run


def test_fix_records_hashes_and_changes_nothing_else(tmp_path):
    inputs = {"reference": {"source": {"size_bytes": 1, "filename": "case.txt"}}}
    fixture = {"key": "é", "stage_key": "s", "expected_result": "verified", "inputs": inputs}
    document = contract(
        stage("s", "sandbox", implementation="./c.py"), slots=["source"], zeta=5.0, conformance_fixtures=[fixture]
    )
    others = {"c.py": "pass\n", "fixtures/case.txt": "case", "reference/source.link.json": link()}
    folder = write(tmp_path / "p", problem(files=document | others))
    assert run("lint", folder, "--json", code=1).json["errors"][0]["code"] == "hash_mismatch"

    assert run("lint", folder, "--fix", "--json").json["fixed"] == ["verifier-contract.json"]
    inputs["reference"]["source"].update(size_bytes=4, content_hash=address("case"))
    written = json.loads((folder / "verifier-contract.json").read_bytes())
    assert json.dumps(written) == json.dumps(document["verifier-contract.json"])
    assert json.loads((folder / "reference/source.link.json").read_bytes()) == link()

    before = (folder / "verifier-contract.json").stat()
    assert run("lint", folder, "--fix", "--json").json["fixed"] == []
    assert (folder / "verifier-contract.json").stat().st_mtime_ns == before.st_mtime_ns
    assert list(folder.glob(".*")) == []


@pytest.mark.parametrize("name", ["My Größe_1", "pv", "翻译"])
@pytest.mark.parametrize("flags", [[], ["--campaign"]])
def test_init_lints_clean_and_points_at_its_schemas(name, flags, tmp_path, registry):
    run("init", name, *flags)
    report = registry.lint(name)
    assert (report.errors, report.notes) == ([], [])
    documents = [*(tmp_path / name).rglob("problem.json"), *(tmp_path / name).glob("campaign.json")]
    assert len(documents) == 1 + len(flags)
    for file in documents:
        document = json.loads(file.read_bytes())
        validator = jsonschema.Draft202012Validator(json.loads((file.parent / document["$schema"]).read_bytes()))
        assert validator.is_valid(document)
        assert not validator.is_valid(document | {"titel": "x"})


def test_init_overwrites_nothing(tmp_path):
    folder = write(tmp_path / "p", {"statement.md": "Mine."})
    assert "statement.md exists" in run("init", folder, code=2).err
    assert [(file.name, file.read_text()) for file in folder.iterdir()] == [("statement.md", "Mine.")]
