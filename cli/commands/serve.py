from pathlib import Path
from typing import Annotated

import typer

from ...cas.errors import usage_error
from ...reconcile.model.reports import Report
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import say, tell

app = new_app()

_DEFAULT_HOST, _DEFAULT_PORT = "127.0.0.1", 8750


class ServeReport(Report):
    """Written as soon as the server listens. With --stdio, stdout carries the protocol instead."""

    url: str


def _render(report: ServeReport) -> None:
    say(f"Serving {report.store} at {report.url}")


@command(app, _render)
def serve(
    cli: Invocation,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help=f"{_DEFAULT_PORT} by default; 0 takes a free one.")
    ] = None,
    host: Annotated[str | None, typer.Option(metavar="ADDRESS", help=f"{_DEFAULT_HOST} by default.")] = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The https:// address of a proxy in front of this server.")
    ] = None,
    toolkit: Annotated[
        Path | None,
        typer.Option(metavar="WHEEL", exists=True, dir_okay=False, help="The wheel that get_authoring_toolkit offers."),
    ] = None,
    stdio: Annotated[bool, typer.Option("--stdio", help="Serve one client on stdin and stdout.")] = False,
    run_checkers: Annotated[
        bool, typer.Option("--run-checkers", help="Run the fixtures of authors' checkers, in a sandbox.")
    ] = False,
) -> ServeReport | None:
    """Over HTTP, each caller needs a token from `user token`. Over stdio, the caller is --as."""
    if stdio and (cli.json or (port, host, public_url, toolkit) != (None, None, None, None)):
        raise usage_error("--stdio speaks only MCP. Drop --json, --port, --host, --public-url and --toolkit.")
    from ...server.checker_runner import start_checker_runner
    from ...server.served_store import ServedStore

    def open_store() -> ServedStore:
        served = ServedStore(cli.registry())
        if run_checkers:
            start_checker_runner(served, tell)
        return served

    if stdio:
        from ...server.stdio import serve_stdio

        serve_stdio(open_store(), cli.user)
        return None
    from ...server.listener import Listener
    from ...server.site import Site, Toolkit

    host = host or _DEFAULT_HOST
    site = Site(host, public_url, Toolkit(toolkit) if toolkit else None)
    with Listener(host, _DEFAULT_PORT if port is None else port) as listener:
        if not (listener.is_loopback or site.public_url):
            tell("This is plain HTTP, open to other machines. Put a TLS proxy in front, and name it with --public-url.")
        served = open_store()
        report = ServeReport(f"{site.public_url or listener.url}/mcp", store=cli.store_name)
        listener.run(served, site, on_ready=lambda: cli.output.finish(report) if cli.json else _render(report))
    return None
