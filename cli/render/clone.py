"""What `clone` and `pull` did."""

import shlex

from ...reconcile import CloneReport, counted
from ..terminal import Toned, say, say_store, some_of


def render_clone(report: CloneReport) -> None:
    say(f"Cloned {counted(report.problems, 'Problem')} from {report.source}: what {report.user} may list.")
    if report.withheld_files:
        say(f"It has only the hash of {counted(report.withheld_files, 'sealed file')}.")
    say(f"Use it with --store {shlex.quote(report.store or '')}, and update it with `tfp-cas pull`.")


def render_pull(report: CloneReport) -> None:
    counts = f"{report.added:,} added, {report.changed:,} changed, {len(report.removed):,} removed"
    say(f"Pulled from {report.source}: {counts}. The clone has {counted(report.problems, 'Problem')}.")
    if report.removed:
        slugs = some_of(report.removed)
        say(Toned(f"Removed, since the source no longer lists them for {report.user}: {slugs}", "changed"))
    say_store(report.store)
