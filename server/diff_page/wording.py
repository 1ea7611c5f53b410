"""What every format says of a cause, a Problem and the report as a whole."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec import UNSET

from ...reconcile import (
    CampaignEntry,
    Cause,
    CheckerChange,
    DiffReport,
    Finding,
    Line,
    NewEvaluation,
    NewMechanism,
    ProblemEntry,
    Reconciliation,
    counted,
    effect_sentences,
)
from .escaping import escaped

_KINDS = {
    "skill": "Skill",
    "review_protocol": "protocol",
    "verifier_contract": "Contract",
    "verifier_implementation": "Implementation",
}
_UNQUOTED = {"binary": "binary, or not UTF-8", "large": "too large to compare", "sealed": "sealed, so not shown"}
_ANOTHER_USERS = "Use a slug and data of your own, or ask an administrator to publish it."
_AUDIENCES = {"listed": "anyone", "unlisted": "anyone who knows the slug"}
_COMMAND_MAX_LENGTH = 200
_STANDING = {"trusted": "trusted", "admin": "an administrator"}


def effect(cause: Cause, *, counting: bool = True) -> str:
    """What follows the cause's file. Without `counting`, it leaves out the Problems."""
    if cause.field == "checker":
        stages = "stages" if ", " in (cause.stage or "") else "stage"
        steps = [f"checker of {stages} {cause.stage}", f"would judge {counted(cause.count, 'Problem')}"]
    elif cause.creates:
        steps = [*cause.through, "part of a new Problem"]
    elif cause.count:
        steps = [*cause.through, f"{'revises' if cause.revises else 'updates'} {counted(cause.count, 'Problem')}"]
    else:
        steps = ["updates the Campaign"]
    return " -> ".join([cause.status, *(steps if counting else steps[:-1])])


def sharing(cause: Cause) -> str:
    """What stands above a cause that merges the same edit to several files. It is empty for any other."""
    if not cause.example:
        return ""
    return f"the same edit in each, such as {cause.example}; only text that all of them have is shown"


def remarks(cause: Cause) -> Iterator[str]:
    """What stands above a cause's lines, or in their place."""
    delta = cause.delta
    if delta.kind in _UNQUOTED:
        yield _UNQUOTED[delta.kind]
    if not delta.lines and not delta.unseen and not delta.truncated:
        for sign, name, size in (("-", cause.before, delta.before_bytes), ("+", cause.after, delta.after_bytes)):
            if name:
                yield f"{sign} {name}" if size is None else f"{sign} {name}, {counted(size, 'byte')}"


def unseen_changes(cause: Cause) -> list[str]:
    return [f"not visible: {name}" for name in cause.delta.unseen]


def first_lines(lines: Sequence[Line], most_lines: int, most_characters: int) -> list[Line]:
    """As many whole lines as fit, and never only the removed half of a long replacement."""
    half = most_lines // 2
    added = next((place for place in range(half, len(lines)) if lines[place].op != "-"), 0)
    if len(lines) > most_lines and added >= most_lines:
        lines = [*lines[:half], *lines[added : added + most_lines - half]]
    shown, room = [], dict.fromkeys("-+ ", most_characters // 3)
    for line in lines[:most_lines]:
        if (size := len(escaped(label(line) + line.text))) <= room[line.op]:
            shown.append(line)
            room[line.op] -= size
    return shown


def omission(cause: Cause, shown: Sequence[Line], slug: str | None, command: str | None = None) -> str:
    """How many changed lines are not among those `shown`, and how to see them. It is empty if there are none.

    `slug` is a Problem that has the cause. `command`, if given, is another way to see them.
    """
    count = cause.delta.omitted_lines + _changed(cause.delta.lines) - _changed(shown)
    way = command or (f"--problem {slug}" if slug else "--html FILE or --json")
    return f"... and {counted(count, 'more changed line')}. {way} shows every line." if count else ""


def _changed(lines: Sequence[Line]) -> int:
    return sum(line.op != " " for line in lines)


def cause_ids(entry: ProblemEntry | CampaignEntry) -> list[str]:
    return [name for change in entry.changes or () for name in change.causes or ()]


def first_slugs(report: DiffReport) -> dict[str, str]:
    """For each cause's id, the first Problem that has it."""
    entries = report.reconciliation.problems if report.reconciliation else []
    firsts = [next(alike) for changes, alike in groupby(entries, key=attrgetter("changes")) if changes]
    return {name: entry.slug for entry in reversed(firsts) for name in cause_ids(entry)}


def label(line: Line) -> str:
    return str(line.number) if line.pointer is None else line.pointer or "(root)"


def the_rest(causes: Sequence[Cause]) -> Iterator[str]:
    """Causes that there is no room to show, a line for each kind of file."""
    kinds = defaultdict(list)
    for cause in causes:
        kinds[cause.revises, cause.field].append(cause)
    for (revises, field), alike in kinds.items():
        files = {cause.file_pattern for cause in alike}
        where = files.pop() if len(files) == 1 else "several files"
        most = max(cause.count for cause in alike)
        verb = "judging" if field == "checker" else "revising" if revises else "updating"
        verb = "part of" if alike[0].creates else verb
        reach = f"{verb} {'up to ' * (most > 1)}{counted(most, 'Problem')}"
        yield f"... and {counted(len(alike), 'more edit')} to {where} ({field}), each {reach}"


def detail(entry: ProblemEntry | CampaignEntry) -> str:
    """Why it has its action."""
    if entry.reason:
        return f"{entry.reason} [{entry.code}]" if entry.code else entry.reason
    if not entry.changes or entry.action == "create":
        return ""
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
        lists["Warnings"] = [f"{each.message} [{each.code}]" for each in whole.warnings]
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


def lasting_effects(report: DiffReport) -> dict[str, list[str]]:
    """What a publication would do that no Problem's action tells, by heading."""
    if not (whole := report.reconciliation):
        return {}
    return {
        "Checkers replaced": list(map(checker_change, whole.checker_changes)),
        "Sealed for good": commitments(whole.new_evaluations),
        "Seen by others at once": audience(report),
        "Revision notes": revision_notes(whole),
        "Left out, but still published": left_out(report),
        "Answers judged again": rejudged_answers(report),
    }


def audience(report: DiffReport) -> list[str]:
    """Who sees what is published, apart from private work. A comparison of two folders publishes nothing."""
    if report.comparison or not (whole := report.reconciliation):
        return []
    shared = [entry for entry in (whole.campaign, *whole.problems) if entry and entry.visibility != "private"]
    lines = []
    for visibility, who in _AUDIENCES.items():
        alike = (entry for entry in shared if entry.visibility == visibility)
        if names := [entry.slug if isinstance(entry, ProblemEntry) else entry_name(entry) for entry in alike]:
            lines.append(f"{visibility.capitalize()}, so {who} sees the change at once: {_some(names)}.")
    if whole.new_mechanisms:
        lines.append("Anyone may read a new Skill, protocol, Contract or checker, even if its Problems are private.")
    return lines


def revision_notes(reconciliation: Reconciliation) -> list[str]:
    slugs = defaultdict(list)
    for entry in reconciliation.problems:
        if entry.revision_note:
            slugs[entry.revision_note].append(entry.slug)
    return [f"{_some(names)}: {note}" for note, names in slugs.items()]


def left_out(report: DiffReport) -> list[str]:
    """Deleting a Problem's folder unpublishes nothing, which nobody who knows git would expect."""
    if not (slugs := report.absent):
        return []
    source = f"in {report.comparison.before}" if report.comparison else "open in the Campaign"
    verb, them = ("is", "it") if len(slugs) == 1 else ("are", "them")
    lines = [
        f"{counted(len(slugs), 'Problem')} {verb} {source}, but left out here: {_some(slugs)}.",
        f"Publishing removes nothing, so whatever has been published of {them} stays published.",
    ]
    if len(command := " ".join(slugs)) <= _COMMAND_MAX_LENGTH:
        return [*lines, f"To take {them} out of use: tfp-cas archive {command}"]
    return [*lines, "To take them out of use, run this diff with --json | jq -r '.absent[]' | tfp-cas archive -"]


def rejudged_answers(report: DiffReport) -> list[str]:
    """With --rejudge: what happens to each Problem's answers and record, and then each answer that changes."""
    if report.rejudge_effects is UNSET or report.rejudged is UNSET:
        return []
    return [*effect_sentences(report.rejudge_effects, report.rejudged), *map(str, report.rejudged)]


def checker_change(change: CheckerChange) -> str:
    contract = change.file or f"the pinned Contract {change.contract_id}"
    judged = f"{counted(change.problems, 'Problem')} of {change.owner}"
    return f"stage {change.stage_key} of {contract}: a new checker judges {judged}"


def commitments(evaluations: Sequence[NewEvaluation]) -> list[str]:
    """What new seals fix for good. Those with the same terms share a line, so that none has to be left out."""
    problems: Counter[str] = Counter()
    for each in evaluations:
        problems[each.commitment] += each.problems
    return [f"{counted(count, 'Problem')}. {commitment}" for commitment, count in problems.items()]


def publishing(report: DiffReport, command: str | None) -> tuple[str, str] | None:
    """A label, and the `draft` command with the diff's id or else the id alone. None with nothing to publish."""
    if not (report.diff_id and report.reconciliation and report.reconciliation.has_changes):
        return None
    if command is None:
        return "Diff id:", report.diff_id
    hidden = ", with what the filters hide" if report.hidden or report.hidden_causes else ""
    return f"To publish exactly this{hidden}:", f"{command} --expect {report.diff_id}"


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
    # One shard is published whole or not at all, as it is here.
    if (shards := report.shards) and shards.planned_shards > 1:
        sending = f"The hosted CLI would send {'about ' * shards.estimated}{counted(shards.planned_shards, 'shard')}"
        if shards.stops_at_shard:
            published = counted(shards.problems_before_stop or 0, "Problem")
            sending += f", and a conflict would stop it at shard {shards.stops_at_shard}, after {published}"
        yield f"{sending}."
    hidden = [counted(*each) for each in ((report.hidden, "Problem"), (report.hidden_causes, "edit")) if each[0]]
    if hidden:
        yield f"Filters hide {' and '.join(hidden)}. The counts cover all."


def compared_with(report: DiffReport) -> str:
    if comparison := report.comparison:
        return f"Compared {comparison.before} with {comparison.after}. Store: {report.store or 'none found'}"
    return f"Store: {report.store or 'none found, so this compares with an empty one'}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3:,} more, which --json lists" if names[3:] else "")
