from typing import Annotated, Any

import typer

from ...reconcile.history.log import LoggedOperation, LogReport
from ...reconcile.model.findings import counted
from ..command import command, new_app
from ..diff.causes import render_causes
from ..invocation import Invocation
from ..terminal import Toned, say, say_store, say_text

app = new_app()

_DETAIL_LENGTH = 100


def _render(report: LogReport) -> None:
    for each in report.revisions or ():
        for change in report.checker_changes or ():
            if change.revision_number == each.revision_number:
                say(Toned(f"checker of stage {change.stage_key} replaced", "strong"), f"  {change.at}  {change.user}")
                say(f"  {change.before} -> {change.after}")
                render_causes(change.causes, counting=False, in_full=True, indent="  ")
        say(Toned(f"revision {each.revision_number}", "strong"), f"  {each.id}  {each.created_at}  {each.created_by}")
        if each.changelog_md:
            say_text(each.changelog_md, "  | ")
        if each.adopted:
            say("  adopted from a hosted receipt, so its content is the author's word")
        if each.changes:
            say(f"  changed: {', '.join(change.field for change in each.changes)}")
        render_causes(each.causes, counting=False, indent="  ")
    say_store(report.store)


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
    return str(value) if name in ("name", "id") else f"{name.removesuffix('_id').replace('_', ' ')} {value}"


@command(app, _render)
def log(cli: Invocation, slug: Annotated[str | None, typer.Argument(metavar="[SLUG]")] = None) -> LogReport:
    """Each revision comes with its note, and with the edits that caused it. A replaced checker shows too."""
    if slug is not None:
        return cli.registry().log(slug)
    cli.stream("operations", cli.registry().iter_operations(), _render_operation)
    return LogReport()
