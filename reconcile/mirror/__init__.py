"""Clones: local, read-only copies of what one user may list in a store or on a server."""
