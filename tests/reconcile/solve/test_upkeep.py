"""What `gc`, `fsck` and a plain `diff` do about recorded answers."""

from io import BytesIO

from msgspec.structs import replace

from support.contests import ECHO, answer, publish, quiz, race
from support.packages import address
from support.raw_store import addresses, real_clock_moved
from support.running import refused
from tfp_cas.cas.blob import Blob
from tfp_cas.reconcile.model.answers import ArtifactId
from tfp_cas.reconcile.state.quotas import RECORD_BYTES, used_bytes


def test_gc_expires_an_artifact_that_was_never_submitted(registry, user, store):
    publish(registry, quiz())
    ada, names = user("ada"), {}
    for text in ("1", "22"):
        names[text] = ada.reserve_artifact("a.json", len(text))
        ada.receive_artifact(names[text], "a.json", Blob(address(text), len(text), "a.json"), BytesIO(text.encode()))
    name = ada.submit("quiz", {"document": ArtifactId(names["1"])}).submission.id
    used = used_bytes(registry.session, "ada")
    with real_clock_moved(days=6):
        assert registry.gc().removed == []
    with real_clock_moved(days=8):
        registry.gc()
    assert address("22") not in addresses(store)
    assert used_bytes(registry.session, "ada") == used - RECORD_BYTES - 2
    with ada.open_artifact(name, "document") as kept:
        assert (kept.read(), registry.fsck().errors) == (b"1", [])
    with refused("not_found"):
        ada.submit("quiz", {"document": ArtifactId(names["22"])})


def test_fsck_finds_standings_that_disagree_with_the_runs(registry, user):
    publish(registry, quiz())
    name = user("ada").submit("quiz", answer(0)).submission.id
    with registry.session.transaction("submit") as operation:
        ref = (table := registry.session.tables.outcomes).get("quiz/0")
        table.set(operation, ref.name, ref, [replace(ref.value[0], verified=True)])
    [fault] = registry.fsck().errors
    assert (fault.code, fault.problems, name in fault.message) == ("bad_record", ["quiz"], True)


def test_a_diff_suggests_rejudging_only_where_a_replaced_checker_has_answers(registry, user, sandbox):
    def notes(files, **options):
        return [each.code for each in registry.diff(files, **options).notes]

    mended = race(body=f"# Mended.\n{ECHO}")
    publish(registry, race())
    assert notes(mended) == []
    user("ada").submit("race", answer(1))
    assert (notes(mended), notes(mended, rejudge=True), notes(race())) == (["answers_recorded"], [], [])
