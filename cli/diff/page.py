"""A diff as one HTML page that needs no network. Its script draws only the rows in view, and only ever as text."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from itertools import pairwise
from typing import Any

from jinja2 import Environment, StrictUndefined

from ...reconcile.decide.reconciliation import CampaignEntry, ProblemEntry
from ...reconcile.explain.report import Cause, DiffReport, Line
from ..terminal import escaped
from .wording import appendices, compared_with, effect, entry_name, finding_lines, in_one_line, label, notices, remarks

_LISTED_AT_MOST = 200


def page_of(report: DiffReport) -> str:
    template, style, script = (
        (files(__package__) / name).read_text(encoding="utf-8") for name in ("page.html.j2", "page.css", "page.js")
    )
    reconciliation = report.reconciliation
    campaign = reconciliation and reconciliation.campaign
    entries: list[ProblemEntry | CampaignEntry] = [campaign] if campaign and campaign.action != "reuse" else []
    if reconciliation:
        entries += sorted(reconciliation.problems, key=lambda entry: (entry.action == "noop", entry.action))
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters["visible"] = escaped
    return environment.from_string(template).render(
        report=report,
        title=campaign.slug if campaign else "",
        compared_with=compared_with(report),
        notices=list(notices(report)),
        lists={"Errors": finding_lines(report.errors)} | appendices(report),
        only_noops=all(entry.action == "noop" for entry in entries),
        most=_LISTED_AT_MOST,
        rows={
            "causes": list(map(_cause, [*report.causes, *report.campaign_causes])),
            "problems": list(map(_row, entries)),
        },
        style=style,
        script=script,
        policy=f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'",
    )


def _cause(cause: Cause) -> dict[str, Any]:
    return {
        "id": cause.id,
        "file": escaped(cause.file),
        "effect": effect(cause).replace("->", "→"),
        "remarks": list(map(escaped, remarks(cause))),
        "lines": [[line.op, escaped(label(line)), _parts(line)] for line in cause.delta.lines],
        "truncated": cause.delta.truncated,
    }


def _parts(line: Line) -> list[str]:
    """Plain and marked by turns. JavaScript counts UTF-16 units, so it is given no offsets."""
    cuts = [0, *(place for span in line.marks for place in span), len(line.text)]
    return [escaped(line.text[start:end]) for start, end in pairwise(cuts)]


def _row(entry: ProblemEntry | CampaignEntry) -> list[Any]:
    causes = {name: None for change in entry.changes or () for name in change.causes or ()}
    return [entry.action, escaped(entry_name(entry)).replace("->", "→"), escaped(in_one_line(entry)), list(causes)]


def _digest(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
