"""Where a Problem or a Campaign now stands."""

from ...reconcile import ArchiveReport, LifecycleReport, counted
from ..terminal import say, say_store


def render_lifecycle(report: LifecycleReport | ArchiveReport) -> None:
    name = f"{report.kind.capitalize()} {report.slug}"
    if campaign := report.limited_by:
        say(f"{name} is {report.status}, and stays {report.visibility} while its Campaign is.")
        say(f"`tfp-cas visibility {campaign} listed --campaign` lifts that limit for all of its Problems.")
    else:
        say(f"{name} is {'now' if report.changed else 'already'} {report.status} and {report.visibility}.")
    if report.archived_problems:
        say(f"{counted(report.archived_problems, 'open Problem')} archived with it.")
    say_store(report.store)


def render_archiving(report: ArchiveReport) -> None:
    if report.slug:
        render_lifecycle(report)
        return
    already = f" {len(report.unchanged_slugs):,} already had that status." if report.unchanged_slugs else ""
    say(f"{counted(len(report.changed_slugs), report.kind.capitalize())} now {report.status}.{already}")
    if report.archived_problems:
        say(f"{counted(report.archived_problems, 'open Problem')} archived with them.")
    say_store(report.store)
