"""Publish a Problem for each record of a corpus, through a template."""
