from typing import Annotated

import typer

from ...reconcile import Report
from ..command import command, new_app
from ..invocation import Invocation
from ..terminal import say

app = new_app()


class BrowseReport(Report):
    """Written as soon as the pages are served. `url` lets one browser in, once."""

    url: str


def _render(report: BrowseReport) -> None:
    say(f"Browsing {report.store or 'an empty store'}. This link lets one browser in. Ctrl-C stops the pages.")
    say(report.url)


@command(app, _render)
def browse(
    cli: Invocation,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="By default, a free one.")] = 0,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only print the link. So does --json.")] = False,
) -> BrowseReport | None:
    """The pages answer only on this machine, and act as --as. To share a store, use `serve`."""
    from ...server.listener import Listener
    from ...server.pages.local import HOST, local_pages
    from ...server.pages.opening import opened_in_browser

    registry = cli.registry()
    if registry.store_name or cli.named_store is not None:
        # A store that is misnamed or cannot be read is reported here, and not on each page.
        registry.identity()
    pages, path = local_pages(registry)
    with Listener(HOST, port) as listener:
        report = BrowseReport(listener.url + path, store=cli.store_name)

        def announce() -> None:
            if cli.json:
                cli.output.finish(report)
                return
            _render(report)
            if not no_open:
                cli.enter_context(opened_in_browser(report.url))

        listener.run(pages, announce)
    return None
