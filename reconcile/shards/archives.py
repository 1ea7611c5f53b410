"""Compare and approve saved uploads, alone or as the shards of one package."""

from collections.abc import Collection, Iterator, Sequence

from ...cas.errors import usage_error
from ..decide.diff_id import require_plan
from ..decide.preparation import Prepared, with_fixtures_checked
from ..explain.diffing import DiffReport, ExplainedComparison, refused
from ..explain.narrowing import View
from ..package.compile import Package
from ..publish.kept_packages import KeptPackages, saved_package
from ..publish.upload_records import find_upload
from ..state.session import Session
from .approval import Approval, approve
from .joined_tree import joined_tree


def diff_uploads(
    session: Session, upload_ids: Sequence[str], problem: str | None, replace_checker: bool, left_out: Collection[str]
) -> DiffReport:
    """The diff of one upload, or of the package whose shards they are. `left_out` names Problems to leave out of it."""
    prepared, _ = _whole_package(session, upload_ids)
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


def approve_uploads(
    session: Session, upload_ids: Sequence[str], expect: str | None, replace_checker: bool, kept: KeptPackages | None
) -> Approval:
    """Decide the uploads as the shards of one package, to be published in this order."""
    prepared, shard_slugs = _whole_package(session, upload_ids, kept)
    if refusal := prepared.refusal():
        raise refusal
    if expect is not None:
        require_plan(expect, prepared.package.plan_hash)
    allowed = replace_checker or all(find_upload(session, name).value.replace_checker for name in upload_ids)
    return approve(session, prepared.package, shard_slugs, expect, allowed)


def _whole_package(
    session: Session, upload_ids: Sequence[str], kept: KeptPackages | None = None
) -> tuple[Prepared, list[list[str]]]:
    """The package, and the slugs that each shard brings. Each shard is compiled alone, and left in `kept`."""
    if isinstance(upload_ids, str) or not upload_ids or len(set(upload_ids)) < len(upload_ids):
        raise usage_error("Give a list of one or more upload ids, and name each once.")
    objects, uploads = session.store.objects, {name: find_upload(session, name).value for name in upload_ids}
    shard_slugs: list[list[str]] = []

    def shards() -> Iterator[Package]:
        seen: set[str] = set()
        for name, upload in uploads.items():
            shard = saved_package(objects, name, upload, None)
            slugs = [each.slug for each in shard.problems]
            shard_slugs.append([slug for slug in slugs if slug not in seen])
            seen.update(slugs)
            yield shard
            if kept and not shard.errors:
                kept.keep(name, shard)

    if len(uploads) == 1:
        return with_fixtures_checked(session, next(shards())), shard_slugs
    tree = joined_tree(objects, uploads)
    return with_fixtures_checked(session, Package.joined(shards(), tree)), shard_slugs
