"""The MCP server, through which an agent uses the library."""
