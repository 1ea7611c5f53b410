"""`--remote URL` and TFP_CAS_REMOTE."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from ..reconcile import LOCAL_USER, Registry
from .terminal import tell

if TYPE_CHECKING:
    from .invocation import Invocation


def connect(cli: "Invocation", url: str, on_change: Callable[[], None] | None = None) -> Registry:
    """The store that a server offers, which has Registry's methods. It is closed when the command ends."""
    if cli.now or cli.user != LOCAL_USER:
        tell("--as and --now simulate nothing on a server: the token says who you are, and its clock says when.")

    def on_retry(message: str) -> None:
        cli.end_progress()
        tell(message)

    connection = Registry.connect(url, progress=cli.progress, on_retry=on_retry, on_change=on_change)
    cli.opened = cast(Registry, cli.enter_context(connection))
    return cli.opened
