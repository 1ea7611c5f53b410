import os
import re
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from ...reconcile import DiffReport, usage_error
from ..command import already_written, command, new_app
from ..diff.formats import Formats
from ..diff.rerunning import same_store_options
from ..invocation import DEFAULT_STORE, Invocation
from ..output import EXIT_CHANGES
from ..plan_options import ReplaceChecker, Select

app = new_app()


@command(app, already_written)
def diff(
    cli: Invocation,
    first: Annotated[
        str,
        typer.Argument(
            metavar="DIR|SLUG@N|PROPOSAL_ID", help="A package, a proposal, or the earlier of two to compare."
        ),
    ],
    second: Annotated[str | None, typer.Argument(metavar="[DIR|SLUG@N]", help="The later of the two.")] = None,
    select: Select = None,
    replace_checker: ReplaceChecker = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Read every file again, whatever is cached.")] = False,
    git: Annotated[
        str | None,
        typer.Option(
            metavar="A[..B]", help="Compare DIR at commit A with DIR now, or at B. A...B starts where B branched."
        ),
    ] = None,
    absent: Annotated[bool, typer.Option("--absent", help="Also list the open Problems that DIR leaves out.")] = False,
    rejudge: Annotated[
        bool, typer.Option("--rejudge", help="Also judge the recorded answers with this package's checkers.")
    ] = False,
    problem: Annotated[str | None, typer.Option(metavar="SLUG", help="Explain this Problem in full.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="ACTION", help="List these: create, revise, update, noop or conflict.")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Hide these slugs or files.")] = None,
    exit_code: Annotated[bool, typer.Option("--exit-code", help="Exit with 3 if anything would change.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Write Markdown, for a pull request.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page to search and filter.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Report again on each change, until Ctrl-C.")] = False,
) -> DiffReport | None:
    """With one package, it compares that with the store. With two packages or two revisions, it compares those."""
    if markdown and cli.json:
        raise usage_error("--markdown and --json both write to stdout. Choose one.")
    is_proposal = second is None and first.startswith("prp_") and not os.path.exists(first)
    if is_proposal and (select or replace_checker or watch or absent or rejudge or git is not None):
        raise usage_error("A proposal's diff takes only the options that filter or format it.")
    if sum((second is not None, watch, git is not None)) > 1:
        raise usage_error("Choose one of --watch, --git and a second package or revision.")
    if watch and exit_code:
        raise usage_error("A watch runs until it is stopped, so it has no --exit-code.")
    has_two_sides = second is not None or git is not None
    if rejudge and (has_two_sides or watch):
        raise usage_error(
            "--rejudge compares one package with a store, once. Drop --watch, --git or the second package."
        )
    if absent and watch:
        raise usage_error("A watch does not list absent Problems. Drop --watch or --absent.")
    if has_two_sides and (select or replace_checker):
        raise usage_error("--select and --replace-checker plan a publication, so they take one package and not two.")
    actions = [action.strip() for each in only or () for action in each.split(",")]
    view: dict[str, Any] = {"problem": problem, "only": actions, "exclude": exclude or ()}
    if not has_two_sides and not is_proposal:
        view |= {"select": select or None, "replace_checker": replace_checker}
        # A watch never uses the cache.
        view |= {} if watch else {"fresh": fresh}
        view |= {name: True for name, wanted in (("absent", absent), ("rejudge", rejudge)) if wanted}
    publish_command = _draft_command(cli, first, select or [], replace_checker)
    if is_proposal:
        publish_command = shlex.join(["tfp-cas", "accept", first, *same_store_options(cli)])
    formats = Formats(cli.json, markdown, html, list_all=bool(actions or problem), publish_command=publish_command)
    if watch:
        registry = cli.registry_at(cli.find_store(Path(first)))
        formats.follow(registry.watch(first, awaited_store=Path(DEFAULT_STORE), **view))
        return None
    if is_proposal:
        report = cli.registry().diff_proposal(first, **view)
    elif git is not None:
        report = cli.registry_at(cli.find_store(Path(first))).diff_git(first, git, **view)
    else:
        report = _report(cli, first, second, view)
    cli.end_progress()
    formats.save(report)
    if not cli.json:
        formats.show(report)
    if exit_code and report.reconciliation and report.reconciliation.has_changes:
        cli.exit_code = EXIT_CHANGES
    return report


def _draft_command(cli: Invocation, folder: str, select: list[str], replace_checker: bool) -> str:
    """The `draft` command for the same package, store and user as this diff."""
    words = ["tfp-cas", "draft", f"./{folder}" if folder.startswith("-") else folder]
    words += [word for glob in select for word in ("--select", glob)] + ["--replace-checker"] * replace_checker
    return shlex.join(words + same_store_options(cli))


def _report(cli: Invocation, first: str, second: str | None, view: dict[str, Any]) -> DiffReport:
    if any(re.fullmatch(r"[^/\\]+@\w*", name) and not os.path.exists(name) for name in (first, second or "")):
        if second is None:
            raise usage_error("Name two revisions to compare, such as SLUG@1 SLUG@2. A bare SLUG is the latest.")
        return cli.registry().diff_revisions(first, second, **view)
    registry = cli.registry_at(cli.find_store(Path(second or first)))
    return registry.diff(first, **view) if second is None else registry.diff_packages(first, second, **view)
