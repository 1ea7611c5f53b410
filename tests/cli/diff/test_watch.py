"""`diff --watch`, as a process beside real edits."""

import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from contextlib import ExitStack, contextmanager

import msgspec
import pytest

from support.packages import campaign, problem, reviewed, skill, write
from support.running import TFP_CAS
from tfp_cas.reconcile import Registry

FILES = campaign(problem("a"), problem("b"), files=reviewed())


@contextmanager
def watching(*arguments):
    """Gives a function that waits for a line which `wanted` accepts."""
    with subprocess.Popen([*TFP_CAS, "diff", "--watch", *arguments], stdout=subprocess.PIPE) as process:
        lines = queue.Queue()
        threading.Thread(target=lambda: list(map(lines.put, process.stdout)), daemon=True).start()

        def until(wanted):
            while not wanted(line := lines.get(timeout=60)):
                pass
            return line

        try:
            yield until
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0


def test_it_follows_the_folder_and_the_store(tmp_path, store):
    folder = write(tmp_path / "m", FILES)
    with ExitStack() as stack:
        until = stack.enter_context(watching("m", "--json"))

        def catches_up(**counts):
            with Registry(store if store.exists() else None) as registry:
                fresh = json.loads(msgspec.json.encode(registry.diff(folder)))
            assert counts.items() <= (fresh["reconciliation"] or {}).get("counts", {}).items()
            until(lambda line: json.loads(line) == fresh)

        def publish():
            with Registry.open(store) as registry:
                registry.draft(folder)

        catches_up(create=2)
        publish()
        catches_up(noop=2)
        write(folder, {"problems/a/statement.md": "Edited in place.\n"})
        catches_up(revise=1)
        write(folder, {"problems/b/.swap": "Saved by a rename.\n"})
        os.replace(folder / "problems/b/.swap", folder / "problems/b/statement.md")
        catches_up(revise=2)
        publish()
        catches_up(noop=2)
        write(folder / "problems/c", problem("c"))
        catches_up(create=1)
        os.rename(folder / "problems/c", folder / "problems/d")
        write(folder, {"problems/d/statement.md": "In a folder that moved.\n"})
        catches_up(create=1)
        write(folder, {"problems/d/problem.json": "{"})
        catches_up()
        shutil.rmtree(folder / "problems/d")
        catches_up(noop=2)
        write(folder, skill(body="New.\n"))
        catches_up(revise=2)

        shutil.rmtree(folder)
        until(lambda line: b"is gone" in line)
        write(folder, FILES)
        catches_up(revise=2)
        write(folder, {"problems/a/statement.md": "Edited in place.\n"})
        catches_up(noop=1)
        shutil.rmtree(store)
        catches_up(create=2)


def test_text_and_the_page_follow_a_lone_problem(registry, tmp_path):
    folder = write(tmp_path / "sum", problem())
    registry.draft(folder)
    with watching("sum", "--html", "diff.html") as until:
        until(lambda line: b"No changes." in line)
        write(folder, {"statement.md": "Something else.\n"})
        until(lambda line: b"+ Something else." in line)
        assert "Something" in (tmp_path / "diff.html").read_text()


def test_it_outlives_a_name_that_is_not_utf_8(registry, tmp_path):
    folder = write(tmp_path / "m", FILES)
    with watching("m") as until:
        until(lambda line: b"Watching" in line)
        try:
            (folder / os.fsdecode(b"caf\xe9.txt")).write_text("x")
        except OSError:
            pytest.skip("this file system takes only UTF-8 names")
        until(lambda line: b"caf" in line)
        write(folder / "problems/c", problem("c"))
        until(lambda line: b"3 create" in line)


def repoint(link, target):
    link.with_name("next").symlink_to(target)
    os.replace(link.with_name("next"), link)


def test_it_follows_the_path_when_that_leads_to_another_folder(registry, tmp_path):
    registry.draft(problem())
    for name in ("first", "second", "third"):
        write(tmp_path / name / "sum", problem(statement="Solve sum.\n" if name == "first" else f"The {name}.\n"))
    (tmp_path / "current").symlink_to("first")
    with watching("current/sum") as until:
        until(lambda line: b"No changes." in line)
        repoint(tmp_path / "current", "second")
        until(lambda line: b"+ The second." in line)
        os.rename(tmp_path / "second", tmp_path / "old")
        os.rename(tmp_path / "third", tmp_path / "second")
        until(lambda line: b"+ The third." in line)
        write(tmp_path / "second/sum", {"statement.md": "Edited.\n"})
        until(lambda line: b"+ Edited." in line)
        repoint(tmp_path / "current", "nowhere")
        until(lambda line: b"is gone" in line)
        repoint(tmp_path / "current", "first")
        until(lambda line: b"No changes." in line)


def test_it_follows_a_store_that_is_replaced_by_a_copy_with_another_history(tmp_path):
    def publish(store, statement):
        with Registry.open(tmp_path / store) as registry:
            registry.draft(problem(statement=statement))

    publish("one", "First.\n")
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    publish("one", "Solve sum.\n")
    publish("two", "Another.\n")
    (tmp_path / "current").symlink_to("one")
    write(tmp_path / "sum", problem())
    with watching("sum", "--store", "current") as until:
        until(lambda line: b"No changes." in line)
        repoint(tmp_path / "current", "two")
        until(lambda line: b"- Another." in line)
        os.rename(tmp_path / "two", tmp_path / "old")
        os.rename(tmp_path / "one", tmp_path / "two")
        until(lambda line: b"No changes." in line)


def test_it_keeps_to_the_selection(tmp_path):
    write(tmp_path / "m", FILES)
    with watching("m", "--select", "a") as until:
        assert until(lambda line: b"noop" in line).startswith(b"1 create")
