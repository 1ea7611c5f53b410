"""Time tfp-cas beside its peers, and write the results into docs/performance.md."""

import argparse
import math
import multiprocessing
import os
import signal
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path

import report
from bench import Bench, Figure, missing_packages
from races import RACES, Race, make_inputs
from results import Result, Results

# A race that takes so many times its estimate is taken to hang.
_PATIENCE = 4


def measure(bench: Bench, race: Race, results: Results) -> None:
    """Each row is saved as it comes, so a race that is stopped keeps what it has measured."""
    os.setpgid(0, 0)
    bench.rounds = race.rounds if bench.scale == 1 else 1
    result = Result(report.machine(), bench.rounds, failure="It was stopped.")
    results.save(race.name, result)
    try:
        for row in race.measure(bench):
            print(*(report.row_of(row, bench.rounds) if isinstance(row, Figure) else row), sep=" | ", flush=True)
            result.rows.append(row)
            results.save(race.name, result)
        result.failure = None
    except Exception:
        result.failure = traceback.format_exc()
    except KeyboardInterrupt:
        return
    results.save(race.name, result)


def run_alone(bench: Bench, race: Race, results: Results, seconds: float) -> None:
    """In a group of processes of its own, so that nothing of one race, not even its memory, is left for the next."""
    process = multiprocessing.get_context("fork").Process(target=measure, args=(bench, race, results))
    process.start()
    assert process.pid
    try:
        process.join(seconds)
    finally:
        # First politely, so that the race undoes its edits to the inputs.
        for how in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, how)
            process.join(10)


def run(bench: Bench, races: list[Race], results: Results, minutes: float) -> list[str]:
    """Gives the names of the races that failed or were left out."""
    started, unfinished = time.monotonic(), []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if missing := missing_packages():
        print(f"Some races will fail without these: apt-get install {' '.join(missing)}")
    bench.install()
    if any(not race.only_if_named for race in races):
        make_inputs(bench)
    for race in races:
        begun = time.monotonic()
        left = minutes * 60 - (begun - started)
        print(f"\n== {race.name}: about {race.seconds} s, from minute {(begun - started) / 60:.1f}", flush=True)
        if race.seconds > left:
            failure: str | None = "Too little time is left."
        else:
            run_alone(bench, race, results, min(left, race.seconds * _PATIENCE * max(1, bench.scale) + 60))
            result = results.load(race.name)
            failure = result.failure if result else "It did not start."
        print(f"NOT FINISHED: {failure}" if failure else f"took {time.monotonic() - begun:.0f} s", flush=True)
        if failure:
            unfinished.append(race.name)
    return unfinished


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {race.name:<22}{race.seconds:>4} s" for race in RACES)
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"races, and about how long each takes:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    option = parser.add_argument
    option("races", nargs="*", help="by default all but folder_of_a_million, which needs 30 GB")
    option("--scratch", type=Path, help="keep the inputs and the results here, to use them again")
    option("--earlier", type=Path, help="the tfp-cas program of the last release, to compare with")
    option("--minutes", type=float, default=math.inf, help="end within this time, leaving out what does not fit")
    option("--scale", type=float, default=1, help="try one round, at so many times each size, and record nothing")
    option("--only", choices=("inputs", "page"), help="make the inputs ahead, or write the page from saved results")
    arguments = parser.parse_args()
    if unknown := set(arguments.races) - {race.name for race in RACES}:
        parser.error(f"no such race: {', '.join(unknown)}")
    if arguments.only and not arguments.scratch:
        parser.error("--only needs --scratch")
    if arguments.only == "page" and arguments.scale != 1:
        parser.error("a run at another --scale is never recorded")
    return arguments


def main(arguments: argparse.Namespace, scratch: Path) -> None:
    bench = Bench(scratch, arguments.scale, arguments.earlier and arguments.earlier.absolute())
    results = Results(scratch / ("results" if bench.scale == 1 else "trial-results"))
    if arguments.only == "inputs":
        make_inputs(bench)
    elif arguments.only == "page":
        report.write_page(results)
    else:
        run_and_record(arguments, bench, results)


def run_and_record(arguments: argparse.Namespace, bench: Bench, results: Results) -> None:
    if arguments.races:
        races = [race for race in RACES if race.name in arguments.races]
    else:
        races = [race for race in RACES if not race.only_if_named]
        results.forget(race.name for race in races)
        races = [race for race in races if bench.earlier or race.name != "against_earlier"]
    unfinished = run(bench, races, results, arguments.minutes)
    if bench.scale != 1:
        print(f"\nEach size was {bench.scale:g} times the one that its row names. Nothing is recorded.")
    elif not arguments.races:
        report.write_page(results)
    if unfinished:
        sys.exit(f"Not finished: {' '.join(unfinished)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        given = parse_arguments()
        main(given, (given.scratch or Path(temporary)).absolute())
