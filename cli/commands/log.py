from collections import defaultdict
from typing import Annotated, Any

import typer

from ...reconcile import LoggedOperation, LoggedRevision, LogReport, counted
from ..command import command, new_app
from ..completion import complete_slug
from ..diff.causes import render_causes
from ..diff.text import render_text
from ..invocation import Invocation
from ..listing_options import Limit
from ..render.events import changed_values, credit, summary
from ..terminal import Toned, say, say_store, say_text, tell

app = new_app()

_DETAIL_LENGTH = 100


def _render(report: LogReport) -> None:
    for operation in report.operations or ():
        _render_operation(operation)
    if report.revisions:
        _render_history(report)
    elif diff := report.as_diff():
        say()
        render_text(diff, list_all=True)
        return
    else:
        for event in report.events or ():
            say(f"  {event.slug}  ", "  ".join([summary(event), *changed_values(event)]))
    if report.has_more:
        tell("There are earlier entries. Raise --limit, or leave it out.")
    say_store(report.store)


def _render_history(report: LogReport) -> None:
    revisions = {each.revision_number: each for each in report.revisions or ()}
    checker_changes = defaultdict(list)
    for change in report.checker_changes or ():
        checker_changes[change.operation].append(change)
    for event in report.events or ():
        when = f"  {event.at}  {credit(event.user, event.proposed_by)}  operation {event.operation}"
        revision = revisions[event.revision_number] if event.kind in ("create", "revise") else None
        for change in checker_changes[event.operation]:
            say(Toned(f"checker of stage {change.stage_key} replaced", "strong"), when)
            say(f"  {change.before} -> {change.after}")
            render_causes(change.causes, counting=False, in_full=True, indent="  ")
        if revision:
            say(Toned(f"revision {revision.revision_number}", "strong"), f"  {revision.id}{when}")
        elif event.kind != "checker":
            say(Toned(summary(event), "strong"), when)
        for line in changed_values(event):
            say(f"  {line}")
        if revision:
            _render_revision(revision)


def _render_revision(revision: LoggedRevision) -> None:
    if revision.changelog_md:
        say_text(revision.changelog_md, "  | ")
    if revision.adopted:
        say("  adopted from a hosted receipt, so its content is the author's word")
    if revision.changes:
        say(f"  changed: {', '.join(change.field for change in revision.changes)}")
    render_causes(revision.causes, counting=False, indent="  ")


def _render_operation(operation: LoggedOperation) -> None:
    shown = {name: value for name, value in operation.details.items() if value and name not in ("plan_hash", "diff_id")}
    # Its cursor's value is mostly hashes.
    if operation.command == "ingest" and "cursor" in shown:
        shown["cursor"] = shown["cursor"]["name"]
    phrases = [_phrase(name, value) for name, value in shown.items()]
    details = "; ".join(each if len(each) <= _DETAIL_LENGTH else f"{each[:_DETAIL_LENGTH]}…" for each in phrases)
    heading = f"{operation.id}  {operation.at}  {operation.user}  "
    say(heading, Toned(operation.command, "strong"), f"  {details}".rstrip())


def _phrase(name: str, value: Any) -> str:
    if name == "counts":
        return ", ".join(f"{count:,} {action}" for action, count in value.items() if count) or "no Problems"
    if name == "checker_changes":
        stages = ", ".join(dict.fromkeys(each["stage_key"] for each in value))
        return f"{counted(len(value), 'checker')} replaced, in stage {stages}"
    if name == "cursor" and isinstance(value, dict):
        return f"cursor {value['name']}: {value.get('from') or 'null'} -> {value.get('to') or 'null'}"
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return str(value) if name in ("name", "id") else f"{name.removesuffix('_id').replace('_', ' ')} {value}"


@command(app, _render)
def log(
    cli: Invocation,
    slug: Annotated[str | None, typer.Argument(metavar="[SLUG]", autocompletion=complete_slug)] = None,
    operation: Annotated[int | None, typer.Option(metavar="N", help="Explain what this one operation did.")] = None,
    limit: Limit = None,
) -> LogReport:
    """A Problem's log has its revisions with their edits, and each change of metadata, visibility or checker."""
    if (slug, operation, limit) != (None, None, None):
        return cli.registry().log(slug, operation=operation, limit=limit)
    cli.stream("operations", cli.registry().iter_operations(), _render_operation)
    return LogReport()
