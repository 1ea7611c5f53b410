import json
import os
import stat

import pytest

from support.generated_packages import IMAGE
from support.packages import (
    SECRET,
    address,
    campaign,
    contract,
    link,
    problem,
    protocol,
    reviewed,
    sealed_problem,
    sealing,
    skill,
    stage,
    write,
)
from support.running import refused
from tfp_cas.reconcile import Registry


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def empty(tmp_path):
    with Registry.open(tmp_path / "empty") as opened:
        yield opened


def listed(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def read(path):
    return json.loads(path.read_bytes())


def is_unchanged(registry, files):
    return not registry.diff(files).reconciliation.has_changes


def checked_by(implementation, **fields):
    return contract(stage("run", "sandbox", implementation=implementation, **fields))


def test_shared_mechanisms_are_written_once_and_as_an_author_would(registry, out):
    files = campaign(problem("a", files={"reference/source.txt": "A"}), problem("b"), files=reviewed())
    registry.draft(files)
    report = registry.export(out)
    assert (listed(out), report.files) == (sorted(files), len(files))
    for name in ("verifier-contract.json", "review-protocol.json"):
        assert read(out / name) == json.loads(files[name])


def test_the_current_revision_keeps_its_note(registry, out):
    registry.draft(problem())
    registry.draft(problem(statement="Again.", revision_note="Clearer."))
    registry.export(out, problem="sum")
    assert (read(out / "problem.json")["revision_note"], (out / "statement.md").read_text()) == ("Clearer.", "Again.")


def test_several_packages_get_a_folder_each(registry, out):
    for files in (campaign(problem("a")), campaign(slug="Maths"), problem("lone")):
        registry.draft(files)
    folders = [each.dir for each in registry.export(out).packages]
    assert folders == ["campaigns/Maths", "campaigns/maths_2", "standalone/lone"]
    assert all(is_unchanged(registry, out / each) for each in folders)


def test_slugs_that_a_disk_could_confuse_get_other_folders(registry, out):
    registry.draft(campaign(*map(problem, ["AB", "Ab", "Ac", "ab", "nul"])))
    registry.export(out)
    assert sorted(os.listdir(out / "problems")) == ["AB", "Ab_2", "Ac", "ab_3", "nul_1"]
    assert is_unchanged(registry, out)


def test_a_problem_with_no_mechanisms_inherits_none(registry, out):
    registry.draft(campaign(problem("a"), problem("b"), files=reviewed()))
    registry.draft(campaign(problem("bare")))
    assert registry.export(out).pinned == []
    assert sorted(os.listdir(out)) == ["campaign.json", "problems"]
    assert is_unchanged(registry, out)


def test_a_skill_that_only_the_protocol_names_goes_to_the_root_or_is_pinned(registry, empty, out, tmp_path):
    namesake = skill(body="Another Skill of the same name.\n")
    files = campaign(problem("a", files=namesake), files=reviewed())
    registry.draft(files)
    assert registry.export(tmp_path / "whole").pinned == []
    assert is_unchanged(registry, tmp_path / "whole")

    report = registry.export(out, problem="a")
    [pinned] = report.pinned
    assert [(note.file, note.code) for note in report.notes] == [(f".pinned/{pinned}", "pinned_mechanism")]
    assert is_unchanged(registry, out)
    empty.draft(campaign())
    empty.alias(pinned, out / ".pinned" / pinned)
    empty.draft(out)
    assert is_unchanged(empty, files)


def test_a_contract_with_two_protocols_pins_one(registry, empty, out):
    [other] = registry.draft(problem("first", files=skill("other") | protocol("./skills/other"))).review_protocol_ids
    stages = stage(review_protocol_id="./review-protocol.json"), stage("again", review_protocol_id=other)
    files = problem(files=skill() | protocol() | contract(*stages))
    registry.draft(files)
    report = registry.export(out, problem="sum")
    assert [name[:4] for name in report.pinned].count("rpt_") == 1
    for name in report.pinned:
        empty.alias(name, out / ".pinned" / name)
    empty.draft(out)
    assert empty.show("sum").fingerprint == registry.show("sum").fingerprint


def test_an_aliased_pin_becomes_files_and_an_opaque_one_stays_a_pin(registry, out, tmp_path):
    registry.alias("vct_hosted00001", write(tmp_path / "hosted", contract()))
    registry.alias("skv_hosted00001", opaque=True)
    registry.draft(problem(verifier_contract="vct_hosted00001", skills=["skv_hosted00001"]))
    assert registry.export(out).pinned == ["skv_hosted00001"]
    assert listed(out) == ["problem.json", "statement.md", "verifier-contract.json"]
    assert is_unchanged(registry, out)


def test_each_owner_gets_the_checker_that_they_last_published(registry, user, tmp_path):
    ada, bo = user("ada", "author"), user("bo", "author")
    [pinned] = ada.draft(problem("a", files=checked_by("./c.py") | {"c.py": "old"})).verifier_contract_ids
    registry.draft(problem("mine", files=checked_by(IMAGE)))
    ada.draft(problem("a", files=checked_by("./c.py", limits={"vcpu": 2}) | {"c.py": "new"}))
    bo.draft(problem("b", verifier_contract=pinned))
    report = registry.export(tmp_path / "out")
    assert {note.code for note in report.notes} == {"borrowed_implementation", "other_implementation"}
    folder = tmp_path / "out/standalone"
    assert read(folder / "mine/verifier-contract.json")["stages"][0]["implementation"] == IMAGE
    for owner, slug in ((ada, "a"), (bo, "b")):
        assert read(folder / slug / "verifier-contract.json")["stages"][0]["limits"] == {"vcpu": 2}
        assert (folder / slug / "c.py").read_text() == "new"
        assert is_unchanged(owner, folder / slug)


def test_two_checkers_for_one_contract_export_as_one_with_a_note(registry, tmp_path):
    a, b = (problem(slug, files=checked_by("./c.py") | {"c.py": slug}) for slug in "ab")
    [first] = registry.draft(campaign(a)).verifier_implementation_ids
    assert registry.export(tmp_path / "one").notes == []
    [last] = registry.draft(campaign(b), replace_checker=True).verifier_implementation_ids
    [note] = registry.export(tmp_path / "two").notes
    assert (note.code, (tmp_path / "two/c.py").read_text()) == ("other_implementation", "b")
    assert f"has {last}" in note.message and f"Left out: {first}." in note.message


def test_a_pinned_contract_that_an_administrator_published_has_checkers(registry, user, out):
    user("ada", "author").draft(campaign())
    files = campaign(files=checked_by("./c.py") | {"c.py": "pass"})
    [pinned] = user("root", "admin").draft(files).verifier_contract_ids
    registry.draft(problem(verifier_contract=pinned))
    registry.export(out, problem="sum")
    assert (out / "c.py").read_text() == "pass"


def test_a_script_inside_a_skill_stays_there_only_if_the_skill_does(registry, tmp_path):
    root = skill() | checked_by("./skills/careful/c.py") | {"skills/careful/c.py": "pass"}
    registry.draft(campaign(problem("a"), problem("b", files=skill("other")), files=root))
    for slug, notes in (("a", []), ("b", ["moved_script"])):
        assert [note.code for note in registry.export(tmp_path / slug, problem=slug).notes] == notes
        assert registry.diff(tmp_path / slug, replace_checker=True).reconciliation.counts["noop"] == 1


def test_sealed_files_need_the_option_and_a_manager_and_stay_private(registry, user, out):
    ada = user("ada", "author")
    ada.draft(sealed_problem(files={"reference/source.txt": "open"}))
    ada.visibility("exam", "unlisted")
    attempts = [(ada, False), (registry, True), (user("bo"), True), (user("ada", now="2100-01-01"), False)]
    for caller, include_sealed in attempts:
        with refused("forbidden"):
            caller.export(out / "deep", problem="exam", include_sealed=include_sealed)
        assert not out.exists()
    for caller in (ada, user("root", "admin")):
        folder = out / caller.session.user
        assert caller.export(folder, include_sealed=True).sealed_files == 1
        labels = folder / "reference/labels.csv"
        assert (labels.read_bytes(), stat.S_IMODE(labels.stat().st_mode)) == (SECRET, 0o600)


@pytest.mark.parametrize("reuse", [{"reference/source.csv": SECRET}, {"reference/source.link.json": link(SECRET)}])
def test_released_bytes_need_no_option_but_cannot_be_both_sealed_and_open(registry, out, reuse):
    registry.draft(campaign(sealed_problem()))
    registry.unseal("exam", confirm=registry.unseal("exam").scope_hash, reason="It is over.")
    assert registry.export(out / "first").sealed_files == 0
    registry.draft(campaign(problem(files=reviewed() | reuse)))
    with refused("conflict") as caught:
        registry.export(out / "second")
    assert "--problem" in caught.value.message
    for slug in ("exam", "sum"):
        registry.export(out / slug, problem=slug)
        assert is_unchanged(registry, out / slug)


def test_only_visible_work_is_exported(registry, user, out):
    for slug, setting in (("a", "private"), ("b", "unlisted"), ("c", "listed")):
        registry.draft(campaign(problem(f"{slug}1"), slug=slug))
        registry.visibility(slug, setting, campaign=True)
    ada = user("ada")
    assert [each.slug for each in ada.export(out / "all").packages] == ["c"]
    assert [each.slug for each in ada.export(out / "since", since=1).packages] == ["c"]
    assert ada.export(out / "named", campaign="b").problems_total == 1
    with refused("not_found"):
        ada.export(out / "private", campaign="a")


@pytest.mark.parametrize("there", ["out", "out/notes.txt", "out/problem.json", "out/problems/other/statement.md"])
def test_nothing_is_overwritten_or_joined(registry, out, tmp_path, there):
    registry.draft(problem())
    write(tmp_path, {there: "mine"})
    before = listed(tmp_path)
    with refused("usage"):
        registry.export(out)
    assert (listed(tmp_path), (tmp_path / there).read_text()) == (before, "mine")


def test_the_store_is_no_place_for_an_export(registry, store):
    registry.draft(problem())
    with refused("usage"):
        registry.export(store / "tmp/out")


def test_two_files_that_need_one_name_are_refused(registry, out):
    def entry(filename):
        return {"filename": filename, "content_hash": address("x"), "size_bytes": 1}

    inputs = {"reference": {"a": entry("a"), "b": entry("a/b")}}
    fixture = {"key": "one", "stage_key": "run", "expected_result": "verified", "inputs": inputs}
    files = contract(stage("run", "sandbox", implementation=IMAGE), slots=["a", "b"], conformance_fixtures=[fixture])
    registry.draft(campaign(problem(files=files | {"fixtures/a": "x"}), files={"fixtures/a/b": "x"}))
    with refused("io_error") as caught:
        registry.export(out)
    assert "would be named fixtures/a." in caught.value.message
    assert not out.exists()


def test_under_an_opaque_contract_every_stored_file_is_sealed(registry, out):
    registry.alias("vct_hosted00001", opaque=True)
    files = {"reference/labels.csv": SECRET, "reference/source.txt": "Perhaps open." * 3}
    registry.draft(problem(files=files, verifier_contract="vct_hosted00001", sealing=sealing()))
    assert registry.export(out, include_sealed=True).sealed_files == 2
    assert is_unchanged(registry, out)


def test_dot_files_may_be_there_already(registry, out):
    registry.draft(problem())
    registry.export(write(out, {".git/HEAD": "mine"}))
    assert sorted(os.listdir(out)) == [".git", "problem.json", "statement.md"]


def test_a_damaged_object_leaves_nothing_behind(registry, out):
    large = os.urandom(300_000)
    registry.draft(problem(files=reviewed() | {"reference/source.bin": large}))
    registry.export(out / "sound")
    assert (out / "sound/reference/source.bin").read_bytes() == large
    stored = registry.session.store.objects.large.path(address(large))
    stored.chmod(0o600)
    stored.write_bytes(large[::-1])
    with refused("corrupt_object"):
        registry.export(out / "damaged")
    assert os.listdir(out) == ["sound"]


def test_a_publication_during_an_export_is_left_for_the_next(registry, store, out):
    registry.draft(campaign(problem("a"), problem("b"), files=reviewed()))

    def publish_meanwhile(*_):
        registry.draft(campaign(problem("b", "Changed."), problem("c")))

    with Registry(store, progress=publish_meanwhile) as exporter:
        report = exporter.export(out / "first")
    assert (out / "first/problems/b/statement.md").read_text() == "Solve b.\n"
    registry.export(out / "second", since=report.operation)
    assert [sorted(os.listdir(out / each / "problems")) for each in ("first", "second")] == [["a", "b"], ["b", "c"]]


def test_a_change_to_the_campaign_alone_is_a_change(registry, out):
    registry.draft(campaign(problem(), description_md="Long."))
    registry.draft(campaign(description_md=""))
    registry.export(out / "changed", since=1)
    assert (listed(out / "changed"), read(out / "changed/campaign.json")["description_md"]) == (["campaign.json"], "")
    assert registry.export(out / "nothing", since=2).packages == []


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"campaign": "maths", "problem": "sum"}, "usage"),
        ({"limit": 0}, "usage"),
        ({"since": -1}, "usage"),
        ({"since": "0:1"}, "usage"),
        ({"since": "yesterday"}, "usage"),
        ({"since": 2}, "not_found"),
        ({"campaign": ""}, "not_found"),
        ({"problem": "absent"}, "not_found"),
    ],
)
def test_a_bad_selection_writes_nothing(registry, out, options, code):
    registry.draft(campaign(problem()))
    with refused(code):
        registry.export(out, **options)
    assert not out.exists()
