"""A Problem's statement and inputs. A `name` is `SLUG` or `SLUG@N`."""

from functools import partial
from typing import Any
from urllib.parse import quote

from starlette.responses import Response

from ....reconcile import Report, ShowReport
from ..files import download, preview_of
from ..routing import Section
from ..visit import Page, Visit

section = Section()


def problem_page(visit: Visit, name: str, template: str, reports: dict[str, Report], **values: Any) -> Page:
    """A page under a Problem's heading and tabs."""
    frame = {"shown": visit.registry.show(name), "materials": visit.registry.materials(name)}
    return Page(template, reports | frame, values | {"name": name})


@section.page("/problems/{name}", for_guests=True)
def statement(visit: Visit, name: str) -> Page:
    shown, materials = visit.registry.show(name), visit.registry.materials(name)
    bindings = shown.revision.verifier_input_bindings
    readable = [each for each in bindings if not each.url and each.key not in materials.under_seal]
    previews = {
        each.key: preview_of(
            partial(visit.registry.open_input, _pinned(shown), each.key), each.media_type, each.size_bytes
        )
        for each in readable
    }
    addresses = {each.key: f"/problems/{_pinned(shown)}/inputs/{quote(each.key)}" for each in readable}
    # A statement may show or link an input by the path that it had in the package.
    files = {f"reference/{each.filename}": addresses[each.key] for each in readable}
    values = {"name": name, "previews": previews, "addresses": addresses, "files": files}
    return Page("problem", {"shown": shown, "materials": materials}, values)


@section.page("/problems/{name}/inputs/{key}", for_guests=True, has_twin=False)
def reference_input(visit: Visit, name: str, key: str) -> Response:
    shown = visit.registry.show(name)
    stream = visit.registry.open_input(_pinned(shown), key)
    binding = next(each for each in shown.revision.verifier_input_bindings if each.key == key)
    return download(stream, binding.filename or key, binding.media_type)


def _pinned(shown: ShowReport) -> str:
    return f"{shown.problem.slug}@{shown.revision.revision_number}"
