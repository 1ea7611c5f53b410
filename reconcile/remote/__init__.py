"""The client of a store that is served over MCP."""
