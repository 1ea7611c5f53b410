from ...reconcile import Benchmark, PublishedSealing, ShowReport, counted
from ..command import command, new_app
from ..invocation import Invocation
from ..listing_options import At, Revision
from ..render.events import credit, summary, who_and_when
from ..terminal import Toned, readable_size, say, say_fields, say_text

app = new_app()


def _render(report: ShowReport) -> None:
    problem, revision = report.problem, report.revision
    say(Toned(f"{problem.slug}@{revision.revision_number}", "strong"), f"  {problem.title}")
    benchmark = revision.benchmark
    fields: dict[str, object] = {
        "summary": problem.summary,
        "problem": f"{problem.id}, {problem.structure}, {problem.status}, {problem.visibility}",
        "owner": problem.owner,
        "campaign": problem.campaign,
        "priority": problem.priority_weight,
        "revision": f"{revision.id}, {revision.revision_number} of {problem.current_revision_number}",
        "published": f"{revision.created_at} by {credit(report.created_by, report.proposed_by)}",
        "last change": f"{summary(report.last_change)}, {who_and_when(report.last_change)}",
        "adopted": "from a hosted receipt, so its content is the author's word" if report.adopted else None,
        "note": revision.changelog_md,
        "benchmark": benchmark and _benchmark(benchmark),
        "contract": revision.verifier_contract_id,
        "skills": ", ".join(each.skill_version_id for each in revision.skill_refs) or None,
    }
    if revision.sealing:
        fields |= _sealing(revision.sealing, report.sealed_keys)
    for each in revision.verifier_input_bindings:
        what = f"{each.url or each.filename}, {each.media_type}, {readable_size(each.size_bytes)}"
        fields[f"input {each.key}"] = f"{what}, {each.content_hash}"
    say_fields(fields | {"statement": report.statement_hash, "store": report.store})
    say()
    say_text(revision.statement_md)


def _benchmark(benchmark: Benchmark) -> str:
    unit = f" ({benchmark.unit})" if benchmark.unit else ""
    baseline = "" if benchmark.baseline is None else f", baseline {benchmark.baseline}"
    return f"{benchmark.direction} {benchmark.metric_name}{unit}{baseline}"


def _sealing(sealing: PublishedSealing, keys: list[str]) -> dict[str, object]:
    limit, closes, scores = sealing.submission_limit, sealing.submission_closes_at, sealing.score_release.release_at
    state = f"released {sealing.unsealed_at}" if sealing.unsealed_at else f"sealed until {sealing.sealed_until}"
    return {
        "sealing": f"{', '.join(keys)}: {state} ({sealing.evaluation_id})",
        "released early": sealing.release_event and sealing.release_event.reason_md,
        "submissions": f"close at {closes}" if closes else "have no closing date",
        "quota": f"{counted(limit.max_submissions, 'submission')} per user in {counted(limit.window_hours, 'hour')}",
        "scores": "released" if sealing.unsealed_at else f"withheld until {scores}" if scores else "shown at once",
        "entries": sealing.entries,
    }


@command(app, _render)
def show(cli: Invocation, name: Revision, at: At = None) -> ShowReport:
    return cli.registry().show(name, at=at)
