"""What a server needs from the store: tokens, and archives that arrive over the wire."""
