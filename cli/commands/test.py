from itertools import groupby

from ...reconcile import FixturesReport, counted, summary_of
from ..command import Package, command, new_app
from ..invocation import Invocation
from ..render.evidence import render_evidence
from ..terminal import Toned, say, say_store

app = new_app()


def _render(report: FixturesReport) -> None:
    for (file, stage, image), group in groupby(
        report.conformance, lambda each: (each.file, each.stage_key, each.image_ref)
    ):
        rows = [(each, summary_of(each.expected, each.expected_score)) for each in group]
        name_width = max(len("fixture"), *(len(each.fixture) for each, _ in rows))
        width = max(len("expected"), *(len(expected) for _, expected in rows))
        say(Toned(f"{file}: {stage}", "strong"), Toned(f" ({image})", "faint"))
        say(Toned(f"        {'fixture':{name_width}}  {'expected':{width}}  actual", "faint"))
        for each, expected in rows:
            mark = Toned("  pass", "added") if each.passed else Toned("  FAIL", "removed")
            say(mark, f"  {each.fixture:{name_width}}  {expected:{width}}  {summary_of(each.actual, each.score)}")
            render_evidence(each.reason, each.evidence, each.detail)
    for stage in report.untested:
        say(Toned(f"{stage} has no fixtures.", "faint"))
    if not report.conformance:
        say("There are no fixtures to run.")
    elif report.ok:
        say(Toned(f"{counted(len(report.conformance), 'fixture')} passed.", "added"))
    for note in report.notes:
        say(Toned(note.message, "faint"))
    say_store(report.store)


@command(app, _render)
def test(cli: Invocation, folder: Package) -> FixturesReport:
    """Scripts and images run in a sandbox. The store records their results, and draft refuses one that failed."""
    return cli.registry(folder).test(folder)
