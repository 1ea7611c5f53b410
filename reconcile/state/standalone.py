"""Tags that find the Problems outside any Campaign, so that listing them never reads a Campaign's Problems."""

from hashlib import sha256

from ..model.records import ProblemState


def _tag(words: str) -> str:
    return sha256(words.encode()).hexdigest()


# Every such Problem, and those that have been listed at some time.
ANY_TAG = _tag("standalone")
LISTED_TAG = _tag("standalone, listed")


def owner_tag(owner: str) -> str:
    return _tag(f"standalone, owned by {owner}")


def standalone_tags(state: ProblemState, earlier: ProblemState | None) -> list[str]:
    """The tags that a Problem outside any Campaign gets when it is made, and when it becomes listed."""
    if state.campaign is not None:
        return []
    tags = [] if earlier else [ANY_TAG, owner_tag(state.owner)]
    if state.visibility == "listed" and not (earlier and earlier.visibility == "listed"):
        tags.append(LISTED_TAG)
    return tags
