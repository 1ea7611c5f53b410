import csv
import io
import sys
from typing import Annotated

import typer

from ...reconcile import LeaderboardReport, counted, usage_error
from ...server.diff_page.escaping import escaped
from ..command import command, new_app
from ..invocation import Invocation
from ..listing_options import Revision
from ..output import reader_may_leave
from ..terminal import Toned, say, say_store, tell

app = new_app()

_RECORDS_SHOWN = 10
# A spreadsheet runs a cell that starts with one of these. The last four are their full-width forms.
_FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def _score(score: float | None) -> str:
    return "verified" if score is None else f"{score:.12g}"


def _render(report: LeaderboardReport) -> None:
    metric = f": {report.benchmark.metric_name}, to {report.benchmark.direction}" if report.benchmark else ""
    say(Toned(report.slug, "strong"), metric)
    width = max((len(each.user) for each in (*report.entries, *report.records)), default=0)
    scores = max((len(_score(each.score)) for each in report.entries), default=0)
    for entry in report.entries:
        line = f"{entry.rank:>4}  {entry.user:{width}}  {_score(entry.score):{scores}}  {entry.submission_id}"
        say(line, Toned("  outdated" * entry.outdated, "changed"))
    if report.records:
        say(Toned("Records:", "strong"))
    if earlier := len(report.records[:-_RECORDS_SHOWN]):
        say(Toned(f"      ... {earlier:,} earlier. --json lists them all.", "faint"))
    for record in report.records[-_RECORDS_SHOWN:]:
        say(f"      {record.user:{width}}  {record.created_at}  {_score(record.score)}")
    for notice in _notices(report):
        say(notice)
    say_store(report.store)


def _notices(report: LeaderboardReport) -> list[str]:
    if report.withheld:
        return [f"Scores are withheld until {report.release_at}."]
    notices = [] if report.entries else ["No answer counts yet."]
    if report.release_at:
        notices.append(f"Solvers see none of this until {report.release_at}.")
    if report.private_until:
        notices.append(f"Other users' entries are private until {report.private_until}.")
    if report.nominated_only:
        notices.append("Only each user's nominated entry counts.")
    if report.outdated:
        cure = f"The owner can run `tfp-cas rejudge {report.slug}`."
        notices.append(
            f"A checker that has since been replaced judged {counted(report.outdated, 'answer')} here. {cure}"
        )
    return notices


def _as_text(value: str) -> str:
    """Some spreadsheets also cut cells at a semicolon, so what follows one is guarded too."""
    parts = escaped(value).split(";")
    return ";".join(f"'{each}" if each.lstrip().lstrip('"').startswith(_FORMULA_STARTS) else each for each in parts)


def _write_csv(report: LeaderboardReport) -> None:
    table = csv.writer(text := io.StringIO())
    table.writerow(["rank", "user", "score", "submission_id", "created_at", "summary"])
    for each in report.entries:
        user, summary = _as_text(each.user), _as_text(each.summary or "")
        table.writerow([each.rank, user, each.score, each.submission_id, each.created_at, summary])
    with reader_may_leave():
        sys.stdout.buffer.write(text.getvalue().encode())
    for notice in _notices(report):
        tell(notice)


@command(app, _render)
def leaderboard(
    cli: Invocation,
    name: Revision,
    as_csv: Annotated[bool, typer.Option("--csv", help="Write the standings as CSV.")] = False,
) -> LeaderboardReport | None:
    """It covers the revisions that have the same Contract, inputs and benchmark as the one that is named."""
    if as_csv and cli.json:
        raise usage_error("--csv and --json both write to stdout. Choose one.")
    report = cli.registry().leaderboard(name)
    if not as_csv:
        return report
    _write_csv(report)
    return None
