"""The builtin checkers, and the process that they run in."""
