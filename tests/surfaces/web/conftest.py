"""One browser for all these tests. Each test has a wiki of its own, served from a thread, which starts at once."""

import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn

from wiki_engine.surfaces.web.access import Policy
from wiki_engine.surfaces.web.server import build_app

playwright = pytest.importorskip("playwright.sync_api")
QUIET = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"
PUBLIC_NAME = "wiki.test"


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    playwright.expect.set_options(timeout=15_000)
    with playwright.sync_playwright() as driver:
        flags = [*QUIET.split(), f"--host-resolver-rules=MAP {PUBLIC_NAME} 127.0.0.1"]
        as_users_have_it = ["--disable-back-forward-cache"]
        yield driver.chromium.launch(executable_path=chromium, args=flags, ignore_default_args=as_users_have_it)


@contextmanager
def served(wiki, tokens):
    app = build_app(wiki, Policy.of("127.0.0.1", tokens, [], 10_000, False), "default")
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def open_tab(browser):
    with ExitStack() as stack:

        def opened(wiki, tokens=(), **options):
            url = stack.enter_context(served(wiki, tokens))
            return stack.enter_context(browser.new_context(base_url=url, **options)).new_page()

        yield opened


@pytest.fixture
def tab(wiki, open_tab):
    return open_tab(wiki)
