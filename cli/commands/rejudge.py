from typing import Annotated

import typer

from ...reconcile import RejudgeReport, counted, effect_sentences
from ..command import Slug, command, new_app
from ..invocation import Invocation
from ..terminal import Toned, say, say_store

app = new_app()


def _render(report: RejudgeReport) -> None:
    for each in report.changed:
        say(str(each))
    if report.effect.answers:
        say(Toned(next(effect_sentences([report.effect], report.changed)), "strong"))
    elif not (report.queued or report.from_queue):
        say(f"{report.effect.slug} has no answer to judge again.")
    if report.from_queue:
        say(f"Judged {counted(report.from_queue, 'answer')} that had been waiting for a checker.")
    if report.queued:
        say(f"Queued {counted(report.queued, 'answer')} for the server's runner.")
    if report.dry_run:
        say("Nothing was recorded. Run it without --dry-run to record these results.")
    say_store(report.store)


@command(app, _render)
def rejudge(
    cli: Invocation,
    slug: Slug,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and record nothing.")] = False,
) -> RejudgeReport:
    """For the Problem's owner or an administrator. It costs no quota, and what reviewers decided stands."""
    return cli.registry().rejudge(slug, dry_run=dry_run)
