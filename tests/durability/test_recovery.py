"""The recipe in docs/backups.md, with no tfp-cas in it, gets everything back."""

import json
import os
import re
import subprocess

import pytest

from support.machine import REPOSITORY, program
from support.packages import address, campaign, problem, reviewed
from support.raw_store import addresses, damage, files_in, large
from support.scenarios import first_edition, second_edition

SECTION = (REPOSITORY / "docs/backups.md").read_text().partition("## Recovery")[2].partition("\n## ")[0]
RECIPE = "\n".join(re.findall(r"^\$ ((?:.*\\\n)*.*)", SECTION, re.MULTILINE))
SALVAGE = re.search(r"```sh\n(.*?)```", SECTION, re.DOTALL)[1]


def follow(script):
    program("sqlite3")
    assert not re.search(r"(?<![./])tfp-cas", script)
    return subprocess.run([program("sh"), "-ec", script], capture_output=True, text=True)


@pytest.fixture(autouse=True)
def published(registry):
    awkward = [problem(f"bytes-{len(data)}", files={"reference/source.bin": data}) for data in (b"", b"\0\r\n\xff|")]
    for files in (first_edition(), second_edition(), campaign(*awkward, files=reviewed())):
        registry.draft(files)


def require_everything(registry, folder, stored):
    assert files_in(folder / "objects").items() >= {(each[7:], each[7:]) for each in stored}
    revisions = [line.split("|", 2) for line in (folder / "revisions.txt").read_text().splitlines()]
    assert len(revisions) == registry.status().revisions
    for slug, number, task in revisions:
        statement = (folder / "objects" / json.loads(task)["statement"][7:]).read_text()
        assert statement == registry.show(f"{slug}@{number}").revision.statement_md
    assert "A new title" in (folder / "refs.txt").read_text()


def test_every_object_and_revision_comes_back(registry, store, tmp_path):
    done = follow(RECIPE)
    assert done.returncode == 0, done.stderr
    require_everything(registry, tmp_path / "recovered", addresses(store))


@pytest.mark.parametrize("content", ["Solve kept.\n", large("source")], ids=["small", "large"])
def test_it_names_a_damaged_object(store, content):
    damage(store, address(content))
    assert f"{address(content)[7:]}: FAILED" in follow(RECIPE).stdout


def test_rows_are_salvaged_from_a_malformed_database(registry, store, tmp_path):
    kept = addresses(store)
    # These take up the database's last pages.
    for slug in ("spared", "lost"):
        registry.upload(problem(slug, slug * 9000))
    follow("cp -r .tfp-cas copy")
    os.truncate(tmp_path / "copy/tfp-cas.db", (store / "tfp-cas.db").stat().st_size - 3 * 16384)
    assert "malformed" in follow("sqlite3 copy/tfp-cas.db 'SELECT * FROM refs'").stderr
    done = follow(f"{SALVAGE}mv salvaged.db copy/tfp-cas.db\n{RECIPE.replace('store=.tfp-cas', 'store=copy')}")
    assert done.returncode == 0, done.stderr
    require_everything(registry, tmp_path / "recovered", kept)
