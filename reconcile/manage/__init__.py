"""Changes that no package makes: abilities, lifecycle, early release and cursors."""
