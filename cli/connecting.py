"""`--remote URL`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..reconcile import Registry
from ..reconcile.state.caller import LOCAL_USER
from .invocation import Invocation
from .terminal import tell

if TYPE_CHECKING:
    from ..reconcile.remote.registry import RemoteRegistry


def connect(cli: Invocation, url: str) -> RemoteRegistry:
    """The store that a server offers. It is closed when the command ends."""
    if cli.now or cli.user != LOCAL_USER:
        tell("--as and --now simulate nothing on a server: the token says who you are, and its clock says when.")

    def on_retry(message: str) -> None:
        cli.end_progress()
        tell(message)

    return cli.enter_context(Registry.connect(url, progress=cli.progress, on_retry=on_retry))
