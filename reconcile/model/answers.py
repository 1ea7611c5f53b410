"""The ways to give `submit` a file: by its path, by its bytes, or by the id that it was uploaded under."""

import os

from msgspec import Struct

ARTIFACT_MAX_BYTES = 64 << 20


class ArtifactBytes(Struct):
    """A file held in memory. The extension of `filename` gives its media type."""

    filename: str
    data: bytes


class ArtifactId(Struct):
    """A file that the caller has sent to a server."""

    id: str


ArtifactSource = str | os.PathLike[str] | ArtifactBytes | ArtifactId
