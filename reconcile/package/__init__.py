"""The compile step: from package files to a plan. Nothing here reads a store's state."""
