"""Where a Problem or a Campaign now stands."""

from ...reconcile.findings import counted
from ...reconcile.manage.lifecycle import LifecycleReport
from ..terminal import say


def render_lifecycle(report: LifecycleReport) -> None:
    name = f"{report.kind.capitalize()} {report.slug}"
    say(f"{name} is {'now' if report.changed else 'already'} {report.status} and {report.visibility}.")
    if report.archived_problems:
        say(f"{counted(report.archived_problems, 'open Problem')} archived with it.")
