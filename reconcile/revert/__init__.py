"""Publish an earlier state again."""
