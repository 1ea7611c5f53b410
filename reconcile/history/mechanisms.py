"""A Skill, protocol, Contract or Implementation: its files, its fixtures' results, and the Problems that use it."""

from collections.abc import Sequence
from functools import cache
from typing import IO, Any, Literal

import msgspec
from msgspec import Struct

from ...cas.errors import TfpCasError
from ..checkers.fixture_runs import runs_that_count
from ..model.findings import quoted
from ..model.proposal_records import Yank
from ..model.records import MechanismKind, MechanismState
from ..model.reports import Report
from ..model.task import decode_task
from ..package.contract_document import ContractFile
from ..package.implementations import BUILTINS, Implementation
from ..package.media_types import media_type_of
from ..state.access import Access
from ..state.implementations import ImplementationLookup
from ..state.session import Session
from .exploring import ProblemsPage, summarised
from .paging import one_page
from .places import Place, read_place
from .search import FoundProblem
from .walking import Problem, Walk


class NamedMechanism(Struct):
    """`kind` and `title` are null for a hosted id whose content the store lacks."""

    id: str
    kind: MechanismKind | None
    title: str | None


class ListedFile(Struct):
    path: str
    media_type: str
    size_bytes: int


class FixtureOutcome(Struct):
    """`actual` is null where no run is recorded. A builtin has none, since each publication runs its fixtures."""

    key: str
    description: str
    expected: str
    expected_score: float | None
    actual: str | None
    score: float | None


class CheckedStage(Struct):
    stage_key: str
    implementation_id: str
    image_ref: str
    conformance: Literal["pending", "passed", "failed"]
    fixtures: list[FixtureOutcome]


class MechanismReport(Report):
    """A Skill has no `document`. A Contract's `stages` have the checkers that a new Problem of the caller would get."""

    id: str
    kind: MechanismKind
    title: str
    created_by: str
    document: dict[str, Any] | None
    files: list[ListedFile]
    uses: list[NamedMechanism]
    stages: list[CheckedStage]
    yank: Yank | None


def show_mechanism(session: Session, name: str) -> MechanismReport:
    state, objects = _find(session, name), session.store.objects
    stored = objects.find(list(state.files.values()))
    checkers = [name] if state.kind == "verifier_implementation" else []
    if state.kind == "verifier_contract":
        checkers = list(ImplementationLookup(session).for_new(name, session.user).stages.values())
    return MechanismReport(
        id=name,
        kind=state.kind,
        title=state.title,
        created_by=state.created_by,
        document=None if state.kind == "skill" else msgspec.json.decode(objects.read(state.content_hash)),
        files=[
            ListedFile(path, media_type_of(path), stored[address].size if address in stored else 0)
            for path, address in sorted(state.files.items())
        ],
        uses=named_mechanisms(session, state.uses),
        stages=[_checked_stage(session, each) for each in checkers],
        yank=session.tables.yanks.value(name),
    )


def open_mechanism_file(session: Session, name: str, path: str) -> IO[bytes]:
    if (address := _find(session, name).files.get(path)) is None:
        raise TfpCasError("not_found", f"{name} has no file {quoted(path)}.")
    return session.store.objects.open(address)


def users_of_mechanism(session: Session, name: str, campaign: str | None, after: str) -> ProblemsPage:
    """The Problems whose current revision pins it, directly or not, or that it judges."""
    is_checker = _find(session, name).kind == "verifier_implementation"
    access, lookup = Access(session), ImplementationLookup(session)

    @cache
    def leads_here(pinned: str) -> bool:
        state = session.tables.mechanisms.value(pinned)
        return pinned == name or (state is not None and any(map(leads_here, state.uses)))

    def uses_it(ref: Problem) -> bool:
        if is_checker:
            return name in lookup.of(ref).stages.values()
        task = decode_task(ref.value.revision.task)
        return any(leads_here(each) for each in (*task.skills, task.verifier_contract) if each)

    def pick(records: dict[Place, Problem]) -> dict[Place, tuple[Problem, FoundProblem | None]]:
        return {place: (ref, None) for place, ref in records.items() if uses_it(ref)}

    batches = Walk(session, access).problems(campaign, read_place(session, after))
    return summarised(session, access, one_page(session, batches, pick))


def named_mechanisms(session: Session, names: Sequence[str]) -> list[NamedMechanism]:
    found = {name: ref.value for name, ref in session.tables.mechanisms.get_many(names).items()}
    return [
        NamedMechanism(name, found[name].kind, found[name].title) if name in found else NamedMechanism(name, None, None)
        for name in names
    ]


def contract_terms(session: Session, name: str | None) -> ContractFile | None:
    state = session.tables.mechanisms.value(name) if name else None
    return msgspec.json.decode(session.store.objects.read(state.content_hash), type=ContractFile) if state else None


def _find(session: Session, name: str) -> MechanismState:
    if state := session.tables.mechanisms.value(name) if name.isascii() else None:
        return state
    raise TfpCasError("not_found", f"The store has no Skill, protocol, Contract or checker {quoted(name)}.")


def _checked_stage(session: Session, name: str) -> CheckedStage:
    state = _find(session, name)
    checker = msgspec.json.decode(session.store.objects.read(state.content_hash), type=Implementation)
    run = runs_that_count(session, {name: [state.created_by]}).get(name)
    terms, fixtures = contract_terms(session, checker.contract_id), []
    for each in terms.conformance_fixtures if terms else ():
        if each.stage_key == checker.stage_key:
            outcome = run.outcomes.get(each.key) if run else None
            found = (outcome.result, outcome.score) if outcome else (None, None)
            fixtures.append(
                FixtureOutcome(each.key, each.description, each.expected_result, each.expected_score, *found)
            )
    passed = checker.image_ref in BUILTINS or not fixtures or (run and run.passed)
    return CheckedStage(
        checker.stage_key, name, checker.image_ref, "passed" if passed else "failed" if run else "pending", fixtures
    )
