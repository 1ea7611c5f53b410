"""A record on its way to the store: its Problem, and then its action or the reason why it is rejected."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from ..decide.decision import Action, Decision
from ..model.findings import Finding
from ..model.ingest_records import Reject
from ..package.compiled import CompiledProblem, CompileResult
from ..package.documents import ProblemFile, Slug
from .position import Place
from .record_tree import in_template
from .template_files import TEMPLATE

_ERRORS_GIVEN = 3
_FIELDS = {f"/{name}" for name in ProblemFile.__struct_fields__}
# Any other conflict may arise because the record holds what some Problem seals.
_CONFLICTS_WITHOUT_SEALS = frozenset(
    (
        *("archived", "campaign_archived", "campaign_fixed", "checker_shared"),
        *("foreign_owner", "revision_review_required", "structure_fixed"),
    )
)


class Rendered(Struct, array_like=True, gc=False):
    """A record once the template has been filled in from it. The fields that it shares with Record mean the same."""

    text: bytes | None
    size: int
    path: str | None
    slug: Slug | None = None
    fault: tuple[str, str] | None = None
    # By their paths in `template/`. A record that has a fault has none.
    files: dict[str, bytes] = {}


class Record(Struct, gc=False):
    place: Place
    # The start of its text, or None if a reject must not quote it.
    text: bytes | None
    # Roughly what it takes in memory.
    size: int
    # Its file, if the source is a folder.
    path: str | None = None
    slug: str | None = None
    result: CompileResult | None = None
    # A code and a reason, once it is rejected.
    fault: tuple[str, str] | None = None
    action: Action | Literal["superseded"] | None = None
    # For a diff id: a hash of what its action was decided from.
    observed: str = ""

    @property
    def problem(self) -> CompiledProblem:
        assert self.result is not None and self.result.problem is not None
        return self.result.problem

    def reject_for(self, errors: Sequence[Finding]) -> None:
        def described(error: Finding) -> str:
            file = in_template(error.file)
            if self.text is not None:
                return f"{f'{file} {error.path}'.rstrip()}: {self._about_the_template(error.message)}"
            field = f" {error.path}" if error.path in _FIELDS else ""
            return f"{file}{field}: {error.code}. Details are withheld, as they may quote sealed data."

        self.fault = errors[0].code, " ".join(map(described, errors[:_ERRORS_GIVEN]))

    def reject_as_conflict(self, decision: Decision) -> None:
        if decision.code not in _CONFLICTS_WITHOUT_SEALS:
            self.text = None
        reason = self._about_the_template(f"{decision.reason}.")
        cure = self._about_the_template(decision.resolution or "")
        # A resolution may name the slug.
        shown = self.text is not None or self.problem.slug not in cure
        self.action, self.fault = "conflict", ("conflict", f"{reason} {cure}".rstrip() if shown else reason)

    def as_reject(self, source_names: Sequence[str]) -> Reject:
        assert self.fault is not None
        code, reason = self.fault
        reject = Reject(self.place.line, code, reason.encode(errors="backslashreplace").decode())
        if source_names[1:]:
            reject.source = source_names[self.place.source]
        if self.text is not None:
            reject.slug, reject.path = self.slug, self.path
            reject.text = None if self.path else self.text.decode(errors="backslashreplace")
        return reject

    def _about_the_template(self, message: str) -> str:
        """The Problem's folder exists only in memory, so a message names the files that the author has."""
        return message.replace(self.result.folder, TEMPLATE) if self.result else message
