"""Live agents: the MCP server, hosts' hooks and files, and setting hosts up."""
