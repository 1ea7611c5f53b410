"""Tags: the hex digests by which a Problem's revisions can be found."""

from hashlib import sha256

from ...cas.blob import PREFIX
from ..model.records import ProblemState
from ..model.task import decode_task
from .standalone import standalone_tags


def task_tag(campaign: str, fingerprint: str) -> str:
    # For so few bytes, sha256 takes half the time that blake3 does.
    return sha256(f"{campaign} {fingerprint}".encode()).hexdigest()


def link_tag(address: str) -> str:
    return address.removeprefix(PREFIX)


def problem_tags(state: ProblemState, earlier: ProblemState | None) -> list[str]:
    """The tags that the writer gave this state. In a Campaign, only a state that begins a revision has any."""
    revision = state.revision
    if earlier and earlier.revision.number == revision.number:
        return standalone_tags(state, earlier)
    tags = [link_tag(each.content_hash) for each in decode_task(revision.task).bindings if each.url]
    if state.campaign:
        tags.append(task_tag(state.campaign, revision.fingerprint))
    if revision.evaluation_id:
        tags.append(revision.evaluation_id.removeprefix("sev_"))
    return tags + standalone_tags(state, earlier)
