"""Say why a package would change a store."""
