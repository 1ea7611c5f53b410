"""Read the records of a corpus: files in several formats, folders, and Python iterables."""
