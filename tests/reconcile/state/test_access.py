import pytest

from support.packages import SECRET, address, campaign, contract, link, problem, sealed_problem, skill
from support.raw_store import sql
from support.running import refused
from tfp_cas.reconcile import Registry, TfpCasError
from tfp_cas.reconcile.decide import sealing


def with_source(slug, content, name="source.txt", statement=None):
    return problem(slug, statement, contract(slots=["source"]) | {f"reference/{name}": content})


def outcome(action, *arguments, **options):
    try:
        return action(*arguments, **options)
    except TfpCasError as error:
        return error.code, error.message


@pytest.fixture
def seal_tiny(monkeypatch):
    """Publishes a sealed file of any size, as version 0.1.0 did."""

    def publish(owner, slug, answer):
        with monkeypatch.context() as patch:
            patch.setattr(sealing, "SEALED_MIN_BYTES", 0)
            files = sealed_problem(slug, files={"reference/labels.csv": answer})
            owner.draft(files)
        return files

    return publish


@pytest.mark.parametrize("visibility", ["private", "unlisted", "listed"])
def test_cat_follows_the_problems_visibility(registry, user, visibility):
    registry.draft(with_source("a", "First input."))
    registry.draft(with_source("a", "Second input."))
    registry.visibility("a", visibility)
    for content in (b"Solve a.\n", b"First input.", b"Second input."):
        missing = ("not_found", f"The store has no object {address(content)}.")
        assert outcome(user("guest").cat, address(content)) == (missing if visibility == "private" else content)
        assert user("root", "admin").cat(address(content)) == content


def test_stating_a_hash_in_a_link_gives_no_access(registry, user):
    registry.draft(problem("a"))
    guest = user("guest", "author")
    guest.draft(with_source("b", link(b"Solve a.\n"), "source.link.json"))
    with refused("not_found"):
        guest.cat(address("Solve a.\n"))


def test_mechanisms_are_public_and_uploads_are_not(registry, user):
    registry.draft(problem("a", files=skill()))
    registry.upload(problem("saved"))
    [text] = skill().values()
    assert user("guest").cat(address(text)) == text.encode()
    with refused("not_found"):
        user("guest").cat(address("Solve saved.\n"))


def test_private_work_changes_nothing_that_a_guest_reads(registry, user, tmp_path):
    registry.draft(with_source("shared", "Open input."))
    registry.visibility("shared", "listed")
    guest = user("guest")

    def read(folder):
        exported = guest.export(tmp_path / folder)
        return [
            *(outcome(read) for read in (guest.ls, guest.log, guest.status, guest.uploads, guest.users, guest.cursors)),
            *(outcome(read, "hidden") for read in (guest.show, guest.log, guest.unseal, guest.archive, guest.cursor)),
            *(outcome(read, address("Hidden input.")) for read in (guest.cat, guest.where_used)),
            outcome(guest.ls, campaign="maths"),
            outcome(guest.export, tmp_path / "never", problem="hidden"),
            (exported.packages, exported.files),
        ]

    before = read("before")
    registry.draft(campaign(with_source("hidden", "Hidden input.")))
    registry.upload(problem("saved"))
    registry.set_cursor("hidden", 1)
    registry.grant("ada", "author")
    assert read("after") == before
    assert (guest.status().problems, guest.status().revisions, registry.status().problems) == (1, 1, 2)


def test_where_used_names_sealed_uses_only_to_a_manager(registry, user):
    registry.draft(sealed_problem())
    registry.visibility("exam", "listed")
    assert [each.slug for each in registry.where_used(address(SECRET)).revisions] == ["exam"]
    with refused("not_found"):
        user("guest").where_used(address(SECRET))
    registry.unseal("exam", confirm=registry.unseal("exam").scope_hash, reason="Over.")
    assert [each.slug for each in user("guest").where_used(address(SECRET)).revisions] == ["exam"]


@pytest.mark.parametrize("answer", [b"", b"D"])
def test_a_tiny_seal_neither_blocks_others_nor_confirms_a_guess(tmp_path, seal_tiny, answer):
    def guess(folder, sealed):
        with Registry.open(tmp_path / folder) as owner, Registry.open(tmp_path / folder, user="bob") as bob:
            owner.grant("bob", "author")
            seal_tiny(owner, "exam", sealed)
            owner.visibility("exam", "listed")
            seen = [outcome(read, address(answer)) for read in (bob.cat, bob.where_used)]
            seen.append(bob.diff(sealed_problem("try", files={"reference/labels.csv": answer})).reconciliation)
            bob.draft(with_source("mine", "Earlier."))
            seen.append(bob.diff(with_source("mine", answer)).causes)
            assert bob.draft(with_source("mine", answer)).counts["revise"] == 1
            assert bob.cat(address(answer)) == answer
            assert [each.slug for each in bob.where_used(address(answer)).revisions] == ["mine"]
            assert bob.export(tmp_path / f"{folder}-out", problem="mine").sealed_files == 0
            with refused("forbidden"):
                bob.export(tmp_path / "never", problem="exam", include_sealed=True)
            with refused("forbidden"):
                owner.export(tmp_path / "never", problem="exam")
            assert owner.fsck().errors == []
            return seen

    assert guess("right", answer) == guess("wrong", b"C")


def test_a_tiny_seal_still_binds_its_owner_and_stays_a_noop(registry, seal_tiny):
    files = seal_tiny(registry, "exam", b"D")
    assert registry.diff(with_source("open", b"D")).reconciliation.conflicts[0].code == "sealed_bytes_exposed"
    receipt = registry.draft(files)
    assert receipt.counts["noop"] == 1
    assert [each.code for each in receipt.warnings] == ["sealed_file_guessable"]


def test_a_damaged_size_lifts_no_seal(registry, user, store):
    registry.draft(sealed_problem())
    bob = user("bob", "author")
    sql(store, f"UPDATE objects SET size = 1 WHERE size = {len(SECRET)}")
    assert bob.diff(with_source("open", SECRET)).reconciliation.conflicts[0].code == "sealed_bytes_exposed"


def test_a_lost_campaign_is_damage(registry, store, tmp_path):
    registry.draft(campaign(problem("a")))
    sql(store, "DELETE FROM refs WHERE kind = 'campaign'")
    for read in (lambda: registry.export(tmp_path / "out"), registry.ls, lambda: registry.show("a")):
        with refused("corrupt_object"):
            read()


def test_only_those_who_see_everything_fork_or_check_the_store(registry, user, tmp_path):
    registry.draft(sealed_problem())
    guest = user("guest", "author", "trusted")
    for action in (lambda: guest.fork(tmp_path / "copy"), guest.fsck, guest.gc):
        with refused("forbidden"):
            action()
    assert not (tmp_path / "copy").exists()
    assert user("root", "admin").fork(tmp_path / "copy").problems == 1
