"""What a publication's fixtures showed, in a line or two. Those that failed are among its errors."""

from collections.abc import Sequence

from ...reconcile import FixtureResult, ImageState
from ..terminal import Toned, say

_STANDINGS = {True: "passed", False: "failed", None: "pending"}
# What each state but `available` means, for the image or runtime in the braces.
IMAGE_STATES = {
    "unbound": "No server has run a Python checker for this store yet. `tfp-cas serve --run-checkers` does.",
    "registered": "No server has fetched the image {} yet. `tfp-cas serve --run-checkers` does.",
    "provisioning": "A server is fetching the image {}.",
    "provisioning_failed": "A server could not fetch the image {}.",
}


def render_conformance(results: Sequence[FixtureResult], images: Sequence[ImageState]) -> None:
    counts = {word: sum(each.passed is passed for each in results) for passed, word in _STANDINGS.items()}
    if results:
        advice = " `tfp-cas test` runs the pending ones now." if counts["pending"] else ""
        tally = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        say(f"Fixtures: {tally}.", Toned(advice, "faint"))
    for image in images:
        if meaning := IMAGE_STATES.get(image.state):
            say(Toned(meaning.format(image.image_ref), "faint"))
