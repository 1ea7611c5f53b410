"""Arguments that several tools take."""

from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct

from ..reconcile import CursorMove

Name = Annotated[str, Meta(max_length=1000)]
Number = Annotated[int, Meta(ge=1)]
PageSize = Annotated[int, Meta(ge=1, le=1000)]
Address = Annotated[str, Meta(pattern="^sha256:[0-9a-f]{64}$", max_length=71)]
Expect = Annotated[
    Name | None, Meta(description="The diff_id of the diff that you read. Any other effect is then refused as stale.")
]
Select = Annotated[
    Annotated[list[Name], Meta(min_length=1, max_length=10_000)] | None,
    Meta(description="Globs. Only the Campaign's Problems whose slugs they match are taken."),
]
ReplaceChecker = Annotated[
    bool, Meta(description="Allow replacing the checker of other Problems with the same Contract. Ask the owner first.")
]


def revision_name(slug: str, number: int | None) -> str:
    return slug if number is None else f"{slug}@{number}"


class Cursor(Struct, forbid_unknown_fields=True):
    """Publish only if this cursor is at `expected` (null: never set), and move it to `to`, if that is given."""

    name: Name
    expected: Any
    to: Any = UNSET

    @property
    def move(self) -> CursorMove:
        return CursorMove(self.name, self.expected, self.to)
