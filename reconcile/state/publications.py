"""Tell a publication from the other operations in the log."""

from ...cas.operations import Operation


def is_publication(operation: Operation) -> bool:
    """Many commands publish, such as draft, apply, ingest and revert. Each records the counts of its actions."""
    return "counts" in operation.details
