"""The `serve` command."""

import click

from ...api.tools import PROFILES
from ...api.wiki import Wiki
from ..cli.running import named_root


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs a token.")
@click.option("--port", default=8765, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option(
    "--token",
    multiple=True,
    metavar="[NAME:]SECRET[:person][:read-only]",
    help="An agent's rights, or with :person yours. Also from the `tokens` setting.",
)
@click.option("--allow-host", multiple=True, help="A further name by which clients reach this server.")
@click.option(
    "--rate", default=600, show_default=True, type=click.IntRange(1), help="Requests a second for each client."
)
@click.option("--tools", type=click.Choice(PROFILES), default="default", help="How many MCP tools to offer.")
@click.option("--read-only", is_flag=True, help="Nobody can change anything.")
def serve(
    host: str, port: int, token: tuple[str, ...], allow_host: tuple[str, ...], rate: int, tools: str, read_only: bool
) -> None:
    """Serve the web page, MCP over HTTP, and the JSON endpoint."""
    from .access import Access
    from .server import run_server

    with Wiki(named_root()) as wiki:
        access = Access.of(host, [*token, *wiki.settings.tokens], allow_host, rate, read_only)
        access.current_tokens = lambda: [*token, *wiki.settings.tokens]
        run_server(wiki, host, port, access, tools)
