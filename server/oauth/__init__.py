"""OAuth for MCP clients, on the SDK's handlers. The server is its own authorization server."""
