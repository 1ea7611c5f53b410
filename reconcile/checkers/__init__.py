"""Run the checkers of a Contract."""
