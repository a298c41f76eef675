"""The server behind a TLS proxy, and sync over HTTP with credentials. Everything is on loopback."""

import os
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.client import HTTPConnection, parse_headers
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import pytest
from playwright.sync_api import expect

from wiki_engine import Wiki, WikiError

from .conftest import PUBLIC_NAME
from .helpers import button, expect_banner, state

SECRET = "s" * 16


@contextmanager
def listening(answer, tls=None):
    """Yields the port. `answer(request, body)` gives the status, headers and bytes of each reply."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, data = answer(self, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.handle_error = lambda *_: None  # a browser drops connections that it opened ahead
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.fixture
def tls(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = f"openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN={PUBLIC_NAME}"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def proxy_to(url, keeps_host):
    def answer(request, body):
        headers = {name: value for name, value in request.headers.items() if keeps_host or name.lower() != "host"}
        connection = HTTPConnection(url.removeprefix("http://"))
        try:
            connection.request(request.command, request.path, body, headers | {"X-Forwarded-Proto": "https"})
            reply = connection.getresponse()
            return reply.status, reply.getheaders(), reply.read()
        finally:
            connection.close()

    return answer


def test_the_page_and_the_api_work_behind_a_tls_proxy(wiki, server, browser, tls):
    server.serve(wiki, [f"ada:{SECRET}:person"], [PUBLIC_NAME])
    url = server.url
    for keeps_host, fact in ((True, "The pier is shut in May."), (False, "Tea costs one euro.")):
        path = wiki.remember(fact, stage=True)["path"]
        with (
            listening(proxy_to(url, keeps_host), tls) as port,
            browser.new_context(ignore_https_errors=True) as context,
        ):
            tab = context.new_page()
            tab.goto(f"https://{PUBLIC_NAME}:{port}/page/{path}")
            tab.get_by_label("Token").fill(SECRET)
            button(tab, "Sign in").click()
            button(tab, "Accept").click()
            expect_banner(tab, fact[:-1])
            assert tab.url.startswith(f"https://{PUBLIC_NAME}:{port}/page/")
            assert {cookie["secure"] for cookie in context.cookies()} == {True}
            post = "() => fetch('/api', {method: 'POST', body: '{\"action\": \"list\"}'}).then(r => r.status)"
            assert tab.evaluate(post) == 200
            other_site = {"Origin": "https://other.test", "Authorization": f"Bearer {SECRET}"}
            assert context.request.post(f"{url}/api", headers=other_site).status == 403
        assert state(wiki, path) == "current"


def test_a_name_that_was_not_allowed_is_told_so_and_shown_nothing(wiki, tab, tls):
    tab.goto("/")
    with (
        listening(proxy_to(tab.url.rstrip("/"), keeps_host=True), tls) as port,
        tab.context.browser.new_context(ignore_https_errors=True) as context,
    ):
        other = context.new_page()
        assert other.goto(f"https://{PUBLIC_NAME}:{port}/").status == 421
        expect(other.get_by_role("alert")).to_contain_text("--allow-host")
        assert "project" not in other.content() and 'name="token"' not in other.content()


def git_over_http(repository, credentials):
    def answer(request, body):
        if request.headers.get("Authorization") != f"Basic {b64encode(credentials.encode()).decode()}":
            return 401, [("WWW-Authenticate", 'Basic realm="git"')], b""
        path, _, query = request.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(repository.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "ada",
            "REQUEST_METHOD": request.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        output = BytesIO(subprocess.run(["git", "http-backend"], input=body, env=variables, capture_output=True).stdout)
        headers = parse_headers(output)
        return int(headers.get("Status", "200")[:3]), headers.items(), output.read()

    return answer


def test_sync_over_http_uses_gits_credentials_and_never_shows_them(wiki, home, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    repository = tmp_path / "remote" / "shared.git"
    subprocess.run(["git", "init", "--quiet", "--bare", repository], check=True)
    wiki.write("fares", "Four euros.")
    with listening(git_over_http(repository, "ada:open-sesame")) as port, Wiki.init(tmp_path / "desktop") as desktop:
        address = f"127.0.0.1:{port}/shared.git"
        for url in (f"http://{address}", f"http://ada:wrong-word@{address}"):
            with pytest.raises(WikiError) as refused:
                wiki.sync(url)
            assert "wrong-word" not in str(refused.value)

        assert "fares.md" in wiki.sync(f"http://ada:open-sesame@{address}")["pushed"]
        assert "open-sesame" not in str([wiki.status(), wiki.history(diff=True)])

        (home / ".git-credentials").write_text(f"http://ada:open-sesame@127.0.0.1:{port}\n")
        (home / ".gitconfig").write_text("[credential]\nhelper = store\n")
        desktop.sync(f"http://{address}")
        assert desktop.read("fares")["content"] == wiki.read("fares")["content"]
