"""`draft --remote`."""

from pathlib import Path

from ..reconcile import CursorMove
from ..reconcile.publish.drafting import checked_package
from ..reconcile.publish.receipt import DraftReport
from ..reconcile.remote.connection import Connection
from ..reconcile.remote.destination import RemoteDestination
from ..reconcile.shards.sending import Sharding, send_in_shards
from ..reconcile.state.caller import LOCAL_USER, Caller
from ..reconcile.state.cursors import cursor_text
from .invocation import Invocation
from .terminal import tell


def remote_draft(
    cli: Invocation, folder: Path, url: str, expect: str | None, cursor: CursorMove | None, sharding: Sharding
) -> DraftReport:
    if cli.now or cli.user != LOCAL_USER:
        tell("--as and --now simulate nothing on a server: the token says who you are, and its clock says when.")
    if cursor:
        # On the wire, a NaN would quietly become null.
        cursor_text([cursor.expected, cursor.to])
    with Connection(url) as connection:
        package = checked_package(cli.registry_at(None).session, folder, expect)
        cli.end_progress()
        destination = RemoteDestination(connection)
        Caller(destination.identity.user, frozenset(destination.identity.abilities), has_token=True).require_author()
        report = send_in_shards(destination, package, sharding, cursor)
    report.store = connection.url
    return report
