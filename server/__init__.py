"""The MCP server. Each tool calls the Registry, and holds no rule of its own."""
