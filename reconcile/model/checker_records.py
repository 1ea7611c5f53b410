"""The records of checkers' images and of their fixtures' results. They are part of the store format."""

from typing import Literal

from msgspec import Struct

from .run_result import RunResult

State = Literal["registered", "provisioning", "available", "provisioning_failed", "unbound"]
Standing = Literal["pending", "passed", "failed"]


class ImageRecord(Struct, omit_defaults=True):
    image_ref: str
    state: State
    registered_by: str
    registered_at: str
    runtime_digest: str | None = None
    state_reason: str | None = None


class ConformanceRecord(Struct, omit_defaults=True):
    """A script or an image that is queued for a server, and what the server's run of its fixtures showed."""

    contract_id: str
    stage_key: str
    image_digest: str
    # The saved upload that holds its files, until it is published.
    upload_id: str | None = None
    conformance: Standing = "pending"
    # By fixture, and with nothing that the checker wrote but its result and score.
    outcomes: dict[str, RunResult] = {}
    # The operation in which a server last ran the fixtures.
    settled_in: int = 0


class FixtureRun(Struct):
    """What one run of a checker's fixtures showed."""

    passed: bool
    # As in a ConformanceRecord. A run that failed may lack the fixtures that met a limit.
    outcomes: dict[str, RunResult]
