import os

import pytest

from support.history import maths
from support.running import run


def offered(typed):
    words = f"tfp-cas {typed}"
    request = {"_TFP_CAS_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    return run(env=os.environ | request).out.split()


@pytest.mark.parametrize(
    ("typed", "slugs"),
    [
        ("show a", ["ab", "ac"]),
        ("archive ab b", ["bc"]),
        ("archive --campaign m", ["maths"]),
        ("ls --campaign m", ["maths"]),
        ("blame --as bo a", []),
        ("log --store absent a", []),
    ],
)
def test_the_shell_offers_the_slugs_that_the_user_may_list(registry, typed, slugs):
    registry.draft(maths(slugs=["ab", "ac", "bc"]))
    assert offered(typed) == slugs
