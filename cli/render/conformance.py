"""What a publication's fixtures showed, in a line or two. Those that failed are among its errors."""

from collections.abc import Sequence

from ...reconcile.checkers.conformance import FixtureResult, ImageState
from ..terminal import Toned, say

_STANDINGS = {True: "passed", False: "failed", None: "pending"}


def render_conformance(results: Sequence[FixtureResult], images: Sequence[ImageState]) -> None:
    counts = {word: sum(each.passed is passed for each in results) for passed, word in _STANDINGS.items()}
    if results:
        advice = " `tfp-cas test` runs the pending ones now." if counts["pending"] else ""
        tally = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        say(f"Fixtures: {tally}.", Toned(advice, "faint"))
    for image in images:
        if image.state != "available":
            say(Toned(f"{image.image_ref} is {image.state}.", "faint"))
