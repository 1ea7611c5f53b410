"""Attempts, Submissions, their judging and the standings."""
