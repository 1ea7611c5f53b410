from ...reconcile import BlamedField, BlamedLine, BlameReport
from ..command import command, new_app
from ..invocation import Invocation
from ..listing_options import Revision
from ..terminal import Toned, say, say_store

app = new_app()


def _render(report: BlameReport) -> None:
    entries: list[BlamedField | BlamedLine] = [*report.fields, *report.lines]
    rows = [(f"@{each.revision_number}", f"operation {each.operation}", each.at, each.user) for each in entries]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for entry, row in zip(entries, rows, strict=True):
        who = Toned("  ".join(map(str.ljust, row, widths)), "faint")
        if isinstance(entry, BlamedField):
            say(who, f"  {entry.field}")
        else:
            if entry.number == 1:
                say()
            say(who, f"  {entry.number:>{len(str(len(report.lines)))}} | {entry.text}".rstrip())
    say_store(report.store)


@command(app, _render)
def blame(cli: Invocation, name: Revision) -> BlameReport:
    """Each row gives the revision, the operation, the time and the user. `log --operation N` tells the rest."""
    return cli.registry().blame(name)
