import json
import os
import socket
from pathlib import Path

import pytest

from support.checking import JSON_SCHEMA, scripted, with_fixtures
from support.packages import campaign, write
from support.running import refused
from tfp_cas.sandbox import system_calls

pytestmark = pytest.mark.usefixtures("sandbox")


def result_of(registry, body, **options):
    """A fixture that passes shows no evidence, so this one expects what no script here finds."""
    [result] = registry.test(scripted(body, [("the data", "the answer", "refuted")], **options)).conformance
    return result


def test_a_script_reads_its_inputs_and_has_the_standard_library(storeless):
    body = """
        import csv, decimal, hashlib, multiprocessing, sqlite3, subprocess, tempfile, zlib
        files = {str(each.parent): each.read_text() for each in pathlib.Path("/input").rglob("*.txt")}
        with multiprocessing.get_context("fork").Pool(2) as pool:
            finish(files=files, sizes=pool.map(len, ["a", "bb"]))
        os.replace("/output/result.json", "/output/partial")
        os.replace("/output/partial", "/output/result.json")
        exit(0)
    """
    files = {"/input": "", "/input/reference/data": "the data", "/input/artifacts/answer": "the answer"}
    assert result_of(storeless, body).evidence == {"files": files, "sizes": [1, 2]}


def test_a_script_knows_time_zones(storeless):
    body = """
        import datetime, zoneinfo
        finish(noon=datetime.datetime(2030, 7, 1, 12, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")).isoformat())
    """
    assert result_of(storeless, body).evidence == {"noon": "2030-07-01T12:00:00+02:00"}


def test_a_script_sees_nothing_of_the_machine(registry, store, tmp_path, monkeypatch):
    monkeypatch.setenv("MADE_UP_SETTING", "private")
    own_file = write(tmp_path, {"mine.txt": "private"}) / "mine.txt"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        body = f"""
            import socket
            def works(action):
                try:
                    action()
                except OSError:
                    return False
                return True
            answer = next(pathlib.Path("/input/artifacts/answer").iterdir())
            finish(
                seen=[each for each in {[str(own_file), str(store)]} if os.path.exists(each)],
                setting=os.environ.get("MADE_UP_SETTING"),
                home=os.listdir(pathlib.Path.home()),
                connects=works(lambda: socket.create_connection({listener.getsockname()}, 5)),
                writes=[
                    each for each in (str(answer), "/input/new", "/new", "/dev/new", "/checker/checker.py", "/tmp/new")
                    if works(lambda: open(each, "w"))
                ],
            )
        """
        evidence = result_of(registry, body).evidence
    assert evidence == {"seen": [], "setting": None, "home": [], "connects": False, "writes": ["/tmp/new"]}


HOLD = "import time; time.sleep(30)"


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        ("kept = b'x' * (200 << 20)\n" + HOLD, "100 MB of memory"),
        ("kept = bytearray(8 << 30)", "100 MB of memory"),
        ("os.fork(); os.fork(); kept = b'x' * (40 << 20)\n" + HOLD, "100 MB of memory"),
        (
            "import ctypes, threading, time\n"
            "def hold(): time.sleep(0.1); kept = b'x' * (200 << 20); time.sleep(30)\n"
            "threading.Thread(target=hold).start(); ctypes.CDLL(None).pthread_exit(None)",
            "100 MB of memory",
        ),
        (
            "import socket\nos.fork(); os.fork(); kept = [socket.socketpair() for _ in range(40)]\n" + HOLD,
            "100 MB of memory",
        ),
        ("for n in range(17000): open(f'/tmp/{n}', 'w').close()", "64 MiB of files"),
        ("while True: print('x' * 1000)", "1 MiB of output"),
        ("finish(text='x' * (2 << 20))", "1 MiB of output"),
        ("open('/output/flood', 'w').writelines('x' * 4096 for _ in range(99999))", "64 MiB of files"),
        ("for n in range(99): pathlib.Path(f'/tmp/{n}').write_bytes(bytes(1 << 20))", "64 MiB of files"),
        (
            "import threading, time\nfor _ in range(80): threading.Thread(target=time.sleep, args=[30]).start()",
            "64 processes and threads",
        ),
    ],
)
def test_a_limit_is_inconclusive(storeless, body, limit):
    result = result_of(storeless, body, limits={"memory_mb": 100})
    assert (result.actual, result.reason) == ("inconclusive", f"The checker reached its limit of {limit}.")


def test_too_many_processes_are_inconclusive(storeless):
    result = result_of(
        storeless, "for _ in range(80):\n    if not os.fork(): break\n" + HOLD, limits={"memory_mb": 4096}
    )
    assert (result.actual, result.reason) == (
        "inconclusive",
        "The checker reached its limit of 64 processes and threads.",
    )


def test_the_kernel_refuses_processes_between_two_measurements(storeless, monkeypatch):
    monkeypatch.setattr("tfp_cas.sandbox.bubblewrap.passed_by_processes", lambda *_: None)
    body = """
        import _thread, time
        _thread.stack_size(1 << 18)
        started = 0
        try:
            while started < 150:
                _thread.start_new_thread(time.sleep, (30,))
                started += 1
        except RuntimeError:
            pass
        finish(started=started)
        os._exit(0)
    """
    assert 64 < result_of(storeless, body).evidence["started"] < 128


def test_memory_that_could_not_be_measured_is_refused(storeless):
    body = """
        import ctypes, fcntl, mmap, socket
        def call(name, *arguments):
            if getattr(ctypes.CDLL(None), name)(*arguments) < 0:
                raise OSError
        def larger_socket():
            one, _ = socket.socketpair()
            size = one.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF)
            one.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2 * size)
            if one.getsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF) == size:
                raise OSError
        pathlib.Path("/dev/shm/file").write_bytes(bytes(4096))
        ways = {
            "memfd": lambda: os.memfd_create("small"),
            "shared": lambda: mmap.mmap(-1, 4096),
            "zero": lambda: mmap.mmap(os.open("/dev/zero", os.O_RDWR), 4096),
            "System V": lambda: call("shmget", 0, 4096, 0o600),
            "queue": lambda: call("msgget", 0, 0o600),
            "larger pipe": lambda: fcntl.fcntl(os.pipe()[1], fcntl.F_SETPIPE_SZ, 1 << 17),
            "larger socket": larger_socket,
            "lock": lambda: fcntl.fcntl(os.open("/dev/shm/file", os.O_RDWR), fcntl.F_OFD_SETLK, bytes(32)),
            "TCP": socket.socket,
            "private": lambda: mmap.mmap(-1, 4096, mmap.MAP_PRIVATE),
            "file": lambda: mmap.mmap(os.open("/dev/shm/file", os.O_RDWR), 4096),
        }
        allowed = []
        for name, way in ways.items():
            try:
                way()
                allowed.append(name)
            except OSError:
                pass
        finish(allowed=allowed)
    """
    assert result_of(storeless, body).evidence == {"allowed": ["private", "file"]}


def test_ordinary_ways_to_share_work_still_run(storeless):
    body = """
        import asyncio, multiprocessing, shutil, subprocess
        from multiprocessing.shared_memory import SharedMemory
        counter, block = multiprocessing.Value("i", 3), SharedMemory(create=True, size=10)
        block.unlink()
        shutil.copy("/input/summary.txt", shutil.copy("/checker/checker.py", "/tmp/copy"))
        child = subprocess.check_output([sys.executable, "-S", "-c", "print(4)"], text=True)
        waited = asyncio.run(asyncio.sleep(0, 5))
        finish(found=[counter.value, int(child), waited, *open("/dev/zero", "rb").read(1)])
    """
    mask = os.umask(0o077)
    try:
        assert result_of(storeless, body).evidence == {"found": [3, 4, 5, 0]}
    finally:
        os.umask(mask)


def test_a_loop_is_inconclusive_even_after_a_result_and_leaves_no_process(storeless):
    marker = f"left-behind-{os.urandom(4).hex()}"
    body = f"""
        import subprocess
        subprocess.Popen([sys.executable, "-S", "-c", {HOLD!r}, {marker!r}], start_new_session=True)
        finish()
        while True: pass
    """
    result = result_of(storeless, body, limits={"timeout_seconds": 1})
    assert (result.actual, result.reason) == ("inconclusive", "The checker reached its limit of 1 s.")
    assert [each for each in Path("/proc").glob("[0-9]*/cmdline") if marker.encode() in _read(each)] == []


def _read(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


@pytest.mark.parametrize(
    ("body", "reason", "detail"),
    [
        ("finish(); 1 / 0", "crashed", "ZeroDivisionError"),
        ("import msgspec", "crashed", "No module named 'msgspec'"),
        ("os.abort()", "crashed", "status 134"),
        ("print('forgot')", "wrote no", "forgot"),
        ("os.mkfifo('/output/result.json')", "wrote no", ""),
        ("os.mkdir('/output/result.json')", "wrote no", ""),
        ("open('/output/result.json', 'w').write('{')", "not a valid result", "line 1"),
        ("finish('passed')", "not a valid result", "'passed'"),
        ("finish(score=float('nan'))", "not a valid result", "NaN"),
        ("finish(score=10**400)", "not a valid result", "score"),
        ("finish(score=True)", "not a valid result", "score"),
    ],
)
def test_a_crash_or_no_valid_result_is_an_error(storeless, body, reason, detail):
    result = result_of(storeless, body)
    assert result.actual == "error"
    assert reason in result.reason
    assert detail in (result.detail or "")


def test_a_result_that_is_a_link_is_not_followed(storeless, tmp_path):
    (tmp_path / "outside.json").write_text(json.dumps({"result": "verified"}))
    assert result_of(storeless, f"os.symlink('{tmp_path}/outside.json', '/output/result.json')").actual == "error"


def test_evidence_is_held_to_its_schema(storeless):
    schema = {"properties": {"name": {"pattern": r"^\p{Lu}"}}}
    assert result_of(storeless, "finish(name='Ada')", evidence_schema=schema).actual == "verified"
    result = result_of(storeless, "finish(name='ada')", evidence_schema=schema)
    assert (result.actual, result.detail) == ("error", r"/name: 'ada' does not match '^\\p{Lu}'")


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("finish()", "error"),
        ("""open('/output/result.json', 'w').write('{"result": "verified", "score": 1e999}')""", "error"),
        ("finish(score=0)", "verified"),
        ("finish('refuted')", "refuted"),
    ],
)
def test_a_score_stage_verifies_only_with_a_finite_score(storeless, body, result):
    assert result_of(storeless, body, result_kind="score", score={}).actual == result


def test_scores_are_compared(storeless):
    cases = [("data", "answer", "verified", score) for score in (0.3, 0.31, None)]
    report = storeless.test(scripted("finish(score=0.1 + 0.2)", cases, result_kind="score", score={}))
    assert [each.passed for each in report.conformance] == [True, False, True]
    assert (report.error.code, report.error.message) == ("check_failed", "1 of 3 fixtures failed.")


def test_with_no_sandbox_nothing_runs(storeless, sandbox, tmp_path):
    (sandbox / "bwrap").unlink()
    builtin = with_fixtures(JSON_SCHEMA, [({}, "1", "verified")], slug="other")
    with refused("io_error") as caught:
        storeless.test(campaign(builtin, scripted(f"open('{tmp_path}/ran', 'w')")))
    assert "apt-get install bubblewrap" in caught.value.message
    assert not (tmp_path / "ran").exists()
    assert storeless.test(builtin).ok


def test_nothing_runs_if_a_system_call_cannot_be_filtered(storeless, monkeypatch):
    monkeypatch.setattr(system_calls, "_ABSENT", ("unknown_to_libseccomp",))
    system_calls.system_call_filter.cache_clear()
    with refused("io_error") as caught:
        storeless.test(scripted("finish()"))
    assert "apt-get install libseccomp2" in caught.value.message


def test_a_sandbox_that_cannot_start_is_the_machine_s_fault_and_not_the_checker_s(storeless, sandbox):
    (sandbox / "bwrap").unlink()
    (sandbox / "bwrap").symlink_to("/bin/cat")
    with refused("io_error") as caught:
        storeless.test(scripted("finish()"))
    assert "could not make a sandbox" in caught.value.message and "--unshare-all" in caught.value.message
