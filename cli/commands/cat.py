from base64 import b64encode
from typing import Annotated

import typer

from ...reconcile import Report
from ..command import IncludeSealed, already_written, command, new_app
from ..invocation import Invocation
from ..terminal import write_file

app = new_app()


class CatReport(Report):
    address: str
    size_bytes: int
    content_base64: str


@command(app, already_written)
def cat(
    cli: Invocation,
    address: Annotated[str, typer.Argument(metavar="sha256:HEX", help="The hash, as `show` gives it.")],
    include_sealed: IncludeSealed = False,
) -> CatReport | None:
    """It is checked against the hash first. A pipe or a file gets its exact bytes, and a terminal gets escaped text."""
    with cli.registry().open_object(address, include_sealed=include_sealed) as stream:
        if cli.json:
            data = stream.read()
            return CatReport(address, len(data), b64encode(data).decode())
        write_file(stream)
    return None
