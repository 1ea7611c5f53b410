"""Run an author's code, apart from the machine and within limits."""
