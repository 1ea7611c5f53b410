"""The formats of a diff. Each is rendered from the one document."""
