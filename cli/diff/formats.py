"""Write a report in the formats that were asked for, once or as a stream."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from ...reconcile import DiffReport, Failure, TfpCasError
from ..output import JsonOutput
from ..terminal import Toned, say

_CLEAR_SCREEN = "\x1b[H\x1b[2J"


class Formats(Struct):
    """The output options. `publish_command` is the `draft` command for the same package, without its `--expect`."""

    json: bool
    markdown: bool
    html: Path | None
    list_all: bool
    publish_command: str | None = None

    def save(self, report: DiffReport) -> None:
        if self.html:
            from ...server.diff_page.rendering import page_of

            try:
                self.html.write_bytes(page_of(report, self.publish_command).encode())
            except OSError as error:
                message = (
                    f"{self.html} cannot be written ({error.strerror}). Name a file in a folder that you can write to."
                )
                raise TfpCasError("io_error", message) from error

    def show(self, report: DiffReport) -> None:
        if self.json:
            JsonOutput().finish(report)
        elif self.markdown:
            from .markdown import markdown_of

            sys.stdout.buffer.write(
                markdown_of(report, list_all=self.list_all, publish_command=self.publish_command).encode()
            )
        else:
            from .text import render_text

            render_text(report, list_all=self.list_all, publish_command=self.publish_command)

    def follow(self, reports: Iterable[DiffReport]) -> None:
        """Until Ctrl-C, which is how a watch ends and so no failure."""
        is_text = not self.json and not self.markdown
        with suppress(KeyboardInterrupt):
            for report in reports:
                self.save(report)
                if is_text and sys.stdout.isatty():
                    sys.stdout.write(_CLEAR_SCREEN)
                self.show(report)
                if is_text:
                    if isinstance(report.error, Failure):
                        say(Toned(f"error ({report.error.code}): ", "removed"), report.error.message)
                    say(Toned("Watching for changes. Ctrl-C stops.", "faint"))
                    say()
                sys.stdout.flush()
