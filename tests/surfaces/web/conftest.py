"""One browser, one tab and one server for all these tests. Each test has a wiki of its own."""

import shutil
import socket
import threading
from contextlib import ExitStack

import pytest
import uvicorn

from wiki_engine.surfaces.web.access import Access
from wiki_engine.surfaces.web.server import build_app

playwright = pytest.importorskip("playwright.sync_api")
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
PUBLIC_NAME = "wiki.test"
DESKTOP = {"width": 1280, "height": 720}


class Server:
    """Answers at one address with whichever wiki was served last."""

    def __init__(self, url):
        self.url, self._app = url, None

    def serve(self, wiki, tokens=(), names=()):
        """To a browser, serving the same wiki again is a restart."""
        self._app = build_app(wiki, Access.of("127.0.0.1", tokens, names, 10_000, False), "default")

    async def __call__(self, scope, receive, send):
        await self._app(scope, receive, send)


@pytest.fixture(scope="package")
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = Server(f"http://127.0.0.1:{listener.getsockname()[1]}")
        running = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off"))
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        yield app
        running.should_exit = running.force_exit = True
        thread.join()


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    playwright.expect.set_options(timeout=15_000)
    with playwright.sync_playwright() as driver:
        flags = [*QUIET.split(), f"--host-resolver-rules=MAP {PUBLIC_NAME} 127.0.0.1"]
        as_users_have_it = ["--disable-back-forward-cache"]
        yield driver.chromium.launch(executable_path=chromium, args=flags, ignore_default_args=as_users_have_it)


@pytest.fixture(scope="package")
def _shared_tab(browser, server):
    """A new tab costs the browser several processes, and most tests more time than they need themselves."""
    return browser.new_context(base_url=server.url, viewport=DESKTOP).new_page()


def _wipe(tab):
    tab.unroute_all(behavior="ignoreErrors")
    for other in tab.context.pages[1:]:
        other.close()
    tab.goto("/health")  # leaves the wiki, but not the site, whose process is thus kept
    tab.context.clear_cookies()
    tab.set_viewport_size(DESKTOP)
    tab.emulate_media(color_scheme="light")


@pytest.fixture
def open_tab(browser, server, _shared_tab):
    with ExitStack() as stack:

        def opened(wiki, tokens=(), **options):
            server.serve(wiki, tokens)
            if options:
                return stack.enter_context(browser.new_context(base_url=server.url, **options)).new_page()
            stack.callback(_wipe, _shared_tab)
            return _shared_tab

        yield opened


@pytest.fixture
def tab(wiki, open_tab):
    return open_tab(wiki)
