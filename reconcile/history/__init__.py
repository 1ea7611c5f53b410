"""Read what has been published."""
