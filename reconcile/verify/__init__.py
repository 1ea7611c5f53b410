"""`test`, `verify` and `verifier`: run checkers for an author, and build their images."""
