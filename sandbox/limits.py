"""What a sandboxed command may use."""

from typing import Literal

from msgspec import Struct

PROCESSES_MAX = 64
# For stdout and stderr together, and for result.json.
OUTPUT_MAX_BYTES = 1 << 20
# For each folder that the command can write to.
FOLDER_MAX_BYTES = 64 << 20
# An empty file still takes room.
EMPTY_FILE_BYTES = 4096

LimitName = Literal["time", "memory", "processes", "output", "files"]


class SandboxLimits(Struct, frozen=True):
    """The limits that a caller chooses. Only a container engine can enforce `cores`."""

    memory_mb: int
    cores: float
    seconds: float
