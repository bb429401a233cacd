import hashlib
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import render
from render.system import http
from render.system.download import Downloader
from tests.objects import TESTDATA, config_map, containers, stream, write

BODY = stream(config_map()).encode()
SHA256 = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        name = self.path[1:].partition("?")[0]
        body = (TESTDATA / "providers" / name).read_bytes() if name.startswith("v0") else BODY
        time.sleep(0.5 if name == "slow" else 0)
        etag = f'"{hashlib.sha256(body).hexdigest()}"'
        status = {"missing": 404, "downgrade": 302}.get(name, 304 if self.headers["If-None-Match"] == etag else 200)
        self.server.statuses.append(status)
        self.send_response(status)
        self.send_header("ETag", etag)
        self.send_header("Location", f"http://127.0.0.1:{self.server.server_port}/")
        self.send_header("Content-Length", {"huge": 1 << 40, "cut": 9999}.get(name, len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(needs, tmp_path, monkeypatch):
    needs("openssl")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = [
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
    ]
    subprocess.run(
        ["openssl", "req", "-x509", "-nodes", "-keyout", key, "-out", certificate, *subject],
        check=True,
        capture_output=True,
    )
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    monkeypatch.setenv("RENDER_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.socket = context.wrap_socket(running.socket, server_side=True)
        running.requests, running.url = [], f"https://127.0.0.1:{running.server_port}"
        running.statuses = []
        running.handle_error = lambda *arguments: None
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


def test_a_url_source_is_fetched_once(server, cli, tmp_path):
    write(tmp_path, {"render.yaml": f"sources: [{{url: '{server.url}/a', sha256: '{SHA256}'}}]"})
    assert "is not in the cache" in cli("build", "--offline").err
    assert cli("build") == cli("build") == cli("build", "--offline") == (0, "---\n" + BODY.decode(), "")
    assert server.requests == ["/a"]
    (tmp_path / "cache" / SHA256).write_text("damaged")
    assert cli("build").status == 0
    assert server.requests == ["/a", "/a"]


def test_a_bundle_s_uri_and_checksum(server, tmp_path):
    def build(checksum):
        uri = "v0.6.1/infrastructure-components.yaml"
        text = (
            (TESTDATA / "providers/bundles.yaml")
            .read_text()
            .replace(uri, f"'{server.url}/{uri}', sha256: '{checksum}'")
        )
        return render.build(provider="cloudstack", bundle=write(tmp_path, {"b.yaml": text}) / "b.yaml")

    with pytest.raises(render.RenderError, match=f"not {SHA256}"):
        build(SHA256)
    assert len(containers(build(""))) == 2


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("missing", "404"),
        ("downgrade", "not an HTTPS URL"),
        ("huge", "larger than"),
        ("cut", "closed early"),
        ("slow", "timed out"),
    ],
)
def test_a_failed_download_caches_nothing_and_shows_no_token(server, tmp_path, monkeypatch, path, message):
    monkeypatch.setattr(http, "TIMEOUT", 0.2 if path == "slow" else 5)
    with pytest.raises(render.RenderError, match=message) as raised:
        Downloader().text(f"{server.url}/{path}?token=hunter2")
    assert "hunter2" not in str(raised.value)
    assert not (tmp_path / "cache").exists()


def test_an_untrusted_certificate_is_refused(server, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(render.RenderError, match="CERTIFICATE_VERIFY_FAILED"):
        Downloader().text(f"{server.url}/a")


def test_progress(server):
    seen = []
    Downloader(progress=lambda *step: seen.append(step)).text(f"{server.url}/a")
    assert seen[-1] == (f"{server.url}/a", len(BODY), len(BODY))


def test_a_url_with_no_checksum_is_revalidated_unless_offline(server, monkeypatch):
    url = f"{server.url}/a"
    assert Downloader().text(url) == Downloader().text(url) == BODY.decode()
    assert server.statuses == [200, 304]
    monkeypatch.setitem(globals(), "BODY", b"changed")
    assert Downloader(offline=True).text(url) != "changed"
    one_run = Downloader()
    assert one_run.text(url) == one_run.text(url) == Downloader(offline=True).text(url) == "changed"
    assert server.statuses == [200, 304, 200]
