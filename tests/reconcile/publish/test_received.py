"""A ZIP that a server receives is stored as its files, and behaves as the ZIP itself would."""

import random

import pytest
from msgspec.structs import replace

from support.packages import SECRET, address, problem, reviewed, sealed_problem, write
from support.running import refused, run
from support.serving import zip_of
from tfp_cas.cas.blob import blob_of
from tfp_cas.reconcile import Registry

LARGE = random.Random(1).randbytes(1 << 20)
POINTER = f"version https://git-lfs.github.com/spec/v1\noid {address(LARGE)}\nsize {len(LARGE)}\n"


def edition(number):
    return problem(statement=f"Edition {number}.\n", files=reviewed() | {"reference/source.bin": LARGE})


def publish_zip(registry, name, files):
    registry.receive_archive(name, zip_of(files))
    return registry.apply(name, registry.validate(name).plan_hash)


def stored_bytes(registry):
    return registry.session.store.counters.total("object_bytes")


def test_an_unchanged_file_is_stored_once_and_gc_frees_what_was_not_used(registry):
    for number in range(10):
        publish_zip(registry, f"aup_{number}", edition(number))
    assert stored_bytes(registry) < 1.1 * len(LARGE)
    files = edition(10) | {"notes.bin": LARGE[::-1]}
    publish_zip(registry, "aup_10", files)
    assert registry.uploads().uploads[0].archive_hash == address(zip_of(files))
    assert registry.gc().freed_bytes >= len(LARGE)
    assert stored_bytes(registry) < 1.1 * len(LARGE) and registry.fsck().ok


def test_gc_unpacks_a_zip_that_an_earlier_release_kept(registry):
    session, blob = registry.session, blob_of(zip_of(edition(1)))
    registry.draft(edition(0))
    saved = registry.upload(edition(1))
    with session.transaction("upload") as operation:
        ref = session.tables.uploads.get(saved.upload_id)
        session.store.objects.put([blob])
        as_before = replace(ref.value, tree=None, inventory=None, archive=blob.address)
        session.tables.uploads.set(operation, ref.name, ref, as_before)
    planned, done = registry.gc(dry_run=True), registry.gc()
    assert planned.removed == done.removed and blob.address in [each.name for each in planned.removed]
    assert done.freed_bytes >= len(LARGE)
    assert registry.apply(saved.upload_id, saved.plan_hash).counts["revise"] == 1 and registry.fsck().ok


@pytest.mark.parametrize(
    "archive",
    [
        b"no zip",
        zip_of({}),
        zip_of(problem() | {"../out.txt": b"x"}),
        zip_of(problem() | {"problem.json": b"{"}),
        zip_of(problem(files=reviewed() | {"reference/source.bin": POINTER})),
        zip_of(problem(files={"notes.txt": "Unused.", ".hidden": "x", "cafe\u0301.txt": "x"})),
        zip_of({f"sum/{path}": data for path, data in problem().items()}),
        zip_of(sealed_problem() | {"copy.txt": SECRET}),
        zip_of(problem(files={"a.txt": "x"})).replace(b"a.txt", b"\xff.txt"),
    ],
    ids=["no zip", "empty", "unsafe", "bad JSON", "LFS pointer", "unused", "wrapped", "sealed copy", "code page"],
)
def test_validation_says_what_it_would_of_the_zip(registry, tmp_path, archive):
    registry.receive_archive("aup_1", archive)
    direct = registry.upload(write(tmp_path, {"sum.zip": archive}) / "sum.zip")
    for received in (registry.validate("aup_1"), registry.validate("aup_1")):
        assert (received.valid, received.plan_hash, received.notes) == (direct.valid, direct.plan_hash, direct.notes)
        assert [(each.code, each.path) for each in received.errors] == [
            (each.code, each.path) for each in direct.errors
        ]


def test_files_are_held_back_until_it_is_known_which_are_sealed(user):
    ada, bob, files = user("ada"), user("bob"), sealed_problem()
    ada.receive_archive("aup_1", zip_of(files))
    for content in (SECRET, files["statement.md"]):
        with refused("forbidden"):
            ada.cat(address(content))
    ada.validate("aup_1")
    assert ada.cat(address(files["statement.md"])) == files["statement.md"]
    with refused("forbidden"):
        ada.cat(address(SECRET))
    with refused("not_found"):
        bob.cat(address(SECRET), include_sealed=True)


def test_only_an_unpublished_upload_of_ones_own_is_removed(registry, user, store):
    ada, bob = user("ada", "author"), user("bob")
    publish_zip(ada, "aup_published", problem())
    ada.receive_archive("aup_waiting", zip_of(edition(1)))
    with refused("not_found"):
        bob.remove_uploads("aup_waiting")
    with refused("conflict"):
        ada.remove_uploads(["aup_waiting", "aup_published"])
    run("uploads", "rm", code=2)
    assert "Removed ada's upload aup_waiting" in run("uploads", "rm", "aup_waiting").out
    assert [each.upload_id for each in ada.uploads().uploads] == ["aup_published"]
    with Registry(store) as operator:
        assert operator.gc().freed_bytes >= len(LARGE)


def test_files_stay_held_back_while_a_pinned_contract_is_unknown(registry):
    registry.receive_archive(
        "aup_1", zip_of(problem(verifier_contract="vct_" + "0" * 26, files={"reference/labels.txt": SECRET}))
    )
    assert [each.code for each in registry.validate("aup_1").errors] == ["not_found"]
    with refused("forbidden"):
        registry.cat(address(SECRET))
