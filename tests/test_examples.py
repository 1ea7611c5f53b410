import pytest

from support.machine import REPOSITORY

PACKAGES = [
    folder
    for folder in sorted((REPOSITORY / "examples").iterdir())
    if (folder / "problem.json").exists() or (folder / "problems").exists()
]


@pytest.mark.parametrize("folder", PACKAGES, ids=lambda folder: folder.name)
def test_each_example_publishes(folder, registry):
    created = registry.draft(folder).counts["create"]
    assert created > 0
    assert registry.draft(folder).counts["noop"] == created
