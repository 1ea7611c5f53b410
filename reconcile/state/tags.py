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


def contract_tag(owner: str, contract_id: str) -> str:
    return sha256(f"{contract_id} used by {owner}".encode()).hexdigest()


def problem_tags(state: ProblemState, earlier: ProblemState | None) -> list[str]:
    """The tags that the writer gave this state. In a Campaign, only a state that begins a revision has any."""
    revision = state.revision
    if earlier and earlier.revision.number == revision.number:
        return standalone_tags(state, earlier)
    task = decode_task(revision.task)
    tags = [link_tag(each.content_hash) for each in task.bindings if each.url]
    if task.verifier_contract:
        tags.append(contract_tag(state.owner, task.verifier_contract))
    if state.campaign:
        tags.append(task_tag(state.campaign, revision.fingerprint))
    if revision.evaluation_id:
        tags.append(revision.evaluation_id.removeprefix("sev_"))
    return tags + standalone_tags(state, earlier)
