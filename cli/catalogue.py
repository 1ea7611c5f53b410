"""The list of commands. Each is imported from `commands/` only when it is used."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typer._click import Command

# The summaries are here, so that --help and completion import no command.
COMMANDS_BY_JOB = {
    "Write and publish": {
        "init": "Start a Problem package or a Campaign folder.",
        "lint": "Check a package's files for errors.",
        "diff": "Say what publishing would change, and why.",
        "draft": "Publish a package, for good.",
        "publish": "Another name for draft.",
        "ingest": "Publish a Problem for each record of a corpus.",
        "test": "Run a checker on its sample answers.",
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
        "where-used": "List what uses a file, a Skill or a Contract.",
        "cat": "Write out the stored file that has a hash.",
        "export": "Write published Problems back out as a package.",
    },
    "Manage published work": {
        "visibility": "Set who sees a Problem or a Campaign.",
        "archive": "Archive Problems or a Campaign.",
        "restore": "Reopen Problems, or restore a Campaign.",
        "revert": "Publish an earlier state again.",
        "unseal": "Release sealed reference inputs early.",
        "yank": "Stop new uses of a Skill, Contract or checker.",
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
        "validate": "Check a saved upload against the store again.",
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
        "clone": "Make a read-only copy of a store or a server.",
        "pull": "Bring a clone up to date.",
    },
    "Look after a store": {
        "fork": "Copy the store, as a backup or to experiment on.",
        "fsck": "Verify everything in the store.",
        "gc": "Remove what nothing needs.",
    },
    "Connect other tools": {
        "cursor": "Read and move the places that generators have reached.",
        "alias": "Say what an id from the hosted service stands for.",
        "verifier": "Build checker images, and report on them.",
    },
}
COMMANDS = {name: text for commands in COMMANDS_BY_JOB.values() for name, text in commands.items()}
_OTHER_NAMES = {"publish": "draft"}


def load_command(name: str) -> "Command":
    from typer.main import get_command

    module = import_module(f".commands.{_OTHER_NAMES.get(name, name).replace('-', '_')}", __package__)
    command = get_command(module.app)
    command.name = name
    command.help = f"{COMMANDS[name]}\n\n{command.help or ''}".strip()
    return command


def all_commands() -> Iterator[tuple[str, "Command"]]:
    """Every command that can be run, each with its full name, such as `user grant`."""
    from typer.core import TyperGroup

    for name in COMMANDS:
        command = load_command(name)
        if isinstance(command, TyperGroup):
            yield from ((f"{name} {inner}", each) for inner, each in command.commands.items())
        else:
            yield name, command
