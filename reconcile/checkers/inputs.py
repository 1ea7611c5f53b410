"""What one run of a checker sees, and the private copies that it reads."""

import os
from pathlib import Path
from typing import IO

from msgspec import Struct

from ...cas.blob import PREFIX, Blob, hash_stream
from ...cas.large_objects import Opener, changed_while_read
from ..package.contract_document import Fixture
from .checker import Checker

_SENT_MAX_BYTES = 32 << 10


class Input(Struct):
    filename: str
    blob: Blob
    open: Opener

    @property
    def is_at_hand(self) -> bool:
        """Whether a builtin can be sent the bytes, which takes less time than making a copy for it."""
        return self.blob.data is not None and self.blob.size <= _SENT_MAX_BYTES


class Run(Struct):
    checker: Checker
    # By slot, and by role.
    reference: dict[str, Input]
    artifacts: dict[str, Input]
    summary: str | None = None

    @property
    def inputs(self) -> list[Input]:
        checker = self.checker
        script = [Input("checker.py", checker.script, checker.read)] if checker.script else []
        return [*self.reference.values(), *self.artifacts.values(), *script]


def fixture_run(checker: Checker, fixture: Fixture) -> Run:
    def named(filename: str) -> Input:
        return Input(filename.rpartition("/")[2], checker.fixture_files[filename], checker.read)

    given = fixture.inputs
    reference = {key: named(file.filename) for key, file in given.reference.items()}
    return Run(checker, reference, {file.role: named(file.filename) for file in given.artifacts}, given.summary_text)


class Copies:
    """Inputs by address, each checked as it is copied, so that a result is never put down to other bytes."""

    def __init__(self, private_folder: Path) -> None:
        self._prefix = os.path.join(private_folder, "")
        self._copied: set[str] = set()

    def path(self, blob: Blob) -> str:
        return self._prefix + blob.address.removeprefix(PREFIX)

    def add(self, run: Run) -> None:
        for each in run.inputs:
            if each.blob.address not in self._copied and not (each.is_at_hand and run.checker.is_builtin):
                with each.open(each.blob) as source:
                    self._copy(each.blob, source)

    def lay_out(self, run: Run, folder: Path) -> None:
        """Make the folder that the checker sees as /input."""
        folder.mkdir()
        (folder / "summary.txt").write_bytes((run.summary or "").encode(errors="replace"))
        for kind, inputs in (("reference", run.reference), ("artifacts", run.artifacts)):
            (folder / kind).mkdir()
            for name, each in inputs.items():
                (folder / kind / name).mkdir()
                os.link(self.path(each.blob), folder / kind / name / each.filename)
        # The sandbox's user may be anyone. The folder above keeps the machine's other users out.
        script = [Path(self.path(run.checker.script))] if run.checker.script else []
        for path in (folder, *folder.rglob("*"), *script):
            path.chmod(0o755 if path.is_dir() else 0o644)

    def _copy(self, blob: Blob, source: IO[bytes]) -> None:
        with open(self.path(blob), "xb") as copy:
            if hash_stream(source, copy).address != blob.address:
                raise changed_while_read(blob)
        self._copied.add(blob.address)
