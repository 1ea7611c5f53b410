"""Which run of a script's or an image's fixtures counts: the latest finished one by its publisher or by a server."""

from collections.abc import Collection, Mapping

from ...cas.refs import Swap
from ..model.checker_records import FixtureRun
from ..state.session import Session


def runs_that_count(session: Session, publishers: Mapping[str, Collection[str]]) -> dict[str, FixtureRun]:
    """`publishers` goes from an Implementation's id to the users whose `test` runs count for it.

    An Implementation whose fixtures neither they nor a server have run is left out.
    """
    if not publishers or not session.has_store:
        return {}
    # Each with the number of the operation that recorded it.
    runs: list[tuple[int, str, FixtureRun]] = []
    for name, ref in session.tables.conformance.get_many(publishers).items():
        if (record := ref.value).conformance != "pending":
            # A server's run that met a limit counts only where there is no other.
            finished = all(each.finished for each in record.outcomes.values())
            run = FixtureRun(record.conformance == "passed", record.outcomes)
            runs.append((record.settled_in if finished else 0, name, run))
    ids = {f"{name}/{user}": name for name, users in publishers.items() for user in users}
    runs += [(ref.operation, ids[key], ref.value) for key, ref in session.tables.fixture_runs.get_many(ids).items()]
    return {name: run for _, name, run in sorted(runs, key=lambda each: each[0])}


def record_test_runs(session: Session, runs: Mapping[str, FixtureRun]) -> None:
    """Keep the caller's runs, which are by Implementation id.

    A store that is not there yet is made only for a failure, which the first `draft` must hear of.
    """
    if (
        not runs
        or session.location is None
        or not (session.has_store or any(not each.passed for each in runs.values()))
    ):
        return
    if session.origin:
        return  # A clone takes no write.
    session.caller().require_author()
    with session.transaction("test", creating=True) as operation:
        table, keys = session.tables.fixture_runs, {f"{name}/{session.user}": run for name, run in runs.items()}
        earlier = table.get_many(keys)
        table.swap(operation, [Swap(key, earlier.get(key), run) for key, run in keys.items()])
        passed = sum(each.passed for each in runs.values())
        operation.details.update(checkers_passed=passed, checkers_failed=len(runs) - passed)
