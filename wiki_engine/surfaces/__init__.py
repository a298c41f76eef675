"""The ways in: CLI, MCP, hooks, Hermes and the web. They parse, call and print."""
