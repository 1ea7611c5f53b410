from typing import Annotated

import typer

from ...reconcile import FsckReport, counted
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import Toned, say, some_of

app = new_app()

_FAULTS_SHOWN = 100


def _render(report: FsckReport) -> None:
    for each in report.repaired[:_FAULTS_SHOWN]:
        say(Toned("repaired", "added"), f" {each.code} ", Toned(each.subject, "strong"))
    for each in report.errors[:_FAULTS_SHOWN]:
        say(Toned(each.code, "removed"), " ", Toned(each.subject, "strong"))
        say(f"  {each.message}")
        needing = {"revision": each.revisions, "mechanism": each.mechanisms, "upload": each.uploads}
        needing |= {"proposal": each.proposals, "Submission": each.submissions}
        for noun, names in needing.items():
            if names:
                say(f"  Needed by {counted(len(names), noun)}: {some_of(names)}")
        if each.address and not any(needing.values()):
            say("  Nothing needs it under this address.")
    if report.errors[_FAULTS_SHOWN:] or report.repaired[_FAULTS_SHOWN:]:
        say("... --json lists them all.")
    counts = counted(report.objects, "object"), counted(report.revisions, "revision")
    checked = f"Checked {', '.join(counts)} and {counted(report.ref_versions, 'ref version')} in {report.store}"
    say(checked, "." if report.errors else ": no damage is left." if report.repaired else ": no damage.")


@command(app, _render)
def fsck(
    cli: Invocation,
    repair: Annotated[
        bool, typer.Option("--repair", help="Mend what can be rebuilt from the store's own history.")
    ] = False,
    claim_objects: Annotated[
        bool,
        typer.Option("--claim-objects", help="After restoring a PostgreSQL dump, take over the original's S3 objects."),
    ] = False,
) -> FsckReport:
    """Names each damaged object and the Problems that need it. Drafting the right bytes again then heals it."""
    return cli.registry().fsck(repair=repair, claim_objects=claim_objects)
