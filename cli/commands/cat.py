import shutil
import sys
from base64 import b64encode
from typing import Annotated

import typer

from ...reconcile import Report
from ..command import IncludeSealed, command, new_app
from ..invocation import Invocation
from ..terminal import say_text

app = new_app()


class CatReport(Report):
    address: str
    size_bytes: int
    content_base64: str


@command(app, lambda _: None)
def cat(
    cli: Invocation,
    address: Annotated[str, typer.Argument(metavar="sha256:HEX")],
    include_sealed: IncludeSealed = False,
) -> CatReport | None:
    """They are checked against their hash first. A terminal gets them as escaped text; a pipe or file, exactly."""
    with cli.registry().open_object(address, include_sealed=include_sealed) as stream:
        if cli.json:
            data = stream.read()
            return CatReport(address, len(data), b64encode(data).decode())
        if sys.stdout.isatty():
            for line in stream:
                say_text(line.decode(errors="backslashreplace"))
        else:
            shutil.copyfileobj(stream, sys.stdout.buffer)
    return None
