import os
from threading import Thread
from typing import Annotated

import typer

from ...reconcile import LoginReport, Registry, usage_error
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import say, tell

app = new_app()


def _render(report: LoginReport) -> None:
    if report.user is None:
        say(f"Signed out of {report.store}.")
    else:
        say(f"Signed in to {report.store} as {report.user} ({' '.join(report.scope)}).")
        tell(f"The tokens are kept in {report.folder}")


@command(app, _render)
def login(
    cli: Invocation,
    url: Annotated[str, typer.Argument(metavar="URL", envvar="TFP_CAS_REMOTE", help="The server's address.")],
    scope: Annotated[
        list[str] | None, typer.Option(metavar="WORDS", help="Ask for less than all that you may do, such as: read.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the consent page, and do not only print its address.")] = True,
    logout: Annotated[bool, typer.Option("--logout", help="Revoke this machine's login, and delete it.")] = False,
) -> LoginReport:
    """You allow it in a browser that has opened your invitation. Every command with --remote URL then acts as you."""
    if logout:
        if scope:
            raise usage_error("--logout ends the whole login. Drop --scope.")
        return Registry.logout(url)

    def open_url(address: str) -> None:
        tell(f"To sign in, open this in a browser on this machine: {address}")
        if browser:
            import webbrowser

            # Some browsers do not return until they are closed.
            Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    report = Registry.login(url, open_url, scope=scope)
    if os.environ.get("TFP_CAS_TOKEN"):
        tell("TFP_CAS_TOKEN is set, and comes before this login. Unset it to use the login.")
    return report
