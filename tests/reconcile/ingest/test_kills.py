"""Kill a generator and an ingest at seeded moments. Each time, the Problems are exactly those up to the cursor."""

import random
import signal
import subprocess
import sys
import time
from base64 import urlsafe_b64decode

import pytest

from support.corpus import corpus, lines, published, record, rejects_in, saved_as, template
from support.machine import REPOSITORY
from support.running import TFP_CAS, run
from tfp_cas.reconcile import Registry

GENERATOR = [sys.executable, REPOSITORY / "examples/paged_generator.py"]
KILLS = 4


def wait_for(process, is_reached):
    while not is_reached():
        assert process.poll() is None or is_reached(), "it ended early"
        time.sleep(0.002)


def killed_runs(command, position, total, chance):
    """Kills each run a random instant after it passes a random point, and gives the position that it left."""
    cut_short = 0
    for point in sorted(chance.sample(range(total * 2 // 3), KILLS)):
        goal = min(max(point, position() + 1), total)
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
            wait_for(process, lambda goal=goal: position() >= goal)
            time.sleep(chance.random() * 0.02)
            process.kill()
        cut_short += position() < total
        yield position()
    assert cut_short


@pytest.mark.parametrize("page_size", [1, 70])
def test_a_killed_generator(registry, store, page_size):
    def position():
        token = registry.cursor("factoring")
        return int(urlsafe_b64decode(token).removeprefix(b"after:")) if token else 0

    total = 150 if page_size == 1 else 3000
    command = [*GENERATOR, store, "--total", str(total), "--page-size", str(page_size)]
    for reached in killed_runs(command, position, total, random.Random(page_size)):
        assert published(registry).keys() == {f"factor-{n}" for n in range(1, reached + 1)}
    subprocess.run(command, check=True)
    subprocess.run([*GENERATOR, "unbroken", "--total", str(total), "--page-size", "1000"], check=True)
    with Registry.open("unbroken") as unbroken:
        assert (published(registry), position()) == (published(unbroken), total)


def test_two_generators_share_the_work(registry, store):
    workers = [subprocess.Popen([*GENERATOR, store, "--page-size", "5"], stdout=subprocess.PIPE) for _ in range(2)]
    assert sum(int(each.communicate()[0].split()[1]) for each in workers) == len(published(registry)) == 250
    assert len(registry.log().operations) == 50


@pytest.mark.parametrize(("batch", "on_repeat"), [(1, "reject"), (13, "last"), (90, "reject")])
def test_a_killed_ingest(registry, store, batch, on_repeat):
    def position():
        return (registry.cursor("c") or {"place": {"records": 0}})["place"]["records"]

    chance, total = random.Random(batch), 150 + 30 * batch
    records = [
        chance.choices([record(n), b"broken", record(chance.randrange(n + 1), f"Again {n}.")], [8, 1, 1])[0]
        for n in range(total)
    ]
    file, folder = corpus(*records), template()
    with Registry.open("unbroken") as unbroken:
        unbroken.ingest(file, folder, cursor="c", on_repeat=on_repeat)
        expected, rejects, end = published(unbroken), rejects_in("unbroken"), unbroken.cursor("c")
    numbered = [(each["id"], line) for line, each in enumerate(records, 1) if each != b"broken"]
    line_of = dict(numbered if on_repeat == "last" else reversed(numbered))

    arguments = ["ingest", file, "--campaign", folder, "--cursor", "c", "--batch", batch, "--on-repeat", on_repeat]
    for reached in killed_runs([*TFP_CAS, *arguments], position, total, chance):
        assert published(registry) == {slug: each for slug, each in expected.items() if line_of[slug] <= reached}
        assert registry.cursor("c")["rejected"] == sum(each["line"] <= reached for each in rejects)
    was_told = registry.cursor("c")["reported"]
    assert run(*arguments, "--json", code=0 if was_told else 1).json["rejected"] == len(rejects) - was_told
    assert (published(registry), rejects_in(store), registry.cursor("c")) == (expected, rejects, end)
    assert registry.fsck().ok


def test_a_killed_ingest_of_several_formats_under_a_diff_id(registry):
    def position():
        return (registry.cursor("c") or {"place": {"records": 0}})["place"]["records"]

    kinds, folder = ("csv", "parquet", "folder", "json.gz", "jsonl"), template()
    files = [saved_as(kind, [record(n * 150 + k) for k in range(150)]) for n, kind in enumerate(kinds)]
    diff_id = registry.ingest(files, folder, cursor="c", dry_run=True, restart=True).diff_id
    arguments = [
        "ingest",
        *files,
        "--campaign",
        folder,
        "--cursor",
        "c",
        "--batch",
        7,
        "--restart",
        "--expect",
        diff_id,
    ]
    for reached in killed_runs([*TFP_CAS, *arguments], position, 750, random.Random(1)):
        assert published(registry).keys() == {f"p{n}" for n in range(reached)}
    run(*arguments)
    assert (
        sum(each.details["counts"]["create"] for each in registry.log().operations) == len(published(registry)) == 750
    )


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_stops_cleanly(registry):
    arguments = ["ingest", "-", "--campaign", str(template()), "--cursor", "c", "--batch", "2"]
    with subprocess.Popen(
        [*TFP_CAS, *arguments],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(lines(record(1), b"broken", record(3)))
        process.stdin.flush()
        wait_for(process, lambda: registry.cursor("c"))
        process.send_signal(signal.SIGINT)
        told = process.stderr.read().decode()
    assert (process.returncode, list(published(registry))) == (130, ["p1"])
    assert "the same command goes on" in told and "Traceback" not in told
    report = run(*arguments, "--json", input=lines(record(1), b"broken", record(3)), code=1).json
    assert (report["counts"]["create"], [each["line"] for each in report["first_rejects"]]) == (1, [2])
