"""A diff for a pull request. Users' text stands only in code spans and fences that it cannot close."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ...reconcile import ACTIONS, CampaignEntry, Cause, DiffReport, Failure, ProblemEntry, Reconciliation
from ...server.diff_page.escaping import escaped
from ...server.diff_page.wording import (
    appendices,
    compared_with,
    effect,
    entry_name,
    finding_lines,
    first_lines,
    first_slugs,
    in_one_line,
    label,
    lasting_effects,
    notices,
    omission,
    publishing,
    remarks,
    sharing,
    the_rest,
    unseen_changes,
)
from .selection import listed

# GitHub refuses a comment of over 65,536 characters.
_CAUSES_MAX_LENGTH = 25_000
_LIST_MAX_LENGTH = 2000
_CAUSES_SHOWN = 20
_LINES_SHOWN = 40
_PROBLEMS_SHOWN = 30


def markdown_of(report: DiffReport, *, list_all: bool = False, publish_command: str | None = None) -> str:
    return "\n\n".join(_blocks(report, None if list_all else _PROBLEMS_SHOWN, publish_command)) + "\n"


def _blocks(report: DiffReport, room: int | None, publish_command: str | None) -> Iterator[str]:
    yield "## tfp-cas diff"
    yield from _section("Errors", finding_lines(report.errors))
    if isinstance(report.error, Failure) and not report.errors:
        yield from _section("This cannot be published", [report.error.message])
    if reconciliation := report.reconciliation:
        rows = (ACTIONS, ["---:"] * len(ACTIONS), [f"{reconciliation.counts[action]:,}" for action in ACTIONS])
        yield "\n".join(f"| {' | '.join(row)} |" for row in rows)
        if not reconciliation.has_changes and not report.absent:
            yield "No changes."
        for title, lines in lasting_effects(report).items():
            yield from _section(title, lines)
        yield from _causes([*report.checker_causes, *report.campaign_causes, *report.causes], first_slugs(report))
        yield from _actions(reconciliation, room)
    for title, lines in appendices(report).items():
        yield from _section(title, lines)
    if publish := publishing(report, publish_command):
        yield f"{publish[0]}\n\n{_fenced([publish[1]], 'sh')}"
    if report.reconciliation:
        yield _fenced([*notices(report), compared_with(report)])


def _causes(causes: Sequence[Cause], slugs: Mapping[str, str]) -> Iterator[str]:
    if causes:
        yield "### Why"
    room, shown = _CAUSES_MAX_LENGTH, 0
    for cause in causes[:_CAUSES_SHOWN]:
        quoted = first_lines(cause.delta.lines, _LINES_SHOWN, _CAUSES_MAX_LENGTH // 2)
        lines = [f"# {remark}" for remark in (sharing(cause), *remarks(cause), *unseen_changes(cause)) if remark]
        lines += [f"{line.op} {label(line)}: {line.text}" for line in quoted]
        slug = slugs.get(cause.id)
        if more := omission(cause, quoted, slug, slug and f"--problem {slug}, without --markdown,"):
            lines.append(f"# {more}")
        block = f"**{_code(cause.file)}** {effect(cause)}\n\n{_fenced(lines, 'diff')}"
        room -= len(block)
        if room < 0:
            break
        shown += 1
        yield block
    if rest := causes[shown:]:
        yield _fenced([*the_rest(rest), "--html FILE or --json shows them."])


def _actions(reconciliation: Reconciliation, room: int | None) -> Iterator[str]:
    if (campaign := reconciliation.campaign) and campaign.action != "reuse":
        yield from _section(f"Campaign: {campaign.action}", [_entry(campaign)])
    for action, entries, more in listed(reconciliation, room):
        yield from _section(action.capitalize(), list(map(_entry, entries)), more)


def _entry(entry: ProblemEntry | CampaignEntry) -> str:
    return f"{entry_name(entry)}  {in_one_line(entry)}".rstrip()


def _section(title: str, lines: Sequence[str], more: int = 0) -> Iterator[str]:
    if lines:
        yield f"### {title}"
        yield _fenced(_within(lines, _LIST_MAX_LENGTH, more))


def _within(lines: Sequence[str], room: int, more: int = 0) -> Iterator[str]:
    for place, line in enumerate(lines):
        room -= len(escaped(line)) + 1
        if room < 0:
            more += len(lines) - place
            break
        yield line
    if more:
        yield f"... and {more:,} more. --json lists them all."


def _fenced(lines: Iterable[str], language: str = "text") -> str:
    text = "\n".join(map(escaped, lines))
    fence = _longer_than_any_in(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _code(text: str) -> str:
    ticks, space = _longer_than_any_in(text, 1), " " * ("`" in text)
    return f"{ticks}{space}{escaped(text)}{space}{ticks}"


def _longer_than_any_in(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
