import random
import shutil

import msgspec
import pytest
from msgspec.structs import replace

from support.packages import SECRET, address, campaign, link, problem, reviewed, sealed_problem, skill
from support.raw_store import contents, damage, file_of, large, sql
from support.running import refused, run
from tfp_cas.reconcile import Registry, TfpCasError

SKILL = skill()["skills/careful/SKILL.md"]
PACKAGE = campaign(
    problem("plain"),
    problem("heavy", files={"reference/source.txt": large("source")}),
    problem("linked", files={"reference/source.link.json": link()}),
    sealed_problem(files=skill("own")),
    files=reviewed(),
)


@pytest.fixture(autouse=True)
def published(registry):
    registry.draft(campaign(problem("plain", "At first.\n"), files=reviewed()))
    registry.draft(PACKAGE)


def faults(registry):
    return {(each.code, each.subject) for each in registry.fsck().errors}


def test_a_sound_store_passes_unchanged(registry, store):
    registry.archive("plain")
    before = (store / "tfp-cas.db").read_bytes()
    report = run("fsck", "--json").json
    assert (report["ok"], report["errors"], report["revisions"]) == (True, [], 5)
    assert report["objects"] == registry.status().objects
    assert (store / "tfp-cas.db").read_bytes() == before


@pytest.mark.parametrize(
    "content, revisions",
    [
        ("Solve plain.\n", ["plain@2"]),
        (large("source"), ["heavy@1"]),
        (SECRET, ["exam@1"]),
        ("print('checked')\n", ["exam@1"]),
        (SKILL, ["heavy@1", "linked@1", "plain@1", "plain@2"]),
    ],
    ids=["statement", "large", "sealed", "script", "skill"],
)
def test_damage_is_named_with_who_needs_it_and_a_draft_of_noops_heals_it(registry, store, content, revisions):
    before = contents(store)
    damage(store, address(content))
    with refused("corrupt_object"):
        registry.cat(address(content), include_sealed=True)
    [error] = registry.fsck().errors
    assert (error.code, error.address, error.revisions) == ("damaged_object", address(content), revisions)
    assert error.problems == sorted({each.partition("@")[0] for each in revisions})
    assert registry.draft(PACKAGE).counts["noop"] == 4
    assert contents(store) == before
    assert registry.fsck().ok


def test_the_command_says_what_to_do(store):
    damage(store, address("At first.\n"))
    result = run("fsck", code=1)
    assert f"damaged_object {address('At first.' + chr(10))}\n" in result.out
    assert "Needed by 1 revision: plain@1" in result.out
    assert "check_failed" in result.err
    assert run("show", "plain@1", code=6).out == ""


@pytest.mark.parametrize(
    "change",
    [
        "DELETE FROM objects WHERE sha256 = ?",
        "UPDATE objects SET public = 0 WHERE sha256 = ?",
        "UPDATE objects SET size = 1 WHERE sha256 = ?",
        "UPDATE objects SET size = 1e9 WHERE sha256 = ?",
        "UPDATE objects SET sha256 = zeroblob(32) WHERE sha256 = ?",
        "DELETE FROM object_keys_recent WHERE id = (SELECT id FROM objects WHERE sha256 = ?)",
    ],
)
@pytest.mark.parametrize("content", ["Solve heavy.\n", large("source")], ids=["small", "large"])
def test_any_part_of_an_objects_row_can_be_healed(registry, store, change, content):
    sql(store, change, bytes.fromhex(address(content)[7:]))
    assert ["heavy"] in [each.problems for each in registry.fsck().errors]
    registry.gc()
    assert file_of(store, address(large("source"))).exists()
    registry.draft(PACKAGE)
    assert address(registry.cat(address(content))) == address(content)
    assert registry.fsck(repair=True).errors == []


def test_a_lost_folder_of_objects_is_healed(registry, store):
    shutil.rmtree(store / "objects")
    assert faults(registry) == {("damaged_object", address(large("source")))}
    registry.draft(PACKAGE)
    assert faults(registry) == set()


def test_an_uploads_tree_and_files_are_checked(registry, store):
    files = problem("waiting")
    name = registry.upload(files).upload_id
    for lost in (address(files["problem.json"]), registry.session.tables.uploads.value(name).tree):
        sql(store, "DELETE FROM objects WHERE sha256 = ?", bytes.fromhex(lost[7:]))
        assert [(each.code, each.address, each.uploads) for each in registry.fsck().errors if each.address] == [
            ("missing_object", lost, [name])
        ]


@pytest.mark.parametrize(
    "change, code, subject",
    [
        ("UPDATE ref_versions SET value = value || ' ' WHERE name = 'heavy'", "damaged_ref", "problem heavy"),
        ("DELETE FROM ref_versions WHERE name = 'heavy'", "damaged_ref", "problem heavy"),
        ("DELETE FROM ref_versions WHERE name = 'plain' AND previous IS NULL", "damaged_ref", "refs"),
        ("DELETE FROM refs WHERE name = 'heavy'", "damaged_ref", "problem heavy"),
        ("UPDATE refs SET scope = NULL WHERE name = 'heavy'", "damaged_ref", "problem heavy"),
        (
            "UPDATE refs SET version = (SELECT min(version) FROM ref_versions WHERE name = 'plain') "
            "WHERE name = 'plain'",
            "damaged_ref",
            "problem plain",
        ),
        ("DELETE FROM refs WHERE kind = 'evaluation'", "missing_ref", "problem exam"),
        ("DELETE FROM refs WHERE kind = 'sealed'", "damaged_ref", f"sealed {address(SECRET)}"),
        ("DELETE FROM operations WHERE id = 1", "damaged_log", "operations"),
        ("DELETE FROM operations WHERE id = 2", "damaged_log", "operations"),
        ("UPDATE operations SET entry = entry || ' '", "damaged_log", "operations"),
    ],
)
def test_damage_to_refs_and_the_log_is_found(registry, store, change, code, subject):
    sql(store, change)
    assert (code, subject) in faults(registry)


def test_refs_of_any_kind_are_checked(registry, store):
    with registry.session.transaction("test") as operation:
        registry.session.store.refs("novel", int).set(operation, "one", None, 1)
    assert faults(registry) == set()
    sql(store, "UPDATE ref_versions SET value = 2 WHERE kind = 'novel'")
    assert faults(registry) == {("damaged_ref", "novel one")}


@pytest.mark.parametrize(
    "slug, fields, is_sound",
    [
        ("plain", {"number": 3}, True),
        ("plain", {"number": 4}, False),
        ("plain", {"note": "A revision is never edited."}, False),
        ("plain", {"number": 3, "fingerprint": "0" * 64}, False),
        ("new", {"number": 7}, False),
        ("new", {"number": 7, "adopted": True}, True),
    ],
)
def test_a_wrong_revision_is_found_though_its_checksum_holds(registry, slug, fields, is_sound):
    problems = registry.session.tables.problems
    state = problems.value("plain")
    with registry.session.transaction("test") as operation:
        written = replace(
            state, revision=replace(state.revision, **fields), campaign=state.campaign if slug == "plain" else None
        )
        problems.set(operation, slug, problems.get(slug), written)
    # A sound revision that was written in this way is missing from the totals.
    uncounted = ("damaged_index", "published totals")
    assert faults(registry) == {uncounted if is_sound else ("bad_revision", f"problem {slug}")}


def everything(registry):
    shown = [registry.show(name) for name in ("plain@1", "plain", "heavy", "linked", "exam")]
    objects = [registry.cat(address(each), include_sealed=True) for each in (SKILL, SECRET, large("source"))]
    return msgspec.json.encode([shown, objects, registry.ls(campaign="maths"), registry.log()])


def test_no_flipped_bit_changes_what_is_served_and_gets_past_fsck(registry, store):
    database, generator, expected = store / "tfp-cas.db", random.Random(0), everything(registry)
    sound, found = database.read_bytes(), 0
    for place in generator.sample([place for place, byte in enumerate(sound) if byte], 300):
        flipped = bytearray(sound)
        flipped[place] ^= 1 << generator.randrange(8)
        database.write_bytes(flipped)
        with Registry(store) as opened:
            try:
                is_sound = opened.fsck().ok
            except TfpCasError:
                is_sound = False
            assert not is_sound or everything(opened) == expected, place
        found += not is_sound
    assert found > 150


def test_a_repair_derives_just_what_the_writers_stored(registry, store):
    """Fails if a writer gives a tag, a scope or a public mark that its kind does not declare."""
    registry.archive("plain")
    tags = "SELECT * FROM tag_keys_recent UNION SELECT * FROM tag_keys_settled"
    queries = [tags, "SELECT * FROM refs", "SELECT id, public FROM objects", "SELECT * FROM tallies WHERE total != 0"]
    before = [sql(store, each) for each in queries]
    sql(store, "DELETE FROM tallies")
    report = registry.fsck(repair=True)
    assert (report.errors, [each.code for each in report.repaired]) == ([], ["damaged_index"])
    assert [sql(store, each) for each in queries] == before


def test_the_second_thread_of_a_large_store_finds_the_same_faults(either_store, monkeypatch):
    with Registry(either_store) as registry:
        registry.draft(problem("threaded"))
        sql(either_store, "DELETE FROM tag_keys_recent")
        found = registry.fsck().errors
        monkeypatch.setattr("tfp_cas.cas.audit._VERSIONS_WORTH_A_THREAD", 0)
        assert registry.fsck().errors == found != []
        assert registry.fsck(repair=True).errors == []


def test_a_total_whose_name_is_no_longer_text_is_reported_and_repaired(registry, store):
    sql(store, "UPDATE counters SET name = CAST(name AS BLOB) WHERE name = 'objects'")
    assert [each.subject for each in registry.fsck().errors] == ["totals"]
    assert registry.fsck(repair=True).errors == []
