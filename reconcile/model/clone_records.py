"""What a clone remembers of its source. This record is part of the store format."""

from msgspec import Struct

# The user of a blank entry in a clone's log. A blank keeps the number of an operation that the clone was not given.
NOBODY = ""


class CloneState(Struct, frozen=True):
    """How much of a source a clone holds. The source gives it at the end of each pull, and is shown it at the next."""

    store_id: str
    user: str
    sees_whole_store: bool
    include_sealed: bool
    # The last operation that mattered to the clone, and a hash by which to know that operation again.
    operation: int
    history_hash: str
    # The earliest date on which a sealed file that the clone lacks is released.
    next_release: str | None


class Origin(Struct):
    # A server's URL or a store's name. It never holds a password.
    source: str
    state: CloneState
    # The clone's ref versions up to this one are copies. Those after it are its own, and each pull writes them again.
    last_copied_version: int
