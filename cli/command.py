"""Turn a function that returns a report into a command, with the options and the failures that all of them share."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from typer import _click
from typer.core import TyperCommand

from ..reconcile import (
    LOCAL_USER,
    Failure,
    Report,
    TfpCasError,
    failure_document,
    io_error,
    quoted,
    typed_path,
    usage_error,
)
from .completion import complete_slug
from .invocation import Invocation
from .output import EXIT_CODES, EXIT_INTERRUPTED, EXIT_PIPE_CLOSED, discard_output, reader_may_leave
from .terminal import Toned, say_store, tell

Package = Annotated[Path, typer.Argument(metavar="DIR", help="A Problem package or a Campaign folder.")]
Slug = Annotated[
    str, typer.Argument(metavar="SLUG", help="The name of a published Problem.", autocompletion=complete_slug)
]
IsCampaign = Annotated[bool, typer.Option("--campaign", help="SLUG names a Campaign, and not a Problem.")]
IncludeSealed = Annotated[
    bool, typer.Option("--include-sealed", help="Reveal sealed data, if you own it or are an administrator.")
]

R = TypeVar("R", bound=Report)


def _shared_options(
    context: typer.Context,
    json: Annotated[bool, typer.Option("--json", help="Write one JSON document.")] = False,
    store: Annotated[
        str | None,
        typer.Option(
            metavar="STORE",
            envvar="TFP_CAS_STORE",
            help="A folder or a postgresql:// address. By default, the nearest .tfp-cas/.",
        ),
    ] = None,
    remote: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="TFP_CAS_REMOTE",
            help="Use this server's store, after `tfp-cas login` or with TFP_CAS_TOKEN.",
        ),
    ] = None,
    as_user: Annotated[
        str, typer.Option("--as", metavar="USER", envvar="TFP_CAS_USER", help="Act as this user.")
    ] = LOCAL_USER,
    now: Annotated[
        str | None, typer.Option(metavar="TIME", envvar="TFP_CAS_NOW", help="Simulate this date or RFC 3339 time.")
    ] = None,
) -> None: ...


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: _click.Context) -> list[str]:
        # Typer puts braces around a required argument, which the manual does not, and which look as if they are typed.
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, rich_markup_mode=None, no_args_is_help=True)


def already_written(report: Report) -> None:
    """The `render` of a command that writes its own text, because that depends on its options."""


def command(
    app: typer.Typer, render: Callable[[R], None], name: str | None = None
) -> Callable[[Callable[..., R | None]], None]:
    """The function takes an Invocation and then its own arguments. It returns None if it wrote all of its output."""

    def register(function: Callable[..., R | None]) -> None:
        @wraps(function)
        def run(
            context: typer.Context,
            json: bool,
            store: str | None,
            remote: str | None,
            as_user: str,
            now: str | None,
            **arguments: Any,
        ) -> int:
            _require_no_empty_name(context, arguments)
            sources = {name: context.get_parameter_source(name) for name in ("store", "remote")}
            typed = [name for name, source in sources.items() if source and source.name == "COMMANDLINE"]
            invocation = Invocation(json, store, as_user, now, remote, typed)
            try:
                code = _run(invocation, lambda: function(invocation, **_with_homes(arguments)), render)
                with reader_may_leave():
                    sys.stdout.flush()
            except BrokenPipeError:
                # The work was stopped part-way, so this must not look like success.
                discard_output()
                return EXIT_PIPE_CLOSED
            except OSError as error:
                return output_failed(error)
            return code

        own, shared = (list(inspect.signature(each).parameters.values()) for each in (function, _shared_options))
        parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in own[1:] + shared]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        app.command(name, cls=_Command)(run)

    return register


def _require_no_empty_name(context: typer.Context, arguments: dict[str, Any]) -> None:
    """A shell variable that is not set gives an empty word, which as a path would mean the current folder."""
    for each in context.command.params:
        name = each.name or ""
        if context.params.get(name) == "" and (
            each.param_type_name == "argument" or isinstance(arguments.get(name), Path)
        ):
            raise typer.BadParameter("It is empty. If it came from a shell variable, set that.", context, each)


def _with_homes(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: typed_path(value) if isinstance(value, Path) else value for name, value in arguments.items()}


def _run(invocation: Invocation, action: Callable[[], R | None], render: Callable[[R], None]) -> int:
    try:
        with invocation:
            try:
                report = action()
            finally:
                invocation.end_progress()
                if invocation.opened and invocation.opened.created_store:
                    tell(f"Created a store at {invocation.store_name}")
    except TfpCasError as error:
        return _fail(invocation, error)
    except UnicodeEncodeError as error:
        return _fail(invocation, usage_error(f"{quoted(error.object)} is not UTF-8 text. Type it again as UTF-8."))
    except KeyboardInterrupt:
        _fail(
            invocation,
            TfpCasError("io_error", "Interrupted. What was committed stands, and nothing is left half done."),
        )
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        raise
    except OSError as error:
        return _fail(invocation, io_error(error, "The output"))
    if report is None:
        return invocation.exit_code
    report.store = report.store or invocation.store_name
    with reader_may_leave():
        if invocation.json:
            invocation.output.finish(report)
        else:
            render(report)
    return _announce(invocation, report.error) if isinstance(report.error, Failure) else invocation.exit_code


def _fail(invocation: Invocation, error: TfpCasError) -> int:
    if invocation.json:
        invocation.output.finish(failure_document(error, invocation.store_name))
    elif error.details:
        from .render.findings import render_findings
        from .render.reconciliation import render_conflicts

        render_findings(error.errors, [])
        if error.reconciliation:
            render_conflicts(error.reconciliation)
    code = _announce(invocation, Failure(error.code, error.message))
    # Having found another store than the one meant is a common cause of these.
    if not invocation.json and error.code not in ("usage", "invalid_package"):
        say_store(invocation.store_name, aside=True)
    return code


def _announce(invocation: Invocation, failure: Failure) -> int:
    if not invocation.json:
        with reader_may_leave():
            sys.stdout.flush()
        tell(Toned(f"error ({failure.code}): ", "removed"), failure.message)
    return EXIT_CODES[failure.code]


def output_failed(error: OSError) -> int:
    discard_output()
    with suppress(OSError):
        tell(f"error (io_error): The output was cut short ({error.strerror}). Whatever was committed stands.")
    return EXIT_CODES["io_error"]
