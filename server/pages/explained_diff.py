"""The explained diff, drawn as `diff --html` draws it."""

from markupsafe import Markup
from msgspec.structs import replace

from ...reconcile.explain.report import DiffReport
from ..diff_page.rendering import fragment_of
from .visit import Visit


def explained(visit: Visit, report: DiffReport) -> Markup:
    return Markup(fragment_of(report if visit.entrance.is_local else replace(report, store="this server's")))
