from itertools import groupby

from ...reconcile.checkers.run_result import summary_of
from ...reconcile.model.findings import counted
from ...reconcile.verify.testing import FixturesReport
from ..command import Package, command, new_app
from ..invocation import Invocation
from ..render.outcome import render_grounds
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
            render_grounds(each.reason, each.evidence, each.detail)
    for stage in report.untested:
        say(Toned(f"{stage} has no fixtures.", "faint"))
    if not report.conformance:
        say("There are no fixtures to run.")
    elif report.ok:
        say(Toned(f"{counted(len(report.conformance), 'fixture')} passed.", "added"))
    say_store(report.store)


@command(app, _render)
def test(cli: Invocation, folder: Package) -> FixturesReport:
    """Scripts and images run in a sandbox."""
    return cli.registry_at(cli.find_store(folder)).test(folder)
