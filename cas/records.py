"""What a store must be told about the values of its refs, to migrate or repair itself."""

from collections.abc import Sequence

from msgspec import Struct


class Derived(Struct, gc=False):
    """What a writer stored beside one value."""

    scope: str | None = None
    tags: Sequence[str] = ()
    # The addresses of the objects that the value publishes in the open.
    public: Sequence[str] = ()


class Records:
    """This one knows no kind of ref. The program that owns the store gives it a subclass."""

    def derive(self, kind: str, value: bytes, earlier: bytes | None) -> Derived | None:
        """`earlier` is the ref's value before this one. Returns None for a value that it cannot read."""
        return None
