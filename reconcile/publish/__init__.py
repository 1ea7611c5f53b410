"""Publish a package, at once or from a saved upload."""
