"""The tools that read this machine's files, and so are offered only over stdio."""

from typing import Annotated

from msgspec import Meta

from ..reconcile import Report
from .abridging import USUAL_LIMIT, Limit, abridged_diff, abridged_draft
from .arguments import Cursor, Expect, Name, ReplaceChecker, Select
from .tool import Call, Tools

PackagePath = Annotated[
    str,
    Meta(pattern=r"^[^\x00]+$", max_length=4096, description="The absolute path of a package's folder or ZIP."),
]

tools = Tools()


@tools.add("reads", compiles=True)
def lint_package(call: Call, path: PackagePath, include_plan: bool = False) -> Report:
    """Check a package's files, with no regard to the store. Gives every error with its file and its cure."""
    report = call.registry.lint(path, lazy_plan=not include_plan)
    report.plan = report.plan if include_plan else None
    return report


@tools.add("reads", compiles=True)
def diff_package(
    call: Call,
    path: PackagePath,
    select: Select = None,
    replace_checker: ReplaceChecker = False,
    problem: Name | None = None,
    limit: Limit = USUAL_LIMIT,
) -> Report:
    """Explain what draft_package would change and why, down to the file and line. Publishes nothing.
    With a slug as `problem`, explain that one in full."""
    return abridged_diff(
        call.registry.diff(path, select=select, replace_checker=replace_checker, problem=problem), limit
    )


@tools.add("adds", compiles=True)
def upload_package(
    call: Call,
    path: PackagePath,
    select: Select = None,
    replace_checker: ReplaceChecker = False,
    include_plan: bool = False,
) -> Report:
    """Validate a package and save a copy. Gives the upload_id and plan_hash for publish_authoring_upload."""
    report = call.registry.upload(path, select=select, replace_checker=replace_checker)
    report.plan = report.plan if include_plan else None
    return report


@tools.add("changes", compiles=True)
def draft_package(
    call: Call,
    path: PackagePath,
    expect: Expect = None,
    select: Select = None,
    replace_checker: ReplaceChecker = False,
    cursor: Cursor | None = None,
    limit: Limit = USUAL_LIMIT,
) -> Report:
    """Validate and publish, whole or not at all. Revisions are permanent; new work is private.
    Pass the diff_id from diff_package as `expect`, to publish only what you looked at."""
    move = cursor.move if cursor else None
    report = call.registry.draft(path, expect=expect, select=select, replace_checker=replace_checker, cursor=move)
    return abridged_draft(report, limit)
