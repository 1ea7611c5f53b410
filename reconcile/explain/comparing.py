"""Compare two revisions, or two packages, in the same terms as a package and the store."""

import os
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence

from msgspec import Raw
from msgspec.structs import replace

from ...cas.errors import TfpCasError
from ...cas.refs import Ref
from ..decide.checker_plan import authored_stages, stage_changes
from ..decide.decision import Action, decide, decide_campaign
from ..decide.pins import Pins
from ..decide.reconciliation import CampaignEntry, CheckerChange, ProblemEntry, campaign_entry, reconciliation_of
from ..decide.step import Step
from ..model.records import CampaignState, ProblemState, Revision
from ..package.compile import Package, compile_package
from ..package.compiled import CompiledProblem
from ..package.file_tree import FileTree, MappingTree, Source, refusal
from ..package.root import compile_root
from ..package.root_change import RootChange
from ..package.sources import open_tree
from ..state.caller import LOCAL_USER, Caller
from ..state.implementations import contract_of
from ..state.lookup import find_revision
from ..state.session import Session
from .causes import Explainer
from .checker_pairs import causes_of_pairs, implementation_pairs
from .deltas import FULL_LINES, USUAL_LINES
from .narrowing import View
from .report import Comparison, DiffReport
from .sides import Side
from .single import changes_between, explanation

# Two folders have no owners, so whoever compares them owns both.
_OWNER = Caller(LOCAL_USER, frozenset())


def compare_revisions(session: Session, before: str, after: str, view: View) -> DiffReport:
    (_, old), (_, new) = find_revision(session, before), find_revision(session, after)
    changes, slug, revision = changes_between(old.value, new.value), new.name, new.value.revision
    action: Action = "revise" if any(each.revises for each in changes) else "update" if changes else "noop"
    adopted = old.value.revision.adopted or revision.adopted
    entry = ProblemEntry(slug, action, new.value.id, old.value.revision.id, changes=changes or None, adopted=adopted)
    explainer = Explainer(Side(session), Side(session), FULL_LINES)
    explainer.explain(slug, changes, old.value, new.value)
    report = DiffReport([], [], causes=explainer.causes(), reconciliation=reconciliation_of(None, [entry]))
    report.comparison = Comparison("revisions", f"{old.name}@{old.value.revision.number}", f"{slug}@{revision.number}")
    if view.problem == slug:
        report.problem = explanation(slug, old.value, new.value, [])
    return view.narrow(report)


def compare_packages(session: Session, before: Source, after: Source, view: View) -> DiffReport:
    """What publishing `after` would do to a store that held only `before`."""
    names = _name(before, "before"), _name(after, "after")
    old, new = (compiled(session, open_tree(each)) for each in (before, after))
    return compare_compiled(session, old, new, names, view)


def compiled(session: Session, tree: FileTree | None) -> Package:
    """With no tree, a package that has no Problems."""
    if tree:
        return compile_package(tree, cache_folder=session.cache_folder, progress=session.progress)
    nothing = MappingTree({})
    return Package(nothing, compile_root(nothing), [])


def compare_compiled(
    session: Session, old: Package, new: Package, names: tuple[str, str], view: View, same: Container[str] = ()
) -> DiffReport:
    """`same` has the Problem folders that `old` leaves out because their files are just as in `new`."""
    olds, news, noops = {each.slug: each for each in _resolved(session, old)}, {}, set()
    to_old_root = RootChange(old.root.mechanisms)
    inherited = [(each.root.mechanisms.skill_ids, each.root.mechanisms.contract_id) for each in (old, new)]
    for problem in (resolved := _resolved(session, new)):
        if problem.folder not in same:
            news[problem.slug] = problem
        elif problem.slug == view.problem or inherited[0] != inherited[1]:
            olds[problem.slug], news[problem.slug] = to_old_root.applied_to(problem), problem
        else:
            noops.add(problem.slug)
    report = DiffReport([], new.notes, comparison=Comparison("folders", *names))
    for name, package in zip(names, (old, new), strict=True):
        report.errors += [replace(error, file=f"{name}/{error.file}") for error in package.errors]
    if report.errors:
        report.fail(refusal(report.errors))
        return report

    report.absent = sorted(olds.keys() - news.keys() - noops)
    report.comparison = Comparison("folders", *names, report.absent)
    explainer = Explainer(
        Side(session, old, olds.values()),
        Side(session, new, news.values()),
        FULL_LINES if view.problem else USUAL_LINES,
    )
    entries = [_entry(olds.get(slug), problem) for slug, problem in news.items()]
    explainer.explain_many(
        [(each.slug, each.changes, olds[each.slug], news[each.slug]) for each in entries if each.changes]
    )
    entries = sorted([*entries, *(ProblemEntry(slug, "noop") for slug in noops)], key=lambda entry: entry.slug)
    campaign, changes = _campaign_entry(old, new), _checker_changes(old, new, resolved)
    added = [each for name, each in new.mechanisms.items() if name not in old.mechanisms]
    report.plan_hash, report.reconciliation = new.plan_hash, reconciliation_of(campaign, entries, added, changes)
    before_stages, after_stages = (authored_stages(each.mechanisms.values()) for each in (old, new))
    contracts = [(contract_of(olds[slug].task), contract_of(news[slug].task)) for slug in news if slug in olds]
    if created := next((each for each in entries if (each.slug, each.action) == (view.problem, "create")), None):
        contracts.append((None, contract_of(news[created.slug].task)))
    moves = (
        (before_stages.get(was or "", {}), after_stages.get(now or "", {})) for was, now in contracts if was != now
    )
    report.checker_causes = causes_of_pairs(explainer, implementation_pairs(changes, moves))
    report.causes = explainer.created_causes(created, news[created.slug]) if created else explainer.causes(view.problem)
    report.campaign_causes = explainer.campaign_causes((campaign and campaign.changes) or [])
    if conflicts := report.reconciliation.conflicts:
        first = f"{conflicts[0].slug}: {conflicts[0].reason}"
        report.fail(TfpCasError("conflict", f"{names[1]} could not be published over {names[0]}. {first}."))
    if view.problem in olds and view.problem in news:
        report.problem = explanation(
            view.problem, olds[view.problem], news[view.problem], report.reconciliation.new_mechanisms
        )
    return view.narrow(report)


def _name(source: Source, otherwise: str) -> str:
    return otherwise if isinstance(source, Mapping) else os.fspath(source).encode(errors="backslashreplace").decode()


def _resolved(session: Session, package: Package) -> Sequence[CompiledProblem]:
    """Its Problems. A pin that the store lacks is compared by its id; any other fault of a pin is an error."""
    if package.errors:
        return []
    pins = Pins(session, package)
    problems = pins.resolve()
    package.errors += [error for error in pins.errors if error.code != "not_found"]
    return problems


def _entry(old: CompiledProblem | None, new: CompiledProblem) -> ProblemEntry:
    current = None
    if old:
        revision = Revision("", 1, old.fingerprint, Raw(old.task), _OWNER.name, "")
        metadata = old.title, old.summary, old.priority_weight
        current = Ref(
            old.slug, 0, 0, None, ProblemState("", _OWNER.name, old.structure, old.campaign, *metadata, revision)
        )
    entry = Step(new, current, decide(new, current.value if current else None, None, _OWNER)).entry()
    return replace(entry, problem_id=None, current_revision_id=None, next_revision_number=None)


def _campaign_entry(old: Package, new: Package) -> CampaignEntry | None:
    before, after, state = old.campaign, new.campaign, None
    if after is None:
        return None
    if before and before.slug == after.slug:
        state = CampaignState("", _OWNER.name, before.title, before.summary, before.description_md)
    return campaign_entry(after.slug, after, state, decide_campaign(after, state, _OWNER))


def _checker_changes(old: Package, new: Package, problems: Iterable[CompiledProblem]) -> list[CheckerChange]:
    before, after = (authored_stages(each.mechanisms.values()) for each in (old, new))
    replaced = sorted(contract for contract in before.keys() & after.keys() if before[contract] != after[contract])
    judged = Counter(contract_of(problem.task) for problem in (problems if replaced else ()))
    return [
        change
        for contract in replaced
        for change in stage_changes(contract, _OWNER.name, before[contract], after[contract], judged[contract], new)
    ]
