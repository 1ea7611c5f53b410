"""A scratch folder with tfp-cas and its peers installed, and a way to time whole processes in it."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
PROGRAMS = REPOSITORY / "benchmarks" / "programs"
_PEERS = ("disk-objectstore==1.5.0",)
# Each program, and its Debian package.
_SYSTEM_PEERS = {"git": "git", "restic": "restic", "rg": "ripgrep"}
# A race of more rounds than this is short enough to spare one more, which warms the caches.
_MOST_ROUNDS_UNWARMED = 3


@dataclass
class Timing:
    seconds: float
    # Of the largest single process.
    megabytes: float
    output: bytes = b""


@dataclass
class Figure:
    """One line of the table. With a `bound`, `value` has a target."""

    work: str
    measured: str
    value: float
    unit: str
    bound: float | None = None
    at_least: bool = False

    @property
    def met(self) -> bool | None:
        if self.bound is None:
            return None
        return self.value >= self.bound if self.at_least else self.value <= self.bound


def duration(seconds: float) -> str:
    if seconds < 0.00995:
        return f"{seconds * 1000:.1f} ms"
    return f"{seconds * 1000:.0f} ms" if seconds < 0.995 else f"{seconds:.3g} s"


def faster(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Figure:
    return Figure(work, f"{duration(ours)}; {peer} {duration(theirs)}", theirs / ours, "x as fast", target, True)


def within(work: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Figure:
    return Figure(work, f"{duration(ours)}; {peer} {duration(theirs)}", ours / theirs, "x the time", target)


def memory(work: str, megabytes: float, target: float) -> Figure:
    return Figure(work, "peak RSS", megabytes, " MB", target)


def missing_packages() -> list[str]:
    """The Debian packages that some races need, and that this machine lacks."""
    missing = [package for program, package in _SYSTEM_PEERS.items() if not shutil.which(program)]
    has_postgres = shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return missing if has_postgres else [*missing, "postgresql"]


class Bench:
    def __init__(self, scratch: Path, scale: float, earlier: Path | None) -> None:
        """`scale` multiplies the size of every input. `earlier` is the tfp-cas program of an earlier release."""
        self.scale, self.earlier, self.rounds = scale, earlier, 1
        # The inputs are kept from run to run. The programs and their stores are made anew in `folder`.
        self.inputs = scratch
        self.folder = folder = scratch / "work"
        self.python, self.tfp_cas = folder / "env/bin/python", folder / "env/bin/tfp-cas"
        hidden = ("TFP_CAS_", "PYTHON", "GIT_")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
        self.environment |= {"RESTIC_PASSWORD": "benchmark", "RESTIC_CACHE_DIR": str(folder / "restic-cache")}
        self.environment["XDG_CACHE_HOME"] = str(folder / "cache")

    def scaled(self, count: int) -> int:
        return max(2, round(count * self.scale))

    def install(self) -> None:
        """As users get it: from a wheel, with the locked libraries and cached bytecode."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        source, uv = self.fresh("source"), [sys.executable, "-m", "uv", "--quiet"]
        shutil.copytree(REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
        self.run(*uv, "venv", "--clear", "--python", sys.executable, "env")
        install = [*uv, "pip", "install", "--compile-bytecode", "--python", self.python, "--no-verify-hashes"]
        self.run(*install, "--constraints", source / "requirements.lock", f"{source}[parquet,postgres]", *_PEERS)

    def fresh(self, name: str) -> Path:
        """A path with nothing at it."""
        shutil.rmtree(self.folder / name, ignore_errors=True)
        return self.folder / name

    def run(self, *command: object, cwd: Path | None = None, keep_output: bool = True) -> Timing:
        """A child's peak memory counts this process's too, so a long output must not be kept."""
        started = time.perf_counter()
        with self.start(*command, cwd=cwd) as process:
            assert process.stdout
            output = b""
            while chunk := process.stdout.read(1 << 20):
                output = output + chunk if keep_output else chunk
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors = (self.folder / "stderr").read_text()
            raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{output[-2000:]!r}\n{errors[-2000:]}")
        return Timing(seconds, usage.ru_maxrss * 1024 / 1e6, output)

    def start(self, *command: object, cwd: Path | None = None) -> subprocess.Popen[bytes]:
        with (self.folder / "stderr").open("wb") as errors:
            return subprocess.Popen(
                list(map(str, command)),
                cwd=cwd or self.folder,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=errors,
            )

    @contextmanager
    def running(self, *command: object) -> Iterator[subprocess.Popen[bytes]]:
        with self.start(*command) as process:
            try:
                yield process
            finally:
                process.terminate()

    def in_turns(self, *contenders: Callable[[], Timing]) -> list[Timing]:
        """Each one's median time and peak memory."""
        warming = self.rounds > _MOST_ROUNDS_UNWARMED
        timings = [[each() for each in contenders] for _ in range(warming + self.rounds)][warming:]
        return [
            Timing(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[-1].output)
            for runs in zip(*timings, strict=True)
        ]

    def settled(self, name: str) -> Path:
        """`fresh`, with the disk idle, so that no contender pays for the one before it."""
        path = self.fresh(name)
        os.sync()
        return path

    def draft(self, package: Path, store: str = "store") -> Timing:
        return self.run(self.tfp_cas, "draft", package, "--store", self.settled(store))

    def disk_objectstore(self, package: Path) -> Timing:
        return self.run(self.python, PROGRAMS / "pack_files.py", package, self.settled("packs"))

    def git(self, package: Path, *arguments: object) -> Timing:
        identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.org", "-c", "gc.auto=0")
        return self.run("git", *identity, "--git-dir", self.folder / "git", "--work-tree", ".", *arguments, cwd=package)

    def git_commit(self, package: Path, *options: str) -> Timing:
        self.settled("git")
        self.git(package, "init", "-q")
        added, committed = self.git(package, *options, "add", "-A"), self.git(package, "commit", "-qm", "All")
        return Timing(added.seconds + committed.seconds, max(added.megabytes, committed.megabytes))

    def restic(self, package: Path) -> Timing:
        self.run("restic", "-r", self.settled("restic"), "init")
        return self.run("restic", "-r", "restic", "backup", "--quiet", package)
