"""What each race measured, saved as one JSON file for each race."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from bench import Figure


@dataclass
class Result:
    machine: str
    rounds: int
    rows: list[Figure | list[str]] = field(default_factory=list)
    failure: str | None = None


class Results:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def save(self, race: str, result: Result) -> None:
        partial = self._folder / "partial"
        partial.write_bytes(msgspec.json.encode(result))
        partial.replace(self._file(race))

    def load(self, race: str) -> Result | None:
        file = self._file(race)
        return msgspec.json.decode(file.read_bytes(), type=Result) if file.exists() else None

    def forget(self, races: Iterable[str]) -> None:
        for race in races:
            self._file(race).unlink(missing_ok=True)

    def _file(self, race: str) -> Path:
        return self._folder / f"{race}.json"
