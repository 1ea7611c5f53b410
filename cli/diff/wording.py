"""What every format says of a cause, a Problem and the report as a whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ...reconcile.decide.reconciliation import CampaignEntry, NewMechanism, ProblemEntry
from ...reconcile.explain.report import Cause, DiffReport, Line
from ...reconcile.model.findings import Finding, counted

_KINDS = {
    "skill": "Skill",
    "review_protocol": "protocol",
    "verifier_contract": "Contract",
    "verifier_implementation": "Implementation",
}
_UNQUOTED = {"binary": "binary, or not UTF-8", "large": "too large to compare", "sealed": "sealed, so not shown"}
_ANOTHER_USERS = "Use a slug and data of your own, or ask an administrator to publish it."
_STANDING = {"trusted": "trusted", "admin": "an administrator"}


def effect(cause: Cause, *, counting: bool = True) -> str:
    """What follows the cause's file. Without `counting`, it leaves out the Problems."""
    verb = "revises" if cause.revises else "updates"
    reach = f"{verb} {counted(cause.count, 'Problem')}" if cause.count else "updates the Campaign"
    return " -> ".join([cause.status, *cause.through, *([reach] if counting else [])])


def remarks(cause: Cause) -> Iterator[str]:
    """What stands above a cause's lines, or in their place."""
    delta = cause.delta
    if cause.example:
        yield f"the same edit in each, shown here in {cause.example}"
    if delta.kind in _UNQUOTED:
        yield _UNQUOTED[delta.kind]
    for name in delta.unseen:
        yield f"not visible: {name}"
    if not delta.lines and not delta.unseen:
        for sign, name, size in (("-", cause.before, delta.before_bytes), ("+", cause.after, delta.after_bytes)):
            if name:
                yield f"{sign} {name}" if size is None else f"{sign} {name}, {counted(size, 'byte')}"


def label(line: Line) -> str:
    return str(line.number) if line.pointer is None else line.pointer or "(root)"


def the_rest(causes: Sequence[Cause]) -> Iterator[str]:
    """Causes that there is no room to show, a line for each kind of file."""
    from ...reconcile.explain.edits import in_any_folder

    kinds = defaultdict(list)
    for cause in causes:
        kinds[cause.revises, cause.field].append(cause)
    for (revises, field), alike in kinds.items():
        files = {in_any_folder(cause.file) for cause in alike}
        where = files.pop() if len(files) == 1 else "several files"
        most = alike[0].count
        reach = f"{'revising' if revises else 'updating'} {'up to ' * (most > 1)}{counted(most, 'Problem')}"
        yield f"... and {counted(len(alike), 'more edit')} to {where} ({field}), each {reach}"


def detail(entry: ProblemEntry | CampaignEntry) -> str:
    """Why it has its action."""
    if entry.reason or not entry.changes:
        return entry.reason or ""
    forcing = ", ".join([change.field for change in entry.changes if change.revises])
    updating = ", ".join([change.field for change in entry.changes if not change.revises])
    if not forcing:
        return updating
    return f"forced by {forcing}; also updates {updating}" if updating else f"forced by {forcing}"


def resolution(entry: ProblemEntry | CampaignEntry) -> str:
    """A conflict with another user's work comes with none, since that work may be private."""
    return entry.resolution or (_ANOTHER_USERS if entry.action == "conflict" else "")


def in_one_line(entry: ProblemEntry | CampaignEntry) -> str:
    return ". ".join(filter(None, (detail(entry), resolution(entry))))


def finding_lines(findings: Sequence[Finding]) -> list[str]:
    return [" ".join(filter(None, (each.file, each.path, f"[{each.code}]", each.message))) for each in findings]


def appendices(report: DiffReport) -> dict[str, list[str]]:
    """The lists that follow the Problems on a page, by their headings."""
    lists = {}
    if whole := report.reconciliation:
        lists["New mechanisms"] = list(map(new_mechanism, whole.new_mechanisms))
        lists["Possible duplicates"] = [f"{each.slug} has the same task as {each.of}" for each in whole.warnings]
    if problem := report.problem:
        lists["Compared"] = [f"{each.field}: {'same' if each.same else 'differs'}" for each in problem.compared]
        lists["Differences that do not count"] = problem.ignored
    lists["Fixtures that have not passed"] = [
        f"{each.stage_key}/{each.fixture}: {each.actual}" for each in report.conformance if not each.passed
    ]
    return lists | {"Notes": finding_lines(report.notes)}


def entry_name(entry: ProblemEntry | CampaignEntry) -> str:
    if isinstance(entry, CampaignEntry):
        return f"Campaign {entry.slug}"
    number = entry.next_revision_number
    return f"{entry.slug} @{number - 1} -> @{number}" if number else entry.slug


def new_mechanism(mechanism: NewMechanism) -> str:
    aside = ", which revises no Problem" if mechanism.kind == "verifier_implementation" else ""
    return f"{_KINDS[mechanism.kind]} {mechanism.id} from {mechanism.file}{aside}"


def notices(report: DiffReport) -> Iterator[str]:
    """What holds for the report as a whole."""
    entries = report.reconciliation.problems if report.reconciliation else []
    campaign = report.reconciliation and report.reconciliation.campaign
    resting = [entry for entry in entries if entry.rests_on]
    for standing, name in _STANDING.items():
        names = [entry_name(campaign)] if campaign and campaign.rests_on == standing else []
        if names := names + [entry.slug for entry in resting if entry.rests_on == standing]:
            yield f"This rests on your being {name}. Otherwise it would be a conflict for {_some(names)}."
    if adopted := [entry.slug for entry in entries if entry.adopted]:
        yield f"Adopted from a hosted receipt, so the published content is the author's word: {_some(adopted)}."
    if report.comparison and report.comparison.omitted:
        yield f"Only in {report.comparison.before}, and left untouched: {_some(report.comparison.omitted)}."
    if shards := report.shards:
        sending = f"The hosted CLI would send {'about ' * shards.estimated}{counted(shards.planned_shards, 'shard')}"
        if shards.stops_at_shard:
            published = counted(shards.problems_before_stop or 0, "Problem")
            sending += f", and a conflict would stop it at shard {shards.stops_at_shard}, after {published}"
        yield f"{sending}."
    if report.hidden and not report.problem:
        yield f"Filters hide {counted(report.hidden, 'Problem')}. The counts cover all."


def compared_with(report: DiffReport) -> str:
    if comparison := report.comparison:
        return f"Compared {comparison.before} with {comparison.after}. Store: {report.store or 'none found'}"
    return f"Store: {report.store or 'none found, so this compares with an empty one'}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")
