"""`lint`: the compile step alone, with no store."""

from collections.abc import Callable

from ...cas.errors import TfpCasError
from ..model.findings import Finding
from ..model.progress import Progress
from ..model.reports import Report
from .compile import compile_package
from .file_tree import FileTree, Source, refusal
from .folder_tree import FolderTree
from .plan import Plan
from .sources import open_tree


class LintReport(Report):
    """A package with errors has no plan. `fixed` names the files that were rewritten."""

    errors: list[Finding] = []
    notes: list[Finding] = []
    plan: Plan | None = None
    plan_hash: str | None = None
    fixed: list[str] = []


def lint(
    source: Source,
    check_template: Callable[[FileTree], list[Finding]],
    *,
    fix: bool = False,
    lazy_plan: bool = False,
    progress: Progress | None = None,
) -> LintReport:
    """`check_template` gives the errors in a Campaign's `template/`, which the compile step does not read."""
    report = LintReport()
    try:
        tree = open_tree(source)
    except TfpCasError as error:
        if not error.errors:
            raise
        report.errors = error.errors
    else:
        package = compile_package(tree, progress=progress)
        if fix:
            if not isinstance(tree, FolderTree):
                raise TfpCasError("usage", "Only a folder can be fixed. Unpack the package first.")
            from .fix import fix_fixtures

            report.fixed = fix_fixtures(tree, package)
            package = compile_package(tree, progress=progress) if report.fixed else package
        report.errors, report.notes = package.errors, package.notes
        if package.root.is_campaign and not package.root.errors and "template" in tree.list(""):
            report.errors = [*report.errors, *check_template(tree)]
        if not report.errors:
            report.plan, report.plan_hash = package.make_plan(lazy=lazy_plan), package.plan_hash
    report.fail(refusal(report.errors) if report.errors else None)
    return report
