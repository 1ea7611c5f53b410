"""`tfp-cas` itself, before any command is named: its help, its version, shell completion and mistyped commands."""

from typing import Any

import typer
from typer import _click
from typer.core import TyperCommand, TyperGroup

from .catalogue import COMMANDS, COMMANDS_BY_JOB, load_command


class _LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = {name: TyperCommand(name, help=text, short_help=text) for name, text in COMMANDS.items()}

    def format_commands(self, ctx: _click.Context, formatter: _click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, commands in COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), text) for name, text in commands.items()])

    def parse_args(self, ctx: _click.Context, args: list[str]) -> list[str]:
        # Git takes such options before the command, so people type them there.
        if args and (option := args[0].partition("=")[0]) in ("--json", "--store", "--remote", "--as", "--now"):
            ctx.fail(f"{option} goes after the command's name, as in: tfp-cas ls {option} ...")
        return super().parse_args(ctx, [*args[1:], "--help"] if args[:1] == ["help"] else args)

    def resolve_command(
        self, ctx: _click.Context, args: list[str]
    ) -> tuple[str | None, _click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, load_command(name) if name else None, rest


app = typer.Typer(cls=_LazyGroup, rich_markup_mode=None)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tfp-cas {version('tfp-cas')}")
        raise typer.Exit


@app.callback(no_args_is_help=True)
def _root(version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version.")) -> None:
    """A content-addressed store and reconciliation engine for Tokens for Progress authoring packages."""
