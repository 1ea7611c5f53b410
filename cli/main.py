"""The entry point, and the list of commands."""

import gc
import sys
from importlib import import_module
from typing import Any

import typer
from typer import _click
from typer.core import TyperCommand, TyperGroup

# Listed here, so that --help and completion import none of them.
COMMANDS = {
    "init": "Start a Problem package or a Campaign folder.",
    "lint": "Check a package, and give its plan.",
    "diff": "Say what a draft would change, and why.",
    "draft": "Validate and publish a package.",
    "publish": "Another name for draft.",
    "upload": "Validate a package, and save it to apply later.",
    "validate": "Reconcile a saved upload again.",
    "uploads": "List saved uploads.",
    "apply": "Publish a saved upload.",
    "show": "Show a Problem and one of its revisions.",
    "log": "List a Problem's revisions, or the store's operations.",
    "ls": "List the current Problems.",
    "cat": "Write out an object's bytes.",
    "status": "Summarise the store.",
    "where-used": "List what pins an object or a mechanism.",
    "export": "Write published Problems back out as a package.",
    "fork": "Copy the store, to experiment on.",
    "alias": "Map a hosted mechanism id onto a local one.",
    "cursor": "Read and move generators' checkpoints.",
    "ingest": "Publish a Problem for each record of a JSON Lines file.",
    "archive": "Archive a Problem or a Campaign.",
    "restore": "Reopen a Problem, or restore a Campaign.",
    "visibility": "Set who sees a Problem or a Campaign.",
    "unseal": "Release sealed reference inputs early.",
    "user": "Manage users' abilities and tokens.",
    "test": "Run a Contract's conformance fixtures.",
    "verify": "Run a Problem's stages on a candidate answer.",
    "verifier": "Build checker images, and report on them.",
    "fsck": "Verify everything in the store.",
    "gc": "Remove what nothing needs.",
    "serve": "Serve the store over MCP.",
}
_OTHER_NAMES = {"publish": "draft"}


def load_command(name: str) -> _click.Command:
    module = import_module(f".commands.{_OTHER_NAMES.get(name, name).replace('-', '_')}", __package__)
    command = typer.main.get_command(module.app)
    command.name = name
    command.help = f"{COMMANDS[name]}\n\n{command.help or ''}".strip()
    return command


class _LazyGroup(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = {name: TyperCommand(name, help=text, short_help=text) for name, text in COMMANDS.items()}

    def resolve_command(
        self, ctx: _click.Context, args: list[str]
    ) -> tuple[str | None, _click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, load_command(name) if name else None, rest


app = typer.Typer(cls=_LazyGroup, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tfp-cas {version('tfp-cas')}")
        raise typer.Exit


@app.callback(no_args_is_help=True)
def _root(version: bool = typer.Option(False, "--version", callback=_print_version, help="Show the version.")) -> None:
    """A content-addressed store and reconciliation engine for Tokens for Progress authoring packages."""


def run(arguments: list[str]) -> int:
    try:
        return int(typer.main.get_command(app).main(arguments, "tfp-cas", standalone_mode=False) or 0)
    except _click.exceptions.ClickException as error:
        if "--json" in arguments:
            from .output import write_usage_error

            write_usage_error(error.format_message())
        error.show()
        return 2


def main() -> None:
    # A command builds many records and almost no cycles, so the usual collector would only rescan them.
    gc.set_threshold(200_000)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)
