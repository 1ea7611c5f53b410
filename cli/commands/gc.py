from collections import Counter
from typing import Annotated

import typer

from ...reconcile import GcReport, counted
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import Toned, readable_size, say

app = new_app()

_NOUNS = {"upload": "expired upload", "object": "object", "file": "leftover file"}


def _render(report: GcReport) -> None:
    if report.dry_run:
        for each in report.removed:
            size = "" if each.kind == "upload" else f"  {readable_size(each.size_bytes)}"
            say(Toned(f"- {each.kind} ", "removed"), each.name, Toned(size, "faint"))
    kinds = Counter(each.kind for each in report.removed)
    what = ", ".join(counted(count, _NOUNS[kind]) for kind, count in kinds.items()) or "nothing"
    if report.dry_run:
        size = readable_size(sum(each.size_bytes for each in report.removed))
        say(f"Would remove {what} from {report.store} ({size}).")
    else:
        say(f"Removed {what} from {report.store}, and freed {readable_size(report.freed_bytes)}.")


@command(app, _render)
def gc(
    cli: Invocation,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Name what would go, and change nothing.")] = False,
) -> GcReport:
    """Revisions, mechanisms and validated uploads always stay. It is safe beside readers and writers."""
    return cli.registry().gc(dry_run=dry_run)
