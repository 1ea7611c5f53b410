"""Every command that can be run, for the generators of the schemas and the reference."""

from collections.abc import Iterator

from typer import _click
from typer.core import TyperGroup

from .main import COMMANDS, load_command


def all_commands() -> Iterator[tuple[str, _click.Command]]:
    """Each with its full name, such as `user grant`."""
    for name in COMMANDS:
        command = load_command(name)
        if isinstance(command, TyperGroup):
            yield from ((f"{name} {inner}", each) for inner, each in command.commands.items())
        else:
            yield name, command
