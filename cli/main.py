"""The entry point. It imports little, so that the garbage collector is set up before the larger imports."""

import atexit
import gc
import os
import sys
from contextlib import suppress

from .catalogue import COMMANDS, load_command


def main() -> None:
    # A command builds many records and almost no cycles, so the usual collector would only rescan them.
    gc.set_threshold(200_000)
    for name in ("stdin", "stdout", "stderr"):
        # Python gives None for a stream that the shell has closed, as with `2>&-`.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
    code = None

    # This is registered first, so it runs last: after threads have ended, and after all other clean-up.
    @atexit.register
    def skip_teardown() -> None:
        """Python would now free each module's objects in turn, which is a twentieth of a short command's time."""
        if code is not None:
            with suppress(OSError):
                sys.stdout.flush()
            os._exit(code)

    try:
        code = run(sys.argv[1:])
    except KeyboardInterrupt:
        # It came during the imports. A command that has started reports its own interruption.
        code = 130
    sys.exit(code)


def run(arguments: list[str]) -> int:
    """Run one command line, and give its exit code."""
    from typer._click.exceptions import ClickException
    from typer.main import get_command

    if arguments and (name := arguments[0]) in COMMANDS:
        command, program, rest = load_command(name), f"tfp-cas {name}", arguments[1:]
    else:
        from .root import app

        command, program, rest = get_command(app), "tfp-cas", arguments
    try:
        return int(command.main(rest, program, standalone_mode=False, help_option_names=["-h", "--help"]) or 0)
    except ClickException as error:
        from ..reconcile import usage_error
        from .output import EXIT_CODES, write_usage_error

        # That takes out the password of a database's address, which the parser may have quoted.
        error.message = usage_error(error.message).message
        if "--json" in arguments:
            write_usage_error(error.format_message())
        error.show()
        return EXIT_CODES["usage"]
    except OSError as error:
        # A command reports its own failures, so this is from printing the help or the version.
        from .command import output_failed

        return output_failed(error)
