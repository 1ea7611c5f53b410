"""`lint`: the compile step alone, with no store."""

from ...cas.errors import TfpCasError
from ..model.findings import Finding
from ..model.progress import Progress
from ..model.reports import Report
from .compile import compile_package
from .file_tree import Source, refusal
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


def lint(source: Source, *, fix: bool = False, progress: Progress | None = None) -> LintReport:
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
        if not package.errors:
            report.plan, report.plan_hash = package.plan, package.plan_hash
    report.fail(refusal(report.errors) if report.errors else None)
    return report
