"""Submitting an answer, Submissions and their review, and the leaderboard."""

from functools import partial
from typing import cast
from urllib.parse import quote

from starlette.responses import Response

from ....reconcile import Decision, TfpCasError, counted, quoted, usage_error
from ..chart import chart_of
from ..files import download, preview_of
from ..paging import part_of
from ..routing import Section
from ..visit import Page, Redirect, Visit
from .problem import problem_page

section = Section()

_SUBMISSIONS_PER_PAGE = 50


@section.page("/problems/{name}/submit")
def answer_form(visit: Visit, name: str) -> Page:
    return problem_page(visit, name.partition("@")[0], "submit", {})


@section.action
def submit(visit: Visit) -> Redirect:
    # The Attempt pins the revision, so the answer cannot go to one that its sender has not read.
    attempt = visit.registry.attempt(visit.text("slug"))
    if attempt.problem_revision_id != visit.text("revision_id"):
        message = f"The Problem was revised while you were answering. Read revision {attempt.revision_number} first."
        raise TfpCasError("stale_server_state", message)
    with visit.files() as files:
        artifacts = {field.removeprefix("artifact:"): path for field, path in files.items()}
        summary = visit.text("summary") or None
        done = visit.registry.submit(attempt.slug, artifacts, summary=summary, attempt=attempt.attempt_id)
    left = "" if done.quota.remaining is None else f" Your quota allows {counted(done.quota.remaining, 'more answer')}."
    # On a server, the page says that it is queued, and the reason is for the operator.
    waiting = f" {done.waiting}" if done.waiting and visit.entrance.is_local else ""
    return Redirect(f"/submissions/{done.submission.id}", f"Your answer is recorded.{left}{waiting}")


@section.page("/problems/{name}/submissions", for_guests=True)
def submissions(visit: Visit, name: str) -> Page:
    user, after = visit.query("user") or None, visit.query("after") or None
    listed = visit.registry.submissions(name.partition("@")[0], user=user, after=after, limit=_SUBMISSIONS_PER_PAGE)
    return problem_page(visit, name, "submissions", {"listed": listed})


@section.page("/problems/{name}/leaderboard", for_guests=True)
def leaderboard(visit: Visit, name: str) -> Page:
    board = visit.registry.leaderboard(name)
    chart = chart_of(board.records, board.benchmark.baseline if board.benchmark else None)
    return problem_page(
        visit, name, "leaderboard", {"board": board}, entries=part_of(visit, board.entries), chart=chart
    )


@section.page("/submissions/{name}", for_guests=True)
def submission(visit: Visit, name: str) -> Page:
    report = visit.registry.submission(name)
    shown = report.submission
    previews = {
        each.role: preview_of(partial(visit.registry.open_artifact, name, each.role), each.media_type, each.size_bytes)
        for each in shown.artifacts
    }
    addresses = {each.role: f"/submissions/{name}/files/{quote(each.role, safe='')}" for each in shown.artifacts}
    revision = f"{shown.slug}@{shown.revision_number}"
    return problem_page(visit, revision, "submission", {"report": report}, previews=previews, addresses=addresses)


@section.page("/submissions/{name}/files/{role}", for_guests=True, has_twin=False)
def artifact(visit: Visit, name: str, role: str) -> Response:
    stream = visit.registry.open_artifact(name, role)
    file = next(each for each in visit.registry.submission(name).submission.artifacts if each.role == role)
    return download(stream, file.filename, file.media_type)


@section.action
def withdraw(visit: Visit) -> Redirect:
    visit.registry.withdraw(visit.text("id"))
    return visit.back("The Submission is withdrawn.")


@section.action
def nominate(visit: Visit) -> Redirect:
    visit.registry.nominate(visit.text("id"))
    return visit.back("This is now your final entry.")


@section.action
def review(visit: Visit) -> Redirect:
    name, typed = visit.text("id"), visit.text("score").strip()
    try:
        score = float(typed) if typed else None
    except ValueError:
        raise usage_error(f"{quoted(typed)} is not a score. Write a number such as 0.75.") from None
    stages = visit.registry.submission(name).submission.stages
    if any(each.stage_key == visit.text("stage") and each.result != "pending" for each in stages):
        raise TfpCasError("stale_server_state", "That stage has been decided since you opened this page.")
    visit.registry.review(name, cast(Decision, visit.text("result")), visit.text("reason"), score=score)
    return Redirect("/inbox", "Your review is recorded.")
