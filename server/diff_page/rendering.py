"""A diff as HTML: a fragment to put in any page, or one whole page that needs no network."""

from base64 import b64encode
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any
from unicodedata import bidirectional

from jinja2 import Environment, FunctionLoader, StrictUndefined

from ...reconcile import CampaignEntry, Cause, DiffReport, Line, ProblemEntry
from . import wording
from .escaping import escaped

_LISTED_AT_MOST = 200
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}


def fragment_of(report: DiffReport, publish_command: str | None = None) -> str:
    """One element, with no inline style or handler. A page may hold one, and must load `stylesheet` and `script`.

    The script goes after it, or is deferred. `publish_command` is the `draft` command to show with the diff's id.
    """
    reconciliation = report.reconciliation
    campaign = reconciliation and reconciliation.campaign
    entries: list[ProblemEntry | CampaignEntry] = [campaign] if campaign and campaign.action != "reuse" else []
    if reconciliation:
        entries += sorted(reconciliation.problems, key=lambda entry: (entry.action == "noop", entry.action))
    slugs = wording.first_slugs(report)
    return _render(
        "fragment.html.j2",
        report=report,
        lasting=wording.lasting_effects(report),
        publishing=wording.publishing(report, publish_command),
        compared_with=wording.compared_with(report),
        notices=list(wording.notices(report)),
        lists={"Errors": wording.finding_lines(report.errors)} | wording.appendices(report),
        only_noops=all(entry.action == "noop" for entry in entries),
        most=_LISTED_AT_MOST,
        rows={
            "causes": [
                _cause(each, slugs) for each in (*report.checker_causes, *report.campaign_causes, *report.causes)
            ],
            "problems": list(map(_row, entries)),
        },
    )


def stylesheet() -> str:
    return _read("diff.css")


def script() -> str:
    return _read("diff.js")


def page_of(report: DiffReport, publish_command: str | None = None) -> str:
    """A page that holds the fragment, its style and its script, and whose policy allows nothing else."""
    style, code = _read("page.css") + stylesheet(), script()
    campaign = report.reconciliation and report.reconciliation.campaign
    return _render(
        "page.html.j2",
        title=campaign.slug if campaign else "",
        fragment=fragment_of(report, publish_command),
        style=style,
        script=code,
        policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(code)}'",
    )


def _read(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_read), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters["visible"] = escaped
    return environment


def _cause(cause: Cause, slugs: Mapping[str, str]) -> dict[str, Any]:
    return {
        "id": cause.id,
        "file": escaped(cause.file),
        "effect": escaped(wording.effect(cause)).replace("->", "→"),
        # Apart from the remarks, which are searched, since it names one Problem as an example.
        "sharing": escaped(wording.sharing(cause)),
        "remarks": list(map(escaped, (*wording.remarks(cause), *wording.unseen_changes(cause)))),
        "lines": list(_lines(cause.delta.lines)),
        "omission": wording.omission(cause, cause.delta.lines, slugs.get(cause.id)),
    }


def _lines(lines: Sequence[Line]) -> Iterator[dict[str, Any]]:
    """`divided` marks a line that does not follow on from the one above it."""
    # Removed lines are numbered as in the old text, and the others as in the new. `growth` is the difference.
    expected, growth = None, 0
    for line in lines:
        divided = False
        if line.number is not None:
            place = line.number + growth if line.op == "-" else line.number
            divided = expected is not None and place > expected
            expected = place + (line.op != "-")
            growth += {"-": -1, "+": 1, " ": 0}[line.op]
        yield {
            "op": line.op,
            "label": escaped(wording.label(line)),
            "pointer": escaped(line.pointer or ""),
            # JavaScript counts UTF-16 units, so it is given pieces and no offsets.
            "parts": list(map(escaped, line.parts)),
            "direction": _direction(line.text),
            "divided": divided,
        }


def _direction(text: str) -> str:
    """That of most of its words, or if they tie, of the first. A browser would go by the first letter alone."""
    if text.isascii():
        return "ltr"
    words = (next(filter(None, (_DIRECTIONS.get(bidirectional(each)) for each in word)), None) for word in text.split())
    commonest = Counter(filter(None, words)).most_common(1)
    return commonest[0][0] if commonest else "ltr"


def _row(entry: ProblemEntry | CampaignEntry) -> list[Any]:
    name, why = escaped(wording.entry_name(entry)).replace("->", "→"), escaped(wording.in_one_line(entry))
    return [entry.action, name, why, list(dict.fromkeys(wording.cause_ids(entry)))]


def _digest(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
