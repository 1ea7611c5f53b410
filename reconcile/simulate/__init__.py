"""Bring hosted work into a store, and write a store's work back out as files."""
