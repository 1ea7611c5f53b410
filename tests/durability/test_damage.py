"""Flip a bit in each column of each table, and lose rows. Every answer must then be the right one, or a refusal."""

import random
import shutil
from contextlib import suppress

import msgspec
import pytest

from support.packages import SECRET, address, problem, sealed_problem
from support.raw_store import released_store, sql
from support.running import refused, run
from tfp_cas.reconcile import Registry, TfpCasError

NOW = "2027-01-02"
ROWS_EACH = 3
# These hold the only copy of what is in them.
BEYOND_REPAIR = {"ref_versions", "operations", "store"}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """The same contents in each format."""
    stores = {number: released_store(tmp_path_factory.mktemp("format")) for number in (1, 2)}
    with Registry(stores[2]) as registry, registry.session.transaction("test"):
        pass
    return stores


def questions(registry, store):
    """Each lookup that the rest of the program stands on."""
    session, objects = (
        registry.session,
        [f"sha256:{each.hex()}" for (each,) in sql(store, "SELECT sha256 FROM objects")],
    )
    tables, cas = session.tables, session.store
    asked = {f"find {each}": lambda each=each: cas.objects.find([each])[each].public for each in objects}
    asked |= {f"read {each}": lambda each=each: address(cas.objects.read(each)) for each in objects}
    for table in vars(tables).values():
        asked[f"scan {table.kind}"] = lambda table=table: list(table.scan())
        asked[f"empty {table.kind}"] = lambda table=table: table.is_empty() and bool(sql_kinds & {table.kind})
        asked[f"since {table.kind}"] = lambda table=table: list(table.versions_after(0))
        for (name,) in sql(store, "SELECT DISTINCT name FROM ref_versions WHERE kind = ?", table.kind):
            asked[f"get {table.kind} {name}"] = lambda table=table, name=name: table.get(name)
    sql_kinds = {kind for (kind,) in sql(store, "SELECT kind FROM refs")}
    for (key,) in sql(store, "SELECT key FROM tag_keys_recent UNION SELECT key FROM tag_keys_settled"):
        tag = f"{key:011x}"
        asked[f"tag {tag}"] = lambda tag=tag: (tables.problems.possible_tags([tag]), list(tables.problems.tagged(tag)))
    asked["listing"] = lambda: list(tables.problems.scan(scope="maths"))
    asked["log"] = lambda: list(cas.operations.newest_first())[-5:]
    return asked


def answers(store, original):
    """The answers that are given. None means "no such object". A refusal because of damage is left out."""
    given = {}
    with Registry(store) as registry:
        for name, ask in questions(registry, original).items():
            try:
                given[name] = msgspec.json.encode(ask())
            except KeyError:
                given[name] = None
            except TfpCasError as error:
                if error.code != "corrupt_object":
                    given[name] = None
    return given


def flipped(value, generator):
    if value is None or isinstance(value, int):
        return (value or 0) ^ 1 << generator.randrange((value or 1).bit_length())
    data = bytearray(value.encode() if isinstance(value, str) else value)
    data[generator.randrange(len(data))] ^= 1 << generator.randrange(7)
    return data.decode() if isinstance(value, str) else bytes(data)


def harms(store, table):
    """For each column, and for the loss of a row, a few statements that do the damage."""
    generator, columns = random.Random(table), sql(store, f"SELECT name, pk FROM pragma_table_info('{table}')")
    keys = [place for place, (_, pk) in enumerate(columns) if pk] or [0]
    where, rows = " AND ".join(f"{columns[place][0]} = ?" for place in keys), sql(store, f"SELECT * FROM {table}")
    for place, (column, _) in [*enumerate(columns), (None, (None, None))]:
        for row in generator.sample(rows, min(len(rows), ROWS_EACH)):
            key = [row[each] for each in keys]
            if column is None:
                yield f"DELETE FROM {table} WHERE {where}", *key
            else:
                yield f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {where}", flipped(row[place], generator), *key


def copy_of(original, tmp_path):
    shutil.rmtree(tmp_path / "damaged", ignore_errors=True)
    return shutil.copytree(original, tmp_path / "damaged")


def data_in(store):
    files = {path.read_bytes() for path in store.glob("objects/*/*")}
    return files | {data for (data,) in sql(store, "SELECT data FROM objects")}


FORMAT_1 = ["objects", "refs", "ref_versions", "operations", "counters"]
CASES = [(1, table) for table in (*FORMAT_1, "object_keys_recent", "tag_keys_recent")]
CASES += [(2, table) for table in (*FORMAT_1, "object_keys_settled", "tag_keys_settled")]
CASES += [(2, table) for table in ("ref_copies", "private_objects", "tallies", "_sqlite_migrations")]
CASES += [(2, table) for table in ("object_keys_buckets", "tag_keys_buckets")]


def test_every_table_with_rows_is_damaged_below(originals):
    for number, store in originals.items():
        tables = [name for (name,) in sql(store, "SELECT name FROM sqlite_master WHERE type = 'table'")]
        # The store's id is the answer to nothing else.
        filled = {name for name in tables if name != "store" and sql(store, f"SELECT 1 FROM {name}")}
        assert filled == {table for each, table in CASES if each == number}


@pytest.mark.parametrize("number, table", CASES)
def test_damage_gives_no_wrong_answer_costs_no_bytes_and_is_repaired(originals, tmp_path, number, table):
    original = originals[number]
    right = answers(original, original)
    with Registry(collected := copy_of(original, tmp_path)) as registry:
        registry.gc()
    needed = data_in(collected)
    for harm in harms(original, table):
        sql(store := copy_of(original, tmp_path), *harm)
        held = data_in(store)
        # The migration must not make the damage look sound.
        with Registry(store) as registry, registry.session.transaction("test"):
            pass
        assert answers(store, original).items() <= right.items(), harm

        with Registry(spare := shutil.copytree(store, tmp_path / "spare")) as registry, suppress(TfpCasError):
            registry.gc()
        assert needed & held <= data_in(spare), harm
        shutil.rmtree(spare)

        with Registry(store) as registry:
            errors = registry.fsck(repair=True).errors
        given = answers(store, original)
        if table not in BEYOND_REPAIR and data_in(original) <= held and "SET data" not in harm[0]:
            assert (errors, given) == ([], right), harm
        elif table == "objects":
            # Bytes that are gone stay gone, but published ones are never said to have been absent all along.
            lost = {name for name, answer in given.items() if answer != right[name]}
            assert all(given[name] is None and right[name] != b"true" for name in lost), harm
        else:
            assert errors, harm
            assert given.items() <= right.items(), harm


SEALED = "WHERE kind = 'sealed'"


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize(
    "harm",
    [
        f"UPDATE refs SET name = name || '0' {SEALED}",
        f"UPDATE refs SET kind = 'sealee' {SEALED}",
        f"DELETE FROM refs {SEALED}",
        "DELETE FROM refs WHERE kind = 'evaluation'",
    ],
)
def test_damage_opens_no_seal_in_a_store_that_is_only_read(originals, tmp_path, number, harm):
    with Registry(store := copy_of(originals[number], tmp_path), now=NOW, user="guest") as guest:
        sql(store, harm)
        with refused("corrupt_object"):
            guest.export(tmp_path / "out", campaign="maths")
    assert all(SECRET not in path.read_bytes() for path in tmp_path.glob("out/**/*") if path.is_file())
    assert sql(store, "PRAGMA user_version") == [(number,)]


@pytest.mark.parametrize("number", [1, 2])
def test_a_flipped_bit_does_not_make_an_object_public(originals, tmp_path, number):
    sql(store := copy_of(originals[number], tmp_path), "UPDATE objects SET public = 1")
    with Registry(store) as registry, refused("corrupt_object"):
        registry.session.store.objects.find([address(SECRET)])


def test_a_hidden_problem_is_not_created_again(registry, store):
    registry.draft(problem("sum"))
    sql(store, "UPDATE refs SET name = 'sun' WHERE name = 'sum'")
    with refused("corrupt_object"):
        registry.draft(problem("sum"))
    assert "fsck --repair" in run("fsck", code=1).err
    assert "repaired damaged_ref problem sum" in run("fsck", "--repair").out
    assert registry.draft(problem("sum")).counts["noop"] == 1


def test_a_repair_does_not_put_a_ref_back_to_before_a_lost_version(registry, store):
    registry.draft(sealed_problem())
    registry.archive("exam")
    sql(store, "DELETE FROM ref_versions WHERE version = (SELECT max(version) FROM ref_versions)")
    registry.draft(problem("later"))
    assert registry.fsck(repair=True).errors
    with refused("corrupt_object"):
        registry.show("exam")


def test_a_bit_flipped_in_the_file_itself_is_repaired(registry, store):
    for slug in ("aaa", "bbb", "ccc"):
        registry.draft(problem(slug))
    [(page,)] = sql(store, "SELECT rootpage FROM sqlite_master WHERE name = 'refs'")
    data = bytearray((store / "tfp-cas.db").read_bytes())
    # The key is now out of order, so no search finds it.
    data[data.index(b"problemaaa", (page - 1) * 16384) + len("problem")] ^= 0x10
    (store / "tfp-cas.db").write_bytes(data)
    with Registry(store) as opened:
        with refused("corrupt_object"):
            opened.ls()
        assert opened.fsck(repair=True).errors == []
        assert [each.slug for each in opened.ls().problems] == ["aaa", "bbb", "ccc"]


def test_a_repair_keeps_the_sound_one_of_two_rows_for_an_object(registry, store):
    registry.draft(problem("sum", "Add them.\n"))
    copy = "INSERT INTO objects SELECT NULL, sha256, size, public, upper(data) FROM objects WHERE data = ?"
    sql(store, copy, b"Add them.\n")
    assert registry.fsck(repair=True).errors == []
    assert registry.show("sum").revision.statement_md == "Add them.\n"
