from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import DEFAULT_BATCH, IngestReport, OnRepeat, usage_error
from ..command import already_written, command, new_app
from ..diff.formats import Formats
from ..invocation import Invocation
from ..plan_options import ReplaceChecker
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
from ..render.ingest import as_diff, render_ingest
from ..terminal import tell

app = new_app()


@command(app, already_written)
def ingest(
    cli: Invocation,
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="JSON Lines, JSON, CSV, TSV, Parquet or a folder. - reads stdin."),
    ],
    campaign: Annotated[Path, typer.Option(metavar="DIR", help="A Campaign folder with a template/.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    expect: Annotated[
        str | None, typer.Option(metavar="DIFF_ID", help="Publish exactly what that dry run showed, or refuse.")
    ] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Begin again, and revise what has changed.")] = False,
    cursor: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, the Campaign's slug and the first SOURCE's path.")
    ] = None,
    batch: Annotated[int, typer.Option(metavar="N", help="Commit every N records.")] = DEFAULT_BATCH,
    on_repeat: Annotated[OnRepeat, typer.Option(help="For a slug that comes again with other content.")] = "reject",
    replace_checker: ReplaceChecker = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Dry run: write Markdown.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Dry run: also write a page.")] = None,
    problem: Annotated[str | None, typer.Option(metavar="SLUG", help="Dry run: explain this Problem in full.")] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="ACTION", help="Dry run: list all of these.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Dry run: hide these slugs.")] = None,
    file_format: FormatOption = None,
    delimiter: Delimiter = None,
    encoding: Encoding = None,
    header_line: HeaderLine = None,
    columns: Columns = None,
    pad_rows: PadRows = False,
    no_quotes: NoQuotes = False,
    all_rows: AllRows = False,
) -> IngestReport:
    """Each batch commits with its cursor, so after a crash, Ctrl-C or more records, the same command goes on."""
    if (markdown or html) and not dry_run:
        raise usage_error("--markdown and --html show a dry run. Add --dry-run.")
    if markdown and cli.json:
        raise usage_error("--markdown and --json both write to stdout. Choose one.")
    actions = [action.strip() for each in only or () for action in each.split(",")]
    try:
        report = cli.registry(campaign).ingest(
            sources,
            campaign,
            batch=batch,
            cursor=cursor,
            restart=restart,
            dry_run=dry_run,
            on_repeat=on_repeat,
            expect=expect,
            replace_checker=replace_checker,
            problem=problem,
            only=actions,
            exclude=exclude or (),
            **read_options(file_format, delimiter, encoding, header_line, columns, pad_rows, no_quotes, all_rows),
        )
    except KeyboardInterrupt:
        cli.end_progress()
        if not dry_run:
            again = "same command, without --restart," if restart and not expect else "same command"
            tell(f"Stopped. Every batch that was committed stands, and the {again} goes on.")
        raise
    cli.end_progress()
    formats = Formats(False, markdown, html, list_all=bool(actions or problem))
    if dry_run:
        formats.save(as_diff(report, with_findings=True))
        if not cli.json:
            formats.show(as_diff(report, with_findings=markdown))
    if not (cli.json or markdown):
        render_ingest(report)
    return report
