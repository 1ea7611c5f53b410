from pathlib import Path
from typing import Annotated

import typer

from ...reconcile import DraftReport, ShardResult, usage_error
from ..command import Package, command, new_app
from ..cursor_options import parse_cursor_move
from ..invocation import Invocation
from ..plan_options import ReplaceChecker, Select
from ..render.receipt import render_receipt, tell_shard

app = new_app()


@command(app, render_receipt)
def draft(
    cli: Invocation,
    folder: Package,
    expect: Annotated[
        str | None,
        typer.Option(
            metavar="DIFF_ID",
            help="Publish exactly what that diff showed, or nothing. A plan hash checks only the files.",
        ),
    ] = None,
    select: Select = None,
    replace_checker: ReplaceChecker = False,
    cursor: Annotated[str | None, typer.Option(metavar="NAME", help="Move this cursor in the same commit.")] = None,
    start: Annotated[str | None, typer.Option("--from", metavar="JSON", help="Where it is; null if new.")] = None,
    to: Annotated[str | None, typer.Option(metavar="JSON", help="Where it moves to.")] = None,
    shard_problems: Annotated[int | None, typer.Option(metavar="N", help="At most N Problems in a shard.")] = None,
    shard_bytes: Annotated[int | None, typer.Option(metavar="N", help="At most N zipped bytes in a shard.")] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Read every file again, and forget which shards were published.")
    ] = False,
    verify: Annotated[bool, typer.Option("--verify", help="Send every shard, even one that was published.")] = False,
    adopt: Annotated[
        Path | None, typer.Option(metavar="RECEIPT", help="Take ids from the --json output of a hosted draft.")
    ] = None,
) -> DraftReport:
    """It cannot be undone, so read `tfp-cas diff DIR` first. New work is private.

    After an error or a conflict nothing is published, apart from any shards that came before it.
    """
    move = parse_cursor_move(cursor, start, to)
    if adopt:
        if move or (cli.remote, shard_problems, shard_bytes) != (None, None, None):
            raise usage_error(
                "--adopt records one hosted draft in a local store. Drop --remote, --cursor and --shard-*."
            )
        return cli.registry(folder).adopt(
            folder, adopt, expect=expect, select=select or None, replace_checker=replace_checker, fresh=fresh
        )

    def on_shard(shard: ShardResult, planned: int) -> None:
        cli.end_progress()
        tell_shard(shard, planned)

    return cli.registry(folder).draft(
        folder,
        expect=expect,
        select=select or None,
        replace_checker=replace_checker,
        cursor=move,
        shard_problems=shard_problems,
        shard_bytes=shard_bytes,
        fresh=fresh,
        verify=verify,
        on_shard=on_shard,
    )
