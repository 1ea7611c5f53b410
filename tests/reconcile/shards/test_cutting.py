import random
import zlib

from hypothesis import given
from hypothesis import strategies as st

from support.packages import address, campaign, contract, problem, reviewed, sealed_contract, stage, write
from support.running import refused
from support.serving import numbered
from tfp_cas.reconcile.explain.shard_forecast import forecast
from tfp_cas.reconcile.package.archive import unpack
from tfp_cas.reconcile.package.compile import compile_package
from tfp_cas.reconcile.package.shard_cutting import Ceilings, cut
from tfp_cas.reconcile.package.sources import open_tree
from tfp_cas.reconcile.shards.shard import shards_of
from tfp_cas.reconcile.shards.zipping import require_sendable, zipped


def compiled(files):
    package = compile_package(open_tree(files))
    assert package.errors == []
    return package


def sized(*contents):
    problems = (problem(f"p{n:03d}", files={"reference/source.bin": each}) for n, each in enumerate(contents))
    return campaign(*problems, files=reviewed())


def fits(files, problems, ceilings):
    zipped_bytes = sum(min(len(zlib.compress(data, wbits=-15)), len(data)) for data in files.values())
    return (
        problems <= ceilings.problems
        and len(files) <= ceilings.files
        and sum(map(len, files.values())) <= ceilings.unpacked_bytes
        and zipped_bytes <= ceilings.zipped_bytes
    )


@given(
    st.lists(st.tuples(st.integers(1, 3000), st.booleans()), max_size=12),
    st.builds(Ceilings, st.integers(1, 8), st.integers(500, 9000), st.integers(5, 30), st.integers(1000, 15000)),
)
def test_a_shard_closes_exactly_when_the_next_problem_would_pass_a_ceiling(shapes, ceilings):
    files = sized(*(random.Random(size).randbytes(size) if noisy else b"a" * size for size, noisy in shapes))

    def files_for(slugs):
        return {path: data for path, data in files.items() if path[:9] != "problems/" or path.split("/")[1] in slugs}

    expected = [[]]
    for slug in (f"p{number:03d}" for number in range(len(shapes))):
        if expected[-1] and not fits(files_for([*expected[-1], slug]), len(expected[-1]) + 1, ceilings):
            expected.append([])
        expected[-1].append(slug)
    shards = shards_of(compiled(files), ceilings)
    assert [shard.slugs for shard in shards] == expected
    for shard in shards:
        tree = unpack(zipped(shard))
        assert tree.files == files_for(shard.slugs)
        assert compile_package(tree).plan_hash == shard.package.plan_hash


def test_small_files_are_never_deflated_to_be_measured():
    assert [len(run) for run in cut(compiled(numbered(601)), Ceilings(), zipped_size=None)] == [300, 300, 1]


def test_every_shard_carries_the_roots_checker_files_but_no_unused_file():
    def shards(script):
        root = sealed_contract() | {"checker.py": script, "verifier-implementation.json": "{}", "notes.txt": "x"}
        return shards_of(compiled(numbered(2, files=root)), Ceilings(problems=1))

    for before, after in zip(shards("print(1)\n"), shards("print(2)\n"), strict=True):
        assert {"checker.py", "verifier-implementation.json"} <= before.files.keys()
        assert "notes.txt" not in before.files
        assert before.content_hash != after.content_hash


def test_a_shard_carries_the_root_fixture_that_its_own_contract_borrows():
    artifact = {"role": "answer", "filename": "one.txt", "content_hash": address("1"), "size_bytes": 1}
    fixture = {"key": "one", "stage_key": "run", "inputs": {"artifacts": [artifact]}, "expected_result": "verified"}
    own = contract(
        stage("run", "sandbox", implementation="./checker.py"),
        submission_requirements={"required_artifacts": [{"role": "answer"}]},
        conformance_fixtures=[fixture],
    )
    files = campaign(problem("a"), problem("b", files=own | {"checker.py": "pass\n"}), files={"fixtures/one.txt": "1"})
    first, second = shards_of(compiled(files), Ceilings(problems=1))
    assert "fixtures/one.txt" not in first.files
    assert compile_package(unpack(zipped(second))).plan_hash == second.package.plan_hash


def test_a_file_edited_after_it_was_compiled_is_not_sent(tmp_path):
    (shard,) = shards_of(compiled(write(tmp_path, problem())), Ceilings())
    write(tmp_path, {"statement.md": "Solve mus.\n"})
    with refused("io_error"):
        zipped(shard)


def test_a_problem_with_more_files_than_an_upload_takes_is_refused():
    skills = {f"skills/s{n}/SKILL.md": f"---\nname: s{n}\ndescription: d\n---\n" for n in range(3)}
    many = {f"skills/s{n % 3}/{n}.txt": "x" for n in range(5000)}
    (shard,) = shards_of(compiled(problem(files=skills | many)), Ceilings())
    with refused("invalid_package") as caught:
        require_sendable(shard)
    assert "5,000 files" in caught.value.message


def test_the_forecast_names_the_shard_that_a_conflict_stops(registry, user):
    files = numbered(601)
    user("ada", "author").draft(problem("maths-0300"))
    seen = forecast(compiled(files), registry.diff(files).reconciliation)
    assert (seen.planned_shards, seen.stops_at_shard, seen.problems_before_stop, seen.estimated) == (3, 2, 300, False)
    user("ada").draft(campaign())
    seen = forecast(compiled(files), registry.diff(files).reconciliation)
    assert (seen.stops_at_shard, seen.problems_before_stop) == (1, 0)


def test_the_forecast_samples_how_well_large_files_deflate(registry):
    plain, noisy = b"a" * (9 << 20), random.Random(1).randbytes(9 << 20)
    for contents, planned in (
        ([plain] * 3, 1),
        ([noisy, noisy, plain], 1),
        ([noisy] * 3, 2),
        ([noisy[: 1 << 20]] * 30, 2),
    ):
        files = sized(*contents)
        seen = forecast(compiled(files), registry.diff(files).reconciliation)
        assert (seen.planned_shards, seen.stops_at_shard, seen.estimated) == (planned, None, True)
