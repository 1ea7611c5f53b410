"""The tools that both transports offer."""

from itertools import islice
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct

from ..reconcile import CursorMove
from ..reconcile.history.log import LogReport
from ..reconcile.manage.lifecycle import VisibilitySetting
from ..reconcile.model.reports import Report
from ..reconcile.shards.checkpoints import ShardCheckpoint
from .abridging import USUAL_LIMIT, Limit, abridged_diff
from .tool import Call, Tools

Name = Annotated[str, Meta(max_length=1000)]
PageSize = Annotated[int, Meta(ge=1, le=1000)]

tools = Tools()


class Cursor(Struct, forbid_unknown_fields=True):
    """Publish only if this cursor is at `expected` (null: never set), and move it to `to`, if that is given."""

    name: Name
    expected: Any
    to: Any = UNSET

    @property
    def move(self) -> CursorMove:
        return CursorMove(self.name, self.expected, self.to)


@tools.add("adds", compiles=True)
def validate_authoring_upload(call: Call, upload_id: Name, include_plan: bool = True) -> Report:
    """Lint an upload and reconcile it with the store: create, revise, update, noop or conflict for each Problem.
    Publishes nothing. Gives the plan_hash that publish_authoring_upload needs. The plan repeats every statement,
    so set include_plan to false for a large package."""
    return call.registry.validate(upload_id, with_plan=include_plan, kept=call.kept)


@tools.add("changes", compiles=True)
def publish_authoring_upload(call: Call, upload_id: Name, plan_hash: Name, cursor: Cursor | None = None) -> Report:
    """Publish a validated upload, whole or not at all. Revisions are permanent; new work is private.
    On stale_server_state or stale_plan_hash, validate again. Calling it again returns the first result."""
    return call.registry.apply(upload_id, plan_hash, cursor=cursor.move if cursor else None, kept=call.kept)


@tools.add("reads", compiles=True)
def diff_authoring_upload(
    call: Call, upload_id: Name, problem: Name | None = None, limit: Limit = USUAL_LIMIT, lenders: tuple[Name, ...] = ()
) -> Report:
    """Explain why each Problem of an upload would change, down to the file and line. Publishes nothing.
    With a slug as `problem`, explain that one in full. `lenders` is for `tfp-cas diff --remote`: the slugs of
    Problems that are in the upload only because others pin their mechanisms."""
    return abridged_diff(call.registry.diff_upload(upload_id, problem=problem, lenders=lenders), limit)


@tools.add("changes")
def set_work_visibility(
    call: Call, slug: Name, visibility: VisibilitySetting, kind: Literal["problem", "campaign"] = "problem"
) -> Report:
    """Set who sees a Problem or a Campaign. Listing needs the trusted ability. Only a Problem can inherit."""
    return call.registry.visibility(slug, visibility, campaign=kind == "campaign")


@tools.add("changes")
def archive_problem(call: Call, slug: Name) -> Report:
    """Archive a Problem that you own. It keeps its revisions and takes no new one. No tool restores it."""
    return call.registry.archive(slug)


@tools.add("changes")
def archive_campaign(call: Call, slug: Name) -> Report:
    """Archive a Campaign that you own, with its open Problems. No tool restores it."""
    return call.registry.archive(slug, campaign=True)


@tools.add("reads")
def get_problem(call: Call, slug: Name, revision_number: Annotated[int, Meta(ge=1)] | None = None) -> Report:
    """A Problem with its current revision, or an earlier one. Reference inputs are given by hash and size."""
    return call.registry.show(slug if revision_number is None else f"{slug}@{revision_number}")


@tools.add("reads")
def list_problems(call: Call, campaign: Name | None = None, after: Name = "", limit: PageSize = 100) -> Report:
    """The Problems that you may see, in slug order. For the next page, pass `next` as `after`."""
    return call.registry.ls(campaign=campaign, after=after, limit=limit)


@tools.add("reads")
def get_history(call: Call, slug: Name | None = None, limit: PageSize = 50) -> Report:
    """A Problem's revisions with what each changed or, with no slug, your operations. Newest first."""
    if slug is None:
        return LogReport(operations=list(islice(call.registry.iter_operations(), limit)))
    report = call.registry.log(slug)
    report.revisions = report.revisions and report.revisions[:limit]
    return report


@tools.add("reads")
def get_cursor(call: Call, name: Name) -> Report:
    """One of your cursors: a generator's place in its corpus. Its value is null if it was never set."""
    return call.registry.get_cursor(name)


@tools.add("changes")
def set_cursor(call: Call, name: Name, expected: Any, to: Any) -> Report:
    """Move one of your cursors, only from `expected`. To move it with a batch, pass it when you publish instead."""
    return call.registry.set_cursor(name, to, expected=expected)


@tools.add("reads")
def get_sandbox_image_status(call: Call, image: Name) -> Report:
    """A checker image's state and its Implementations' conformance. Takes a reference, a digest or a runtime's name."""
    return call.registry.verifier_status(image)


@tools.add("reads")
def get_identity(call: Call) -> Report:
    """The store's id, who you are, and your abilities. Publishing needs author or admin."""
    return call.registry.identity()


@tools.add("reads")
def get_sealed_slots(call: Call, contract_ids: Annotated[list[Name], Meta(max_length=10_000)]) -> Report:
    """The keys of the reference slots that these published Contracts seal."""
    return call.registry.sealed_slots(contract_ids)


@tools.add("reads")
def confirm_shard(call: Call, claim: ShardCheckpoint) -> Report:
    """For `tfp-cas draft --remote`, when it resumes: whether the store still holds what a shard published."""
    return call.registry.confirm_shard(claim)
