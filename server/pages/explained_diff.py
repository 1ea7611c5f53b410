"""The explained diff, drawn as `diff --html` draws it."""

from markupsafe import Markup
from msgspec.structs import replace

from ...reconcile import DiffReport
from ..diff_page.rendering import fragment_of


def explained(report: DiffReport) -> Markup:
    # The page's form carries the diff's id, nothing is sent in shards, and a server's path is not a visitor's business.
    return Markup(fragment_of(replace(report, diff_id=None, shards=None, store="the one that these pages show")))
