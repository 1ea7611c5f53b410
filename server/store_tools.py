"""The tools that read and manage what is in the store. Both transports offer them."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from ..reconcile import Report, Status, Visibility, VisibilitySetting
from .arguments import Name, Number, PageSize, revision_name
from .tool import Call, Tools

At = Annotated[int | Name | None, Meta(description="An operation's number or a time: the store as it stood then.")]

tools = Tools()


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
def get_problem(call: Call, slug: Name, revision_number: Number | None = None, at: At = None) -> Report:
    """A Problem with its current revision, or an earlier one. Reference inputs are given by hash and size."""
    return call.registry.show(revision_name(slug, revision_number), at=at)


@tools.add("reads")
def list_problems(
    call: Call,
    campaign: Name | None = None,
    status: Status | None = None,
    visibility: Visibility | None = None,
    owner: Name | None = None,
    at: At = None,
    after: Name = "",
    limit: PageSize = 100,
) -> Report:
    """The Problems that you may see, in slug order. For the next page, pass `next` as `after`."""
    return call.registry.ls(
        campaign=campaign, status=status, visibility=visibility, owner=owner, at=at, after=after, limit=limit
    )


@tools.add("reads")
def get_history(call: Call, slug: Name | None = None, limit: PageSize = 50) -> Report:
    """A Problem's revisions and other changes or, with no slug, your operations. Newest first."""
    return call.registry.log(slug, limit=limit)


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
