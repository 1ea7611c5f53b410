"""Compare and approve saved uploads, alone or as the shards of one package."""

from collections.abc import Collection, Sequence
from functools import partial

from ...cas.errors import usage_error
from ..decide.preparation import prepare
from ..explain.diffing import DiffReport, ExplainedComparison, refused
from ..explain.narrowing import View
from ..package.file_tree import FileTree
from ..publish.drafting import checked_package
from ..publish.saved_files import saved_tree
from ..publish.upload_records import find_upload
from ..state.session import Session
from .approval import Approval, approve
from .joined_tree import JoinedTree


def diff_uploads(
    session: Session, upload_ids: Sequence[str], problem: str | None, replace_checker: bool, left_out: Collection[str]
) -> DiffReport:
    """The diff of one upload, or of the package whose shards they are. `left_out` names Problems to leave out of it."""
    prepared = prepare(session, _tree_of(session, upload_ids))
    if prepared.errors:
        return refused(prepared)
    package, slugs = prepared.package, set(left_out)
    if package.campaign and slugs:
        prepared.package = package.part(each for each in package.problems if each.slug not in slugs)
        prepared.package.notes = package.notes
    report = ExplainedComparison(session, prepared, View(problem), replace_checker).report()
    if slugs:
        # It would name an effect that no publication has.
        report.diff_id = None
    return report


def approve_uploads(session: Session, upload_ids: Sequence[str], expect: str | None, replace_checker: bool) -> Approval:
    """Decide the uploads as the shards of one package, to be published in this order."""
    tree = _tree_of(session, upload_ids)
    package = checked_package(session, tree, expect)
    shard_slugs: list[list[str]] = [[] for _ in upload_ids]
    for problem in package.problems:
        shard_slugs[tree.shard_of(problem.file) if isinstance(tree, JoinedTree) else 0].append(problem.slug)
    allowed = replace_checker or all(find_upload(session, name).value.replace_checker for name in upload_ids)
    return approve(session, package, shard_slugs, expect, allowed)


def _tree_of(session: Session, upload_ids: Sequence[str]) -> FileTree:
    if isinstance(upload_ids, str) or not upload_ids or len(set(upload_ids)) < len(upload_ids):
        raise usage_error("Give a list of one or more upload ids, and name each once.")
    shards = [partial(saved_tree, session.store.objects, find_upload(session, name).value) for name in upload_ids]
    return JoinedTree(shards) if len(shards) > 1 else shards[0]()
