"""Open a one-time link in the user's browser."""

import os
import sys
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread


@contextmanager
def opened_in_browser(url: str) -> Iterator[None]:
    """The browser is given a private file that leads to the link, since any user can read a command's arguments."""
    # With no desktop, a text browser would take over the terminal.
    has_desktop = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    with TemporaryDirectory(prefix="tfp-cas-") as folder:
        if has_desktop:
            file = Path(folder, "browse.html")
            file.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={escape(url)}">')
            # Some browsers' commands return only once the browser is closed.
            Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()
        yield
