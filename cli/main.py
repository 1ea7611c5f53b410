"""The entry point, and the list of commands."""

import gc
import sys
from importlib import import_module
from typing import Any

import typer
from typer import _click
from typer.core import TyperCommand, TyperGroup

# Listed here, so that --help and completion import none of them.
COMMANDS_BY_JOB = {
    "Write and publish": {
        "init": "Start a Problem package or a Campaign folder.",
        "lint": "Check a package, and give its plan.",
        "diff": "Say what a draft would change, and why.",
        "draft": "Validate and publish a package.",
        "publish": "Another name for draft.",
        "ingest": "Publish a Problem for each record of a corpus.",
        "test": "Run a Contract's conformance fixtures.",
        "verify": "Judge an answer, without recording it.",
    },
    "Look around": {
        "browse": "Open the store in a browser.",
        "ls": "List the current Problems.",
        "search": "Find Problems by their text.",
        "show": "Show a Problem and one of its revisions.",
        "log": "List the changes to a Problem, or the store's operations.",
        "blame": "Say who last changed each field and line.",
        "status": "Summarise the store.",
        "where-used": "List what pins an object or a mechanism.",
        "cat": "Write out an object's bytes.",
        "export": "Write published Problems back out as a package.",
    },
    "Manage published work": {
        "visibility": "Set who sees a Problem or a Campaign.",
        "archive": "Archive Problems or a Campaign.",
        "restore": "Reopen Problems, or restore a Campaign.",
        "revert": "Publish an earlier state again.",
        "unseal": "Release sealed reference inputs early.",
        "yank": "Stop a mechanism from being used anew.",
    },
    "Solve and judge": {
        "attempt": "Start on a Problem, and get its files.",
        "submit": "Record an answer, and judge it.",
        "submissions": "List a Problem's Submissions.",
        "withdraw": "Take a Submission back.",
        "nominate": "Choose your final entry.",
        "review": "Decide a stage that waits for a person.",
        "leaderboard": "Show a Problem's standings.",
        "rejudge": "Judge recorded answers with today's checkers.",
    },
    "Publish later, or ask someone to": {
        "upload": "Validate a package, and save it to apply later.",
        "uploads": "List or remove saved uploads.",
        "validate": "Reconcile a saved upload again.",
        "apply": "Publish a saved upload.",
        "propose": "Suggest a Problem, or a change to one.",
        "proposals": "List the proposals that you made or may decide.",
        "accept": "Publish a proposal.",
        "decline": "Turn a proposal down.",
    },
    "Work in a team": {
        "serve": "Serve the store to agents and browsers.",
        "login": "Sign in to a server.",
        "user": "Manage users' abilities, tokens and quotas.",
        "clone": "Mirror a store or a server.",
        "pull": "Bring a mirror up to date.",
    },
    "Look after a store": {
        "fork": "Copy the store, to experiment on.",
        "fsck": "Verify everything in the store.",
        "gc": "Remove what nothing needs.",
    },
    "Connect other tools": {
        "cursor": "Read and move generators' checkpoints.",
        "alias": "Map a hosted mechanism id onto a local one.",
        "verifier": "Build checker images, and report on them.",
    },
}
COMMANDS = {name: text for commands in COMMANDS_BY_JOB.values() for name, text in commands.items()}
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

    def format_commands(self, ctx: _click.Context, formatter: _click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for job, commands in COMMANDS_BY_JOB.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), text) for name, text in commands.items()])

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
        from ..reconcile import usage_error

        # That takes out the password of a database's address, which the parser may have quoted.
        error.message = usage_error(error.message).message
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
