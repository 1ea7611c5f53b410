import shlex
from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import InitReport
from ..command import command, new_app
from ..invocation import Invocation
from ..read_options import (
    AllRows,
    Columns,
    Delimiter,
    Encoding,
    FormatOption,
    HeaderLine,
    NoQuotes,
    PadRows,
    read_options,
)
from ..terminal import Toned, say

app = new_app()


def _render(report: InitReport) -> None:
    for file in report.files:
        if not file.startswith("."):
            say(f"Wrote {Path(report.dir, file)}")
    if report.slug_from is None:
        say("Edit these, then run `tfp-cas lint` on the folder.")
        return
    say(f"Each slug ends with: {report.slug_from}")
    say(Toned("Public fields: ", "changed"), ", ".join(report.public_fields))
    if unusable := [name for name in report.unused_fields if name not in report.possible_answers]:
        say(f"Left out: {', '.join(unusable)}")
    if report.possible_answers:
        say(Toned("Left out, as they may give away the answer: ", "changed"), ", ".join(report.possible_answers))
        say("To use one, run init again in a new folder, with --seal FIELD to hide it or --public FIELD to show it.")
    if report.sealed_fields:
        say(Toned("Sealed fields: ", "added"), ", ".join(report.sealed_fields))
        say("Check the dates in template/problem.json.j2. Once published, they cannot be changed.")
        key = Path(report.dir, ".tfp-salt") if ".tfp-salt" in report.files else "that is already set"
        say(f"Keep a private copy of the salt's key, {key}. Later runs need the same one.")
    elif not report.possible_answers:
        say("If a public field is the answer, run init again in a new folder, with --seal FIELD.")
    say(f"Next: tfp-cas ingest SOURCE --campaign {shlex.quote(report.dir)} --dry-run")


@command(app, _render)
def init(
    cli: Invocation,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Its name becomes the slug.")],
    campaign: Annotated[bool, typer.Option("--campaign", help="Make a Campaign folder with one Problem.")] = False,
    checker: Annotated[bool, typer.Option("--checker", help="Make a Problem with a Python checker.")] = False,
    sealed_benchmark: Annotated[
        bool, typer.Option("--sealed-benchmark", help="Make a benchmark with sealed, salted answers.")
    ] = False,
    source: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="SOURCE", help="Make a Campaign that ingests this corpus. You can give several."
        ),
    ] = None,
    seal: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="With --from, keep this field from solvers.")
    ] = None,
    public: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD", help="With --from, publish this field though it is named like an answer."),
    ] = None,
    file_format: FormatOption = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    header_line: HeaderLine = None,
    columns: Columns = None,
    pad_rows: PadRows = False,
    no_quotes: NoQuotes = False,
    all_rows: AllRows = False,
) -> InitReport:
    return cli.registry(folder).init(
        folder,
        campaign=campaign,
        checker=checker,
        sealed_benchmark=sealed_benchmark,
        source=source or None,
        seal=seal or (),
        public=public or (),
        **read_options(file_format, delimiter, encoding, header_line, columns, pad_rows, no_quotes, all_rows),
    )
