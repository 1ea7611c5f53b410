"""Objects by sha256, refs with compare-and-swap, and transactions. Knows nothing of Problems."""
