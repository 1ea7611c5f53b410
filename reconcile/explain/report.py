"""The report that `diff` gives. Text, Markdown, HTML and JSON are all made from it."""

import re
from itertools import pairwise
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from ..checkers.conformance import FixtureResult, ImageState
from ..decide.changes import Field
from ..decide.reconciliation import Reconciliation
from ..model.findings import Finding
from ..model.rejudging import ChangedResult, RejudgeEffect
from ..model.reports import Report
from .shard_forecast import ShardForecast

Span = tuple[int, int]
Status = Literal["added", "removed", "changed"]
Carrier = Literal["Skill", "protocol", "Contract"]
_PROBLEM_FOLDER = re.compile(r"^problems/[^/]+/")


def in_any_folder(file: str) -> str:
    """The path with `*` in place of its Problem's folder."""
    return _PROBLEM_FOLDER.sub("problems/*/", file)


class Line(Struct, omit_defaults=True, gc=False):
    """A line of text at `number`, or a JSON value at `pointer`. `marks` span its changed words, in code points.

    Changed text is always whole. A `…` outside the marks may stand for unchanged text.
    """

    op: Literal["-", "+", " "]
    text: str
    number: int | None = None
    pointer: str | None = None
    marks: list[Span] = []

    @property
    def parts(self) -> list[str]:
        """Its text in pieces that are unmarked and marked by turns."""
        cuts = [0, *(place for span in self.marks for place in span), len(self.text)]
        return [self.text[start:end] for start, end in pairwise(cuts)]


class Delta(Struct, omit_defaults=True):
    """How content changed. Only the kinds `text` and `json` have lines.

    `unseen` names the changes that lines cannot show, such as line ends. `omitted_lines` counts the changed lines that
    there was no room for, and `truncated` says that there are some. A diff of one Problem leaves none out.
    """

    kind: Literal["text", "json", "binary", "large", "sealed", "unread"]
    before_bytes: int | None = None
    after_bytes: int | None = None
    lines: list[Line] = []
    unseen: list[str] = []
    truncated: bool = False
    omitted_lines: int = 0


class Cause(Struct):
    """One edit, and the `count` of Problems that it changes.

    The same edit to many Problems' own files is one cause. Its `file` then has a `*` for their folders, and its lines
    hold only the text that all of them have. The hashes, sizes and line numbers are those of the file in `example`.
    """

    id: str
    field: Field | Literal["checker"]
    file: str
    status: Status
    before: Any
    after: Any
    count: int
    revises: bool
    # The mechanisms that get a new id because of it, innermost first.
    through: list[Carrier]
    delta: Delta
    example: str | None = None
    # If this is an edit to a checker, the keys of the stages that it serves, joined by ", ". `count` is then the
    # Problems that it judges.
    stage: str | None = None
    # It is part of a new Problem, and no edit to a published one.
    creates: bool = False

    @property
    def file_pattern(self) -> str:
        return in_any_folder(self.file)

    @property
    def rank(self) -> tuple[bool, int, str, str, str]:
        """Revisions come before updates, and wider causes before narrower ones."""
        return not self.revises, -self.count, self.file, self.field, self.id


class ComparedField(Struct):
    field: Field
    revises: bool
    same: bool
    value: Any


class Explanation(Struct):
    """One Problem in full: each field that was compared, and the differences that do not count."""

    slug: str
    compared: list[ComparedField]
    ignored: list[str]


class Comparison(Struct):
    """The two revisions or two folders that were compared. A diff of a package with the store has none."""

    kind: Literal["revisions", "folders"]
    before: str
    after: str
    # Slugs that only `before` has. To omit a Problem never removes it.
    omitted: list[str] = []


class DiffReport(Report):
    """What a publication would change, and the edits that cause it.

    `hidden` counts the Problems that a filter left out of `reconciliation.problems`, and `hidden_causes` the causes.
    """

    errors: list[Finding]
    notes: list[Finding]
    plan_hash: str | None = None
    # Given to `draft --expect`, it publishes exactly what this report shows.
    diff_id: str | None = None
    causes: list[Cause] = []
    campaign_causes: list[Cause] = []
    checker_causes: list[Cause] = []
    reconciliation: Reconciliation | None = None
    conformance: list[FixtureResult] = []
    images: list[ImageState] = []
    # Only if there is something to publish.
    shards: ShardForecast | None = None
    problem: Explanation | None = None
    comparison: Comparison | None = None
    hidden: int = 0
    hidden_causes: int = 0
    # Null except with --absent, --git or two folders: the slugs that the package leaves out. They stay published.
    absent: list[str] | None = None
    # Only with --rejudge: the recorded answers whose result would change, and what that does to each Problem.
    rejudged: list[ChangedResult] | UnsetType = UNSET
    rejudge_effects: list[RejudgeEffect] | UnsetType = UNSET
