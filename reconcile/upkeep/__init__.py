"""Verify, collect and copy a store."""
