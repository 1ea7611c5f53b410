"""Explain a replaced checker: the changed lines of its script, and its changed image, script name or limits."""

from typing import Any

import msgspec

from ..package.mechanism import Mechanism
from ..state.session import Session
from .deltas import FULL_LINES, value_changes
from .edits import EditFinder
from .report import Cause
from .sides import Content, Side


def stored_checker_causes(session: Session, before_id: str, after_id: str) -> list[Cause]:
    """The edits between two Implementations that the store has."""
    store = Side(session)
    return checker_causes(store, store, before_id, after_id, 0)


def checker_causes(before: Side, after: Side, before_id: str, after_id: str, count: int) -> list[Cause]:
    """The edits between two Implementations, with no line left out. `count` is how many Problems it would judge.

    With an empty `before_id` the stage is new, and its whole checker is shown.
    """
    finder, edits = EditFinder(before, after, FULL_LINES), []
    old, new = before.implementation(before_id) if before_id else None, after.implementation(after_id)
    (old_path, old_script), (new_path, new_script) = _script(old) if old else (None, None), _script(new)
    if (old_script and old_script.blob.address) != (new_script and new_script.blob.address):
        folder, slash, _ = new.source.rpartition("/")
        edits.append(finder.of_file(f"{folder}{slash}{new_path or old_path}", old_script, new_script))
    settings = _settings(before, old) if old else {}, _settings(after, new)
    if settings[0] != settings[1]:
        edits.append(finder.of_values(new.source, before_id or None, after_id, value_changes(*settings)))
    return [
        Cause(
            id=f"{edit.id}-{new.title}",
            field="checker",
            file=edit.file,
            status=edit.status,
            before=edit.before,
            after=edit.after,
            count=count,
            revises=False,
            through=[],
            delta=edit.delta,
            stage=new.title,
        )
        for edit in edits
    ]


def _script(implementation: Mechanism) -> tuple[str | None, Content | None]:
    return next(((path, Content(blob)) for path, blob in implementation.files.items()), (None, None))


def _settings(side: Side, implementation: Mechanism) -> dict[str, Any]:
    """What the Contract's stage says of its checker, under the names that the author writes."""
    document = msgspec.json.decode(side.read(implementation.document))
    program = document["program"]
    return {
        "implementation": f"./{program['file']}" if program else document["image_ref"],
        "limits": document["limits"],
    }
