import pytest

from support.packages import problem


@pytest.fixture
def ada(user):
    """A trusted author, with the listed Problem `sum`."""
    ada = user("ada", "author", "trusted")
    ada.draft(problem())
    ada.visibility("sum", "listed")
    return ada


@pytest.fixture
def bo(user):
    """A contributor, with no abilities."""
    return user("bo")
