"""`Registry`, the Python API."""
