"""Claude Desktop, which takes tools and nothing else."""

from .host import Host, applications

HOST = Host(None, lambda: applications() / "Claude/claude_desktop_config.json", is_chat=True)
