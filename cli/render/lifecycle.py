"""Where a Problem or a Campaign now stands."""

from ...reconcile.manage.lifecycle import LifecycleReport
from ...reconcile.model.findings import counted
from ..terminal import say, say_store


def render_lifecycle(report: LifecycleReport) -> None:
    name = f"{report.kind.capitalize()} {report.slug}"
    if campaign := report.limited_by:
        say(f"{name} is {report.status}, and stays {report.visibility} while its Campaign is.")
        say(f"`tfp-cas visibility {campaign} listed --campaign` lifts that limit for all of its Problems.")
    else:
        say(f"{name} is {'now' if report.changed else 'already'} {report.status} and {report.visibility}.")
    if report.archived_problems:
        say(f"{counted(report.archived_problems, 'open Problem')} archived with it.")
    say_store(report.store)
