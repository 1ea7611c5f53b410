"""The tools that compare, validate and publish saved uploads. Both transports offer them."""

from typing import Annotated

from msgspec import Meta

from ..reconcile import Report, ShardCheckpoint, ShardTerms, usage_error
from .abridging import USUAL_LIMIT, Limit, abridged_diff
from .arguments import Cursor, Expect, Name, ReplaceChecker
from .tool import Call, Tools

Names = Annotated[tuple[Name, ...], Meta(max_length=10_000)]
Terms = Annotated[ShardTerms | None, Meta(description="Only for a shard: its entry from approve_authoring_uploads.")]

tools = Tools()


@tools.add("reads", compiles=True)
def diff_authoring_upload(
    call: Call,
    upload_id: Name,
    replace_checker: ReplaceChecker = False,
    problem: Name | None = None,
    limit: Limit = USUAL_LIMIT,
    other_upload_ids: Names = (),
    lenders: Names = (),
) -> Report:
    """Explain all that publishing an upload would change, down to the file and line. Publishes nothing.
    With a slug as `problem`, explain that one in full. For a package sent in shards, `other_upload_ids` are the other
    shards. `lenders` are slugs to leave out of the diff, while other Problems may still pin their mechanisms."""
    report = call.registry.diff_upload(
        upload_id, other_upload_ids=other_upload_ids, replace_checker=replace_checker, problem=problem, lenders=lenders
    )
    return abridged_diff(report, limit)


@tools.add("adds", compiles=True)
def validate_authoring_upload(
    call: Call, upload_id: Name, replace_checker: ReplaceChecker = False, include_plan: bool = True, terms: Terms = None
) -> Report:
    """Lint an upload and reconcile it with the store: create, revise, update, noop or conflict for each Problem.
    Publishes nothing. Gives the plan_hash that publish_authoring_upload needs. The plan repeats every statement,
    so set include_plan to false for a large package."""
    return call.registry.validate(
        upload_id, replace_checker=replace_checker, with_plan=include_plan, kept=call.kept, terms=terms
    )


@tools.add("changes", compiles=True)
def publish_authoring_upload(
    call: Call,
    upload_id: Name,
    plan_hash: Name,
    expect: Expect = None,
    cursor: Cursor | None = None,
    terms: Terms = None,
) -> Report:
    """Publish a validated upload, whole or not at all. Revisions are permanent; new work is private.
    On stale_server_state or stale_plan_hash, diff and validate again. Calling it again returns the first result."""
    if expect is not None:
        if terms:
            raise usage_error("A shard's terms already hold the diff id. Give either expect or terms.")
        (terms,) = call.registry.approve_uploads([upload_id], expect=expect).terms
    return call.registry.apply(
        upload_id, plan_hash, cursor=cursor.move if cursor else None, kept=call.kept, terms=terms
    )


@tools.add("reads", compiles=True)
def approve_authoring_uploads(
    call: Call, upload_ids: Names, expect: Expect = None, replace_checker: ReplaceChecker = False
) -> Report:
    """For a package sent in shards: check them together, and refuse what must stop the first from being published.
    Publishes nothing. Gives the `terms` with which to validate and publish each shard, in this order."""
    return call.registry.approve_uploads(upload_ids, expect=expect, replace_checker=replace_checker, kept=call.kept)


@tools.add("reads")
def confirm_shard(call: Call, claim: ShardCheckpoint) -> Report:
    """For `tfp-cas draft --remote`, when it resumes: whether the store still holds what a shard published."""
    return call.registry.confirm_shard(claim)


@tools.add("reads")
def get_sealed_slots(call: Call, contract_ids: Names) -> Report:
    """The keys of the reference slots that these published Contracts seal."""
    return call.registry.sealed_slots(list(contract_ids))
