"""Proposals: one Problem, suggested by a user who may not publish it themselves."""
