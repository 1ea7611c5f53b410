"""The Inbox, and the uploads in it."""

from pathlib import Path

from ....reconcile import Failure, TfpCasError, usage_error
from ..explained_diff import explained
from ..routing import Section
from ..visit import Page, Redirect, Visit

section = Section()


@section.page("/inbox")
def inbox(visit: Visit) -> Page:
    places = {name: visit.query(f"{name}_after") for name in ("uploads", "proposals", "closed", "reviews")}
    return Page("inbox", {"inbox": visit.registry.inbox(**places)})


def chosen_archive(files: dict[str, Path]) -> Path:
    if (archive := files.get("package")) is None or archive.suffix.lower() != ".zip":
        raise usage_error("Choose a .zip of the folder that holds problem.json or campaign.json.")
    return archive


@section.action
def upload(visit: Visit) -> Redirect:
    with visit.files() as files:
        saved = visit.registry.upload(chosen_archive(files))
        if saved.upload_id is None and isinstance(saved.error, Failure):
            raise TfpCasError(saved.error.code, saved.error.message, errors=saved.errors)
    return Redirect(f"/inbox/uploads/{saved.upload_id}")


@section.page("/inbox/uploads/{name}")
def saved_upload(visit: Visit, name: str) -> Page:
    diff = visit.registry.diff_upload(name, replace_checker=bool(visit.query("replace_checker")))
    return Page("upload", {"diff": diff}, {"name": name, "drawn": explained(diff)})


@section.action
def publish(visit: Visit) -> Redirect:
    name, registry, replacing = visit.text("id"), visit.registry, bool(visit.query("replace_checker"))
    # The terms hold the publication to the diff that was read, up to the moment at which it is written.
    [terms] = registry.approve_uploads([name], expect=visit.required("diff_id"), replace_checker=replacing).terms
    validated = registry.validate(name, with_plan=False, terms=terms)
    if isinstance(validated.error, Failure):
        raise TfpCasError(validated.error.code, validated.error.message, errors=validated.errors)
    receipt = registry.apply(name, validated.plan_hash or "", terms=terms)
    work = receipt.campaign or receipt.problems[0]
    place = f"/{'campaigns' if receipt.campaign else 'problems'}/{work.slug}"
    return Redirect(place, f"Published. {work.slug} is {work.visibility}.")


@section.action
def discard(visit: Visit) -> Redirect:
    visit.registry.remove_uploads(visit.text("id"))
    return Redirect("/inbox", "The upload is discarded.")
