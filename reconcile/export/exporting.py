"""`export`: write Problems out as packages. They are read twice: to choose the layout, and to write it."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ...cas.errors import TfpCasError
from ...cas.pages import in_pages
from ...cas.refs import Ref
from ...cas.staging import staged_folder
from ..history.moments import Moment
from ..model.findings import Finding
from ..model.records import ProblemState
from ..model.reports import Report
from ..model.task import Task, decode_task
from ..package.root import CAMPAIGN_FILE
from ..state.implementations import InForce
from ..state.session import Session
from .catalogue import Catalogue
from .destination import Destination, Stored
from .documents import campaign_json
from .folder_names import FolderNames
from .mechanism_files import MechanismFiles
from .packages import PackageLayout
from .selection import READ_TOGETHER, Selection
from .sharing import MechanismUse, Shared

_CAMPAIGNS, _STANDALONE, _PINNED = "campaigns", "standalone", ".pinned"


class ExportedPackage(Struct, gc=False):
    """`dir` is relative to the export's folder."""

    dir: str
    kind: Literal["campaign", "problem"]
    slug: str
    owner: str
    problems: int


class ExportReport(Report):
    """`next` is where the next batch starts, or null if there is none. The export is the store as of `operation`."""

    dir: str
    packages: list[ExportedPackage]
    problems_total: int
    files: int
    sealed_files: int
    pinned: list[str]
    notes: list[Finding]
    operation: int
    next: str | None


def export(
    session: Session,
    folder: Path,
    *,
    campaign: str | None,
    problem: str | None,
    since: int | str | None,
    limit: int | None,
    include_sealed: bool,
    at: Moment | None = None,
) -> ExportReport:
    selection = Selection(session, campaign, problem, since, limit, at)
    with staged_folder(folder, session.folder) as staging:
        destination = Destination(session, staging, include_sealed=include_sealed)
        job = _Export(session, selection, destination)
        job.survey()
        job.write_roots()
        job.write_problems()
        job.write_pinned()
        destination.flush()
    return ExportReport(
        dir=str(folder).encode(errors="backslashreplace").decode(),
        packages=job.packages,
        problems_total=job.total,
        files=destination.files,
        sealed_files=destination.sealed_files,
        pinned=sorted(job.mechanisms.pinned),
        notes=list(job.mechanisms.notes.values()),
        operation=selection.snapshot.operation,
        next=selection.next,
    )


class _Export:
    def __init__(self, session: Session, selection: Selection, destination: Destination) -> None:
        self._session, self._selection, self._destination = session, selection, destination
        self._catalogue, self._names = Catalogue(session), FolderNames()
        self._uses: dict[str, MechanismUse] = defaultdict(lambda: MechanismUse(self._catalogue))
        self._layouts: dict[str, tuple[str, PackageLayout]] = {}
        # For each Campaign, the checkers of each of its Contracts, and one Problem that they judge.
        self._checkers: dict[str, dict[str, tuple[InForce, str]]] = defaultdict(dict)
        self._standalone = self.total = 0
        self.mechanisms = MechanismFiles(self._catalogue)
        self.packages: list[ExportedPackage] = []

    def survey(self) -> None:
        for ref, task in self._problems(with_documents=False):
            self.total += 1
            if (campaign := ref.value.campaign) and self._selection.problem is None:
                self._uses[campaign].count(task)
                self._record_checkers(self._checkers[campaign], task.verifier_contract, ref)
                self._names.announce(f"{_CAMPAIGNS}/{campaign}", ref.name)
            else:
                self._standalone += 1
                self._names.announce(_STANDALONE, ref.name)
        for campaign in {*self._uses, *self._selection.changed_campaigns()}:
            self._uses.setdefault(campaign, MechanismUse(self._catalogue))
            self._names.announce(_CAMPAIGNS, campaign)

    def write_roots(self) -> None:
        for slug, use in sorted(self._uses.items()):
            state, package = self._selection.campaign_state(slug), self._package_folder(_CAMPAIGNS, slug)
            checkers = {contract: in_force for contract, (in_force, _) in self._checkers.pop(slug, {}).items()}
            layout = PackageLayout(self.mechanisms, state.owner, use.shared(), checkers)
            self._layouts[slug] = package, layout
            self._destination.add(package, "", {CAMPAIGN_FILE: campaign_json(slug, state), **layout.root()})
            self.packages.append(ExportedPackage(package[:-1] or ".", "campaign", slug, state.owner, use.problems))

    def write_problems(self) -> None:
        for done, (ref, task) in enumerate(self._problems(with_documents=True)):
            if self._session.progress:
                self._session.progress("Writing Problems", done, self.total)
            if (campaign := ref.value.campaign or "") in self._layouts:
                package, layout = self._layouts[campaign]
                folder = f"problems/{self._names.name(f'{_CAMPAIGNS}/{campaign}', ref.name)}/"
            else:
                package, folder = self._package_folder(_STANDALONE, ref.name), ""
                checkers = {contract: self._checkers_of(ref, contract)} if (contract := task.verifier_contract) else {}
                layout = PackageLayout(self.mechanisms, ref.value.owner, Shared(), checkers)
                self.packages.append(ExportedPackage(package[:-1] or ".", "problem", ref.name, ref.value.owner, 1))
            self._destination.add(package, folder, layout.problem(ref, task, names_campaign=not folder))

    def write_pinned(self) -> None:
        """Write under .pinned/ each Skill or protocol that its package can only pin, for `alias` to publish."""
        catalogue, mechanisms = self._catalogue, self.mechanisms
        for name in catalogue.held(sorted(mechanisms.pinned)):
            state, folder = catalogue[name], f"{_PINNED}/{name}"
            if state.kind == "skill":
                self._destination.add(f"{folder}/", "", {path: Stored(each) for path, each in state.files.items()})
            else:
                skills = mechanisms.skill_folders(catalogue.held(state.uses))
                self._destination.add(f"{folder}/", "", mechanisms.skills(skills) | mechanisms.protocol(name, skills))
            cure = f"Before you draft into another store, run `tfp-cas alias {name} PATH` there with this folder."
            message = f"No folder of its package can hold this mechanism, so the package pins it by its id. {cure}"
            mechanisms.notes[name] = Finding(folder, "", "pinned_mechanism", message)

    def _problems(self, *, with_documents: bool) -> Iterator[tuple[Ref[ProblemState], Task]]:
        for page in in_pages(self._selection.problems(), READ_TOGETHER):
            tasks = [decode_task(ref.value.revision.task) for ref in page]
            self._catalogue.read_ahead(tasks, with_documents=with_documents)
            yield from zip(page, tasks, strict=True)

    def _checkers_of(self, ref: Ref[ProblemState], contract: str) -> InForce:
        # To ask about a Contract that never had a checker would take several queries.
        has_checkers = self._catalogue.implementations(contract)
        return self._selection.snapshot.checkers(ref) if has_checkers else InForce(ref.value.owner, {})

    def _record_checkers(
        self, known: dict[str, tuple[InForce, str]], contract: str | None, ref: Ref[ProblemState]
    ) -> None:
        if contract:
            in_force = self._checkers_of(ref, contract)
            first, slug = known.setdefault(contract, (in_force, ref.name))
            if first.stages != in_force.stages:
                cause = f"{slug} and {ref.name} pin {contract}, but each has the checker that it was published with"
                cure = "Export each with --problem, or publish both again."
                raise TfpCasError("conflict", f"{cause}, and one package cannot hold both. {cure}")

    def _package_folder(self, parent: str, slug: str) -> str:
        """A package's path within the export, which is empty if it is the only package."""
        return f"{parent}/{self._names.name(parent, slug)}/" if len(self._uses) + self._standalone > 1 else ""
