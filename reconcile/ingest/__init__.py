"""Publish a Problem for each record of a JSON Lines file, through a template."""
