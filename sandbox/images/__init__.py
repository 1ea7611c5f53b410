"""Build, fetch and unpack checker images."""
