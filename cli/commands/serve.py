import os
from pathlib import Path
from typing import Annotated, Any

import typer

from ...reconcile import Report, usage_error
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


def _setting(name: str, description: str, **options: Any) -> Any:
    """An option that an environment variable can also set."""
    return typer.Option(envvar=f"TFP_CAS_{name}", help=description, **options)


@command(app, _render)
def serve(
    cli: Invocation,
    port: Annotated[
        int | None, _setting("PORT", f"{_DEFAULT_PORT} by default; 0 takes a free one.", metavar="N", min=0, max=65535)
    ] = None,
    host: Annotated[str | None, _setting("HOST", f"{_DEFAULT_HOST} by default.", metavar="ADDRESS")] = None,
    public_url: Annotated[
        str | None, _setting("PUBLIC_URL", "The https:// address of a proxy in front of this server.", metavar="URL")
    ] = None,
    toolkit: Annotated[
        Path | None,
        _setting(
            "TOOLKIT", "The wheel that get_authoring_toolkit offers.", metavar="WHEEL", exists=True, dir_okay=False
        ),
    ] = None,
    stdio: Annotated[bool, typer.Option("--stdio", help="Serve one client on stdin and stdout.")] = False,
    run_checkers: Annotated[
        bool, _setting("RUN_CHECKERS", "Run authors' checkers in a sandbox, on their fixtures and on Submissions.")
    ] = False,
    public: Annotated[bool, _setting("PUBLIC", "Show listed work to visitors who have not signed in.")] = False,
    request_log: Annotated[bool, _setting("REQUEST_LOG", "Write a line to stderr for each request.")] = True,
    new_signing_key: Annotated[
        bool, typer.Option("--new-signing-key", help="Replace the key that signs URLs, if it may have leaked.")
    ] = False,
) -> ServeReport | None:
    """Over HTTP, each caller signs in, or has a token from `user token`. Over stdio, the caller is --as."""
    for_http = {"PORT": port, "HOST": host, "PUBLIC_URL": public_url, "TOOLKIT": toolkit, "PUBLIC": public or None}
    # The environment may hold the settings of another server on this machine.
    typed = [each for name, each in for_http.items() if each is not None and f"TFP_CAS_{name}" not in os.environ]
    if stdio and (cli.json or typed or new_signing_key):
        raise usage_error("--stdio speaks only MCP. Drop --json, and the options that are for HTTP, such as --port.")
    from ...server.checker_runner import start_checker_runner
    from ...server.served_store import ServedStore

    def open_store() -> ServedStore:
        registry = cli.registry()
        if run_checkers:
            registry.allow_authors_checkers()
        served = ServedStore(registry)
        start_checker_runner(served, tell, authors_code=run_checkers)
        return served

    if stdio:
        from ...server.stdio import serve_stdio

        serve_stdio(open_store(), cli.user)
        return None
    from ...server.application import application
    from ...server.listener import Listener
    from ...server.site import Site, Toolkit, checked_public_url

    host, public_url = host or _DEFAULT_HOST, public_url and checked_public_url(public_url)
    wheel = Toolkit(toolkit) if toolkit else None
    with Listener(host, _DEFAULT_PORT if port is None else port) as listener:
        if not (listener.is_loopback or public_url):
            tell("This is plain HTTP, open to other machines. Put a TLS proxy in front, and name it with --public-url.")
        served, url = open_store(), public_url or listener.url
        signing_key = served.ask(lambda registry: registry.register_server(url, new_key=new_signing_key))
        site = Site(host, public_url, wheel, signing_key)
        report = ServeReport(f"{url}/mcp", store=cli.store_name)
        listener.run(
            application(served, site, public=public, logs_requests=request_log),
            on_ready=lambda: cli.output.finish(report) if cli.json else _render(report),
        )
    return None
