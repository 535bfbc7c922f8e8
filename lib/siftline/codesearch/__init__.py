"""`codesearch-mcp` and `codesearch-sync`: the MCP server over clones that follow their remotes."""
