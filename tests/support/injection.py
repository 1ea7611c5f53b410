"""Run a command under strace, which sees SQLite's own system calls and can make any one of them fail."""

import concurrent.futures
import ctypes
import os
import random
import re
import subprocess
import sys
import traceback
from collections import Counter
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple

from support.machine import program
from tfp_cas.cli import main

# A commit is the removal of SQLite's journal.
CALLS = "/^(write|pwrite64|ftruncate|fsync|fdatasync|rename(at2?)?|unlink(at)?|mkdir(at)?|rmdir)$"
TRACING = ["-f", "-y", "-s", "0", "--status=successful,failed", "--quiet=exit", "--signal=none", f"--trace={CALLS}"]
# The call fails once, it and all later ones of its kind fail, or the process dies as it makes it.
MANNERS = ("once", "from then on", "kill")

_PR_SET_PTRACER, _ANY_PROCESS = 0x59616D61, -1
_TRACEBACK = 99


class Fault(NamedTuple):
    call: str
    number: int
    manner: str

    def option(self):
        error = "ENOSPC" if self.call.startswith(("write", "pwrite", "mkdir")) else "EIO"
        when = {"once": "", "from then on": "+", "kill": ":signal=KILL"}[self.manner]
        return f"--inject={self.call}:error={error}:when={self.number}{when}"


@dataclass
class Traced:
    code: int
    output: str
    trace: str

    def faults(self):
        """Every fault that could be injected into such a run."""
        counts = sorted(Counter(re.findall(r"^\d+ +(\w+)\(", self.trace, re.MULTILINE)).items())
        return [Fault(call, n, manner) for call, count in counts for n in range(1, count + 1) for manner in MANNERS]


def seeded_share(faults, of_each_kind):
    generator, kinds = random.Random(0), {}
    for fault in faults:
        kinds.setdefault((fault.call, fault.manner), []).append(fault)
    return [each for kind in kinds.values() for each in generator.sample(kind, min(len(kind), of_each_kind))]


def traced(arguments, scratch, fault=None):
    """The command runs in a fork of this process, which saves starting Python for each of thousands of faults."""
    strace, output, trace = program("strace"), scratch / "output", scratch / "trace"
    (wait_to_start, start), (wait_until_ready, ready) = os.pipe(), os.pipe()
    if (pid := os.fork()) == 0:
        os.close(start)
        _run_child(arguments, output, ready, wait_to_start)
    os.close(ready)
    os.read(wait_until_ready, 1)
    command = [strace, *TRACING, *([fault.option()] if fault else []), "-o", trace, "-p", str(pid)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tracer:
        greeting = tracer.stderr.readline()
        for descriptor in (start, wait_to_start, wait_until_ready):
            os.close(descriptor)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        tracer.communicate()
    assert "attached" in greeting, greeting
    return Traced(code, output.read_text(), trace.read_text())


class _OneThread(AbstractContextManager):
    """strace counts each thread's calls apart, so only on one thread is there an Nth call."""

    map = staticmethod(map)

    def __init__(self, *_):
        pass

    def shutdown(self, *_, **__):
        pass

    __exit__ = shutdown


def _run_child(arguments, output, ready, wait_to_start):
    code = _TRACEBACK
    try:
        concurrent.futures.ThreadPoolExecutor = _OneThread
        sys.dont_write_bytecode = True
        sys.stdout, sys.stderr = output.open("w"), open(os.devnull, "w")  # noqa: SIM115
        # Yama would otherwise let only an ancestor trace this process.
        ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_long(_ANY_PROCESS), 0, 0, 0)
        os.close(ready)
        os.read(wait_to_start, 1)
        code = main.run([str(each) for each in arguments])
    except BaseException:
        output.write_text(traceback.format_exc())
    finally:
        os._exit(code)
