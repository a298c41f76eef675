"""`serve`: MCP over HTTP, the JSON endpoint, and the web page."""
