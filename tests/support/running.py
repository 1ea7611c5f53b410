"""Run `tfp-cas` as a process, as its users do."""

import json
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from tfp_cas.reconcile import TfpCasError

TFP_CAS = [sys.executable, "-m", "tfp_cas.cli"]


@dataclass
class Result:
    code: int
    raw: bytes
    err: str

    @property
    def out(self):
        return self.raw.decode()

    @property
    def json(self):
        return json.loads(self.raw)


def run(*arguments, code=0, **options):
    """Checks the exit code, unless `code` is None, and that no traceback was printed."""
    done = subprocess.run([*TFP_CAS, *map(str, arguments)], capture_output=True, timeout=300, **options)
    result = Result(done.returncode, done.stdout, done.stderr.decode())
    assert "Traceback" not in result.err, result.err
    assert code is None or result.code == code, (result.code, result.raw[:2000], result.err)
    return result


@contextmanager
def refused(code):
    """Gives pytest's exception info, whose `value` is the TfpCasError."""
    with pytest.raises(TfpCasError) as caught:
        yield caught
    assert caught.value.code == code, caught.value
