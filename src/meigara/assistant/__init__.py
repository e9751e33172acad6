"""The user's own AI agent: tools, the broker that stands before them, and their MCP server."""
