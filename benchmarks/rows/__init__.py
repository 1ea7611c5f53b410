"""Each module times one group of targets, beside its peers."""
