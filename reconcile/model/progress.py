"""How long work reports its progress."""

from collections.abc import Callable

# Takes what is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]
