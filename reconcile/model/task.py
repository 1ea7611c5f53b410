"""What a revision pins, and so what its fingerprint covers.

These records are part of the store format: a change to their encoding would turn noops into revisions.
"""

from typing import Annotated, Literal

import msgspec
from blake3 import blake3
from msgspec import Meta, Struct

from .canonical import embedded

Structure = Literal["SOLVE", "BENCHMARK", "DISCOVERY"]
Time = Annotated[str, Meta(description="An RFC 3339 time with a zone, such as 2030-06-01T00:00:00Z.")]


class Benchmark(Struct, forbid_unknown_fields=True):
    """What a score means. A BENCHMARK has one; other structures do not."""

    metric_name: Annotated[str, Meta(min_length=1, max_length=100)]
    direction: Literal["maximize", "minimize"]
    unit: str | None = None
    baseline: float | None = None


class ScoreRelease(Struct, forbid_unknown_fields=True):
    mode: Literal["immediate", "final_only"]
    release_at: Time | None = None


class SubmissionLimit(Struct, forbid_unknown_fields=True):
    max_submissions: Annotated[int, Meta(ge=1, le=1000)]
    window_hours: Annotated[int, Meta(ge=1, le=8760)]


class Sealing(Struct, forbid_unknown_fields=True):
    """The policy for sealed reference files. It cannot be changed once it is published."""

    sealed_until: Time
    score_release: ScoreRelease
    submission_limit: SubmissionLimit
    submission_closes_at: Time | None = None
    entries: Literal["collaborative", "independent"] = "collaborative"


class Binding(Struct, omit_defaults=True, kw_only=True, gc=False):
    """A slot's content: stored bytes, or with `url` a link."""

    content_hash: str
    filename: str | None = None
    key: str
    media_type: str
    size_bytes: int
    url: str | None = None


class Task(Struct, gc=False):
    benchmark: Benchmark | None
    bindings: list[Binding]
    sealing: Sealing | None
    skills: list[str]
    statement: str
    verifier_contract: str | None


_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(Task).decode


def encode_task(task: Task) -> bytes:
    if task.benchmark or task.sealing:
        task = msgspec.structs.replace(task, benchmark=embedded(task.benchmark), sealing=embedded(task.sealing))
    return _encode(task)


def decode_task(encoded: bytes | msgspec.Raw) -> Task:
    return _decode(encoded)


def fingerprint_of(encoded_task: bytes) -> str:
    return blake3(encoded_task).hexdigest()
