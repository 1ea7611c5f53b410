"""The options of one ingest."""

from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import astuple

from ...cas.errors import usage_error
from ..decide.diff_id import is_diff_id
from ..explain.narrowing import View
from ..model.findings import quoted

OnRepeat = Literal["reject", "last"]


class IngestOptions(Struct, frozen=True):
    batch: int
    cursor: str | None
    restart: bool
    dry_run: bool
    on_repeat: OnRepeat
    expect: str | None
    replace_checker: bool
    view: View

    def __post_init__(self) -> None:
        if self.batch < 1:
            raise usage_error(f"A batch cannot hold {self.batch} records. Give --batch 1 or more.")
        if self.on_repeat not in get_args(OnRepeat):
            raise usage_error(f"--on-repeat takes reject or last, not {quoted(self.on_repeat)}.")
        if self.expect is not None and not is_diff_id(self.expect):
            raise usage_error(f"{quoted(self.expect)} is not a diff id. Get one from `tfp-cas ingest --dry-run`.")
        if self.expect and self.dry_run:
            raise usage_error("--dry-run gives a diff id, and --expect publishes one. Choose one.")
        if any(astuple(self.view)) and not self.dry_run:
            raise usage_error("--only, --exclude and --problem narrow what a dry run shows. Add --dry-run.")

    @property
    def reads_twice(self) -> bool:
        return self.last_wins or self.dry_run or self.expect is not None

    @property
    def last_wins(self) -> bool:
        return self.on_repeat == "last"
