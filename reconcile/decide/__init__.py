"""Compare a compiled package with a store. Nothing here writes."""
