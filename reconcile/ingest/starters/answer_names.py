"""Tell from its names whether a field may give away the answer, so that `init` publishes none unasked."""

import re
from typing import Any

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_ANSWER = re.compile(
    r".*answer.*|solutions?|groundtruth|ans|sol|soln|(in)?correct|gold|golden|gt|truth|expected|secret"
    r"|(explanation|rationale|proof|verdict)s?|reasoning"
)
# Inside a field these mostly mean something else: a list of choices has labels, and an example has an output.
_ANSWER_AS_A_FIELD = re.compile(r"(label|target|output|response|completion|result|reference)s?|patch|chosen")
_ANSWER_FILE = re.compile(r"(.*[/_. -])?(answer|solution)s?([_. -]?\d+)?(/.*|\.\w+)?|.*\.(ans|sol)", re.IGNORECASE)


def is_answer_field(name: str) -> bool:
    """True of `answer`, `answerKey` and `canonical_solution`, for example."""
    return any(_ANSWER.fullmatch(word) or _ANSWER_AS_A_FIELD.fullmatch(word) for word in _words(name))


def is_answer_file(path: str) -> bool:
    """True of `1/answer.txt` and `solutions/1.md`, for example. Other words could be a task's topic."""
    return _ANSWER_FILE.fullmatch(path) is not None


def holds_answer(value: Any) -> bool:
    """Whether an object somewhere in this value has a key such as `is_correct`."""
    if isinstance(value, dict):
        return any(_is_answer_key(key) or holds_answer(each) for key, each in value.items())
    return isinstance(value, list) and any(map(holds_answer, value))


def _is_answer_key(key: str) -> bool:
    return any(map(_ANSWER.fullmatch, _words(key)))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]
