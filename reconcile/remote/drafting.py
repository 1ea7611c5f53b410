"""`draft --remote`."""

from msgspec import UNSET

from ...cas.errors import usage_error
from ..decide.diff_id import is_diff_id
from ..decide.preparation import PlanOptions
from ..package.file_tree import Source
from ..publish.drafting import checked_package
from ..publish.receipt import DraftReport
from ..shards.sending import Sharding, send_in_shards
from ..state.cursors import CursorMove, cursor_text
from ..state.session import Session
from .basic_destination import BasicDestination
from .connection import Connection
from .full_destination import WHOLE_PACKAGE_TOOL, FullDestination

_UPLOAD_TOOLS = ("request_authoring_upload", "validate_authoring_upload", "publish_authoring_upload")


def draft(
    connection: Connection,
    session: Session,
    source: Source,
    expect: str | None,
    cursor: CursorMove | None,
    options: PlanOptions,
    sharding: Sharding,
) -> DraftReport:
    if cursor:
        # On the wire, a NaN would quietly become null.
        cursor_text([cursor.expected, None if cursor.to is UNSET else cursor.to])
    package = checked_package(session, source, expect, options)
    destination: FullDestination | BasicDestination
    if connection.offers(WHOLE_PACKAGE_TOOL):
        destination = FullDestination(connection)
    else:
        _require_basic_tools_suffice(connection, expect, cursor)
        destination = BasicDestination(connection)
    destination.require_author()
    report = send_in_shards(destination, package, sharding, cursor, expect, options.replace_checker)
    if isinstance(destination, BasicDestination):
        destination.complete(report, package)
    return report


def _require_basic_tools_suffice(connection: Connection, expect: str | None, cursor: CursorMove | None) -> None:
    if missing := [tool for tool in _UPLOAD_TOOLS if not connection.offers(tool)]:
        raise usage_error(f"{connection.url} takes no packages: it has no tool {missing[0]}. Check the URL.")
    cure = "or use a server that runs this version of tfp-cas."
    if cursor:
        raise usage_error(f"{connection.url} cannot move a cursor with a publication. Drop --cursor, {cure}")
    if is_diff_id(expect):
        raise usage_error(f"{connection.url} cannot check a diff id. Give --expect the plan hash from `lint`, {cure}")
