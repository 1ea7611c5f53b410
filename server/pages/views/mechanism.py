"""A Skill, protocol, Contract or checker, and its files."""

from functools import partial
from urllib.parse import quote

from starlette.responses import Response

from ....reconcile import ListedFile, MechanismReport, TfpCasError, quoted
from ..files import download, preview_of
from ..paging import part_of
from ..routing import Section
from ..visit import Page, Visit

section = Section()


@section.page("/mechanisms/{name}", for_guests=True)
def mechanism(visit: Visit, name: str) -> Page:
    shown = visit.registry.show_mechanism(name)
    campaign = visit.query("campaign") or None
    problems = visit.registry.users_of_mechanism(name, campaign=campaign, after=visit.query("after"))
    addresses = {each.path: f"/mechanisms/{name}/files/{quote(each.path)}" for each in shown.files}
    file = _file(shown, visit.query("file")) if visit.query("file") else _main_file(shown)
    preview = file and preview_of(
        partial(visit.registry.open_mechanism_file, name, file.path), file.media_type, file.size_bytes
    )
    values = {"files": part_of(visit, shown.files), "addresses": addresses, "file": file, "preview": preview}
    return Page("mechanism", {"shown": shown, "used_by": problems}, values)


@section.page("/mechanisms/{name}/files/{path:path}", for_guests=True, has_twin=False)
def mechanism_file(visit: Visit, name: str, path: str) -> Response:
    file = _file(visit.registry.show_mechanism(name), path)
    return download(visit.registry.open_mechanism_file(name, path), path.rpartition("/")[2], file.media_type)


def _file(shown: MechanismReport, path: str) -> ListedFile:
    if found := next((each for each in shown.files if each.path == path), None):
        return found
    raise TfpCasError("not_found", f"{shown.id} has no file {quoted(path)}.")


def _main_file(shown: MechanismReport) -> ListedFile | None:
    """A Skill's instructions, or a checker's script."""
    is_checker = shown.kind == "verifier_implementation"
    return next((each for each in shown.files if is_checker or each.path == "SKILL.md"), None)
