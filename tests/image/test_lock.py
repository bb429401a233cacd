import base64
import json
import os
import signal
import subprocess
import sys
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import render
from benchmarks.registry import push, serving
from render.system import http
from render.yamlio.writer import dump
from tests.cluster import wait_for
from tests.objects import config_map, containers, stream, workload, write

PASSWORD = "hunter2"
BASIC = base64.b64encode(f"ada:{PASSWORD}".encode()).decode()


@pytest.fixture
def registry(needs, cli):
    needs("crane")
    with serving() as host:
        yield host


def project(*images, **settings):
    apps = [workload(f"app-{index}", image=image, args=None, ports=None) for index, image in enumerate(images)]
    write(Path(), {"render.yaml": dump({"sources": ["apps.yaml"], **settings}), "apps.yaml": stream(*apps)})


def locked():
    return [line for line in Path("render.lock").read_text().splitlines() if not line.startswith("#")]


def test_a_lock_keeps_drops_and_moves_only_when_asked(cli, registry):
    one, two = f"{registry}/shop/one:v1", f"{registry}/two:latest"
    digests = push(one, platforms=("amd64", "arm64")), push(two)
    project(two.removesuffix(":latest"), one)
    assert cli("lock").status == 0
    assert locked() == [f"{one}@{digests[0]}", f"{two}@{digests[1]}"] == render.images(render.build(offline=True))

    moved = push(one, "again"), push(two, "again")
    assert render.lock().changes == []
    assert render.lock(update=f"{registry}/shop/one").changes == [f"! {one}@{moved[0]}"]
    project(two)
    cli("lock", "--update")
    assert locked() == [f"{two}@{moved[1]}"]


def test_a_tag_that_the_lock_lacks_fails_the_build_and_a_failure_leaves_the_lock(cli, registry):
    push(f"{registry}/app:v1"), push(f"{registry}/other:v1")
    project(f"{registry}/app:v1")
    cli("lock")
    before = locked()
    project(f"{registry}/app:v2", f"{registry}/other:v1")
    run = cli("build")
    assert (run.status, f"lacks {registry}/app:v2" in run.err, "run `render lock`" in run.err) == (2, True, True)
    run = cli("lock")
    assert (run.status, f"cannot lock {registry}/app:v2" in run.err, locked()) == (2, True, before)


def test_locking_one_target_or_project_drops_nothing_of_another(cli, registry):
    push(f"{registry}/a:1"), push(f"{registry}/b:1")
    sources = {f"{name}.yaml": workload(image=f"{registry}/{name}:1") for name in "ab"}
    config = "targets: {a: {sources: [a.yaml]}, b: {sources: [b.yaml]}}"
    write(Path(), {**sources, "render.yaml": config, "other.yaml": "sources: [a.yaml]"})
    for arguments in ([], ["a"], ["-f", "other.yaml"]):
        cli("lock", *arguments)
        assert len(locked()) == 2


def test_a_guess_that_is_no_image_stops_nothing(cli, registry):
    push(f"{registry}/app:v1")
    write(Path(), {"render.yaml": "sources: [a.yaml]"})
    write(Path(), {"a.yaml": workload(image=f"{registry}/app:v1", args=[f"--peer={registry}/queue:5"], ports=None)})
    assert [(run.status, "may be an image" in run.err) for run in (cli("lock"), cli("build"))] == [(0, True)] * 2


@pytest.mark.parametrize(("text", "says"), [("<<<<<<< HEAD\n", "merge conflict"), ("nginx:1\n", "not NAME:TAG@DIGEST")])
def test_a_spoilt_lock_is_named(cli, text, says):
    project("nginx:1")
    write(Path(), {"render.lock": text})
    assert says in cli("build").err


def test_from_a_chart_to_a_second_registry_and_an_offline_build(chart, cli):
    with serving() as mirror:
        with serving() as origin:
            digest = push(f"{origin}/app:1", platforms=("amd64", "arm64"))
            push(f"{origin}/kube-rbac-proxy:v0.22.0")
            template = (chart / "chart/templates/app.yaml").read_text().replace("example.com", origin)
            config = {
                "sources": ["chart"],
                "namespace": "apps",
                "protect": [{"workload": "*", "image": f"{origin}/kube-rbac-proxy:v0.22.0"}],
                "mirrors": {origin: f"{mirror}/copy"},
                "deny": ["image-unpinned", "image-unmirrored"],
            }
            write(chart, {"chart/templates/app.yaml": template, "render.yaml": dump(config)})
            assert cli("build").err.count("[image-unpinned]") == 2
            cli("lock")
            for line in cli("images", "--format=mirror").out.splitlines():
                subprocess.run(["crane", "copy", *line.split("=")], check=True, capture_output=True)
        result = render.build(offline=True)
        assert containers(result)[0]["image"] == f"{mirror}/copy/app:1@{digest}"
        for image in render.images(result):
            subprocess.run(["crane", "manifest", image], check=True, capture_output=True)


def test_a_build_imports_no_http_library(cli, registry):
    push(f"{registry}/app:v1")
    project(f"{registry}/app:v1")
    cli("lock")
    script = "import render, sys; render.build(); assert not {'requests', 'urllib3', 'docker'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


class Gate(BaseHTTPRequestHandler):
    """Stands in front of the real registry, which has no authentication or rate limit of its own."""

    def do_GET(self):
        gate, sent = self.server, self.headers.get("Authorization")
        gate.seen.append((self.headers["Host"], self.path, sent))
        if gate.instead and "/manifests/" in self.path and gate.instead(self):
            return
        if self.path.startswith("/token"):
            is_right = sent == f"Basic {BASIC}" and "scope=repository%3Aapp%3Apull" in self.path
            self.answer(200 if is_right else 401, {}, b'{"token": "let-in"}')
        elif sent != gate.wants:
            self.answer(401, {"WWW-Authenticate": gate.challenge})
        elif gate.statuses:
            self.answer(gate.statuses.pop(), {"Retry-After": gate.wait})
        else:
            self.forward(gate)

    def forward(self, gate):
        connection = HTTPConnection(gate.behind)
        connection.request(self.command, self.path, headers={"Accept": self.headers["Accept"]})
        response = connection.getresponse()
        self.answer(response.status, {key: response.getheader(key) for key in gate.passes}, response.read())
        connection.close()

    do_HEAD = do_GET

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for key, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(key, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")
        return True

    def log_message(self, *arguments):
        pass


@pytest.fixture
def gate(registry, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Gate) as server:
        server.host, server.behind = f"127.0.0.1:{server.server_port}", registry
        server.wants, server.challenge, server.statuses, server.wait = None, "", [], 0
        server.passes, server.seen, server.instead = ["Docker-Content-Digest"], [], None
        server.expected = [f"{server.host}/app:v1@{push(f'{registry}/app:v1')}"]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        monkeypatch.setattr(http.RETRY, "backoff_factor", 0)
        project(f"{server.host}/app:v1")
        yield server
        server.shutdown()


@pytest.mark.parametrize("scheme", ["Basic", "Bearer"])
@pytest.mark.parametrize("store", ["auths", "credHelpers"])
def test_logging_in(cli, gate, tmp_path, monkeypatch, scheme, store):
    gate.challenge = f'{scheme} realm="http://{gate.host}/token",service="gate"'
    gate.wants = f"Basic {BASIC}" if scheme == "Basic" else "Bearer let-in"
    assert "denies access" in cli("lock").err

    helper = f"#!/bin/sh\necho '{json.dumps({'Username': 'ada', 'Secret': PASSWORD})}'\n"
    login = {store: {gate.host: {"auth": BASIC} if store == "auths" else "test"}}
    write(tmp_path, {"config.json": json.dumps(login), "docker-credential-test": helper})
    (tmp_path / "docker-credential-test").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert (cli("lock").status, locked()) == (0, gate.expected)

    gate.wants = "something else"
    run = cli("lock", "--update")
    assert (run.status, [word for word in (PASSWORD, BASIC, "let-in") if word in run.err]) == (2, [])


def test_a_busy_registry_is_asked_again_but_not_for_ever(cli, gate):
    gate.statuses = [503, 429, 429]
    assert (cli("lock").status, locked()) == (0, gate.expected)
    gate.statuses = [429] * 20
    assert "rate limit is reached" in cli("lock", "--update").err
    gate.statuses, gate.wait = [429], 3600
    assert "a wait of 3600 s" in cli("lock", "--update").err


def test_with_no_digest_header_the_manifest_is_hashed(cli, gate):
    gate.passes = []
    assert (cli("lock").status, locked()) == (0, gate.expected)


def test_plain_http_is_refused_before_anything_is_sent_unless_it_is_to_loopback(cli, gate, monkeypatch):
    gate.wants, gate.challenge = "Bearer let-in", f'Bearer realm="http://localhost:{gate.server_port}/token"'
    monkeypatch.setattr(http, "is_loopback", lambda url: "localhost" not in url)
    assert "localhost would be asked over plain HTTP" in cli("lock").err


def demand_a_token(gate):
    gate.wants, gate.challenge = "Bearer let-in", f'Bearer realm="http://{gate.host}/token",service="gate"'


@pytest.mark.parametrize(
    ("file", "config"),
    [
        ("config.json", {"auths": {"HOST": {"username": "ada", "password": PASSWORD}}}),
        ("config.json", {"auths": {"https://HOST/v1/": {"auth": BASIC, "identitytoken": ""}, "other": {"auth": ""}}}),
        ("config.json", {"Auths": {"HOST/app": {"Auth": BASIC}}, "credsStore": ""}),
        ("config.json", {"auths": {"HOST": {"registrytoken": "let-in"}}}),
        ("containers/auth.json", {"auths": {"HOST": {"auth": BASIC}}}),
    ],
)
def test_each_config_that_crane_reads_works(cli, gate, tmp_path, monkeypatch, file, config):
    demand_a_token(gate)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    write(tmp_path, {file: json.dumps(config).replace("HOST", gate.host)})
    subprocess.run(["crane", "digest", f"{gate.host}/app:v1"], check=True, capture_output=True)
    assert (cli("lock").status, locked()) == (0, gate.expected)


def test_a_login_never_follows_a_redirect(cli, gate, tmp_path):
    demand_a_token(gate)
    write(tmp_path, {"config.json": json.dumps({"auths": {gate.host: {"auth": BASIC}}})})
    other = f"localhost:{gate.server_port}"

    def redirect(request):
        if request.headers["Host"] == other:
            return request.answer(401, {"WWW-Authenticate": f'Bearer realm="http://{other}/token"'})
        return request.answer(307, {"Location": f"http://{other}{request.path}"})

    gate.instead = redirect
    assert cli("lock").status == 2
    assert {(path[:6], sent) for host, path, sent in gate.seen if host == other} == {("/v2/ap", None), ("/token", None)}


def test_a_token_that_has_expired_is_fetched_again(cli, gate, tmp_path):
    demand_a_token(gate)
    write(tmp_path, {"config.json": json.dumps({"auths": {gate.host: {"auth": BASIC}}})})
    gate.statuses = [401]
    assert (cli("lock").status, locked()) == (0, gate.expected)
    assert sum(path.startswith("/token") for _, path, _ in gate.seen) == 2


@pytest.mark.parametrize(
    "answer",
    [(200, {}), (302, {}), (200, {"Content-Type": "text/plain"}, b"Hello"), (200, {}, b'{"schemaVersion": 2, "co')],
)
def test_only_a_manifest_is_locked(cli, gate, answer):
    gate.instead = lambda request: request.answer(*answer)
    assert (cli("lock").status, Path("render.lock").exists()) == (2, False)


def test_a_failing_registry_does_not_show_that_a_guess_is_no_image(cli, gate):
    write(Path(), {"apps.yaml": config_map(peer=f"{gate.host}/app:v1")})
    gate.instead = lambda request: request.answer(500, {})
    assert cli("lock").status == 2


def test_two_runs_at_once_lose_no_entry(gate, registry):
    push(f"{registry}/other:v1")
    sources = {f"{name}.yaml": workload(image=f"{gate.host}/{name}:v1") for name in ("app", "other")}
    write(Path(), {**sources, "render.yaml": "targets: {a: {sources: [app.yaml]}, b: {sources: [other.yaml]}}"})
    both_have_read_the_lock = threading.Barrier(2, timeout=30)
    gate.instead = lambda request: both_have_read_the_lock.wait() < 0
    runs = [subprocess.Popen(["render", "lock", name]) for name in "ab"]
    assert ([run.wait() for run in runs], len(locked())) == ([0, 0], 2)


def test_ctrl_c_does_not_wait_for_the_registry(gate):
    released = threading.Event()
    gate.instead = lambda request: released.wait(60)
    with subprocess.Popen(["render", "lock"], preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        wait_for(lambda: any("/manifests/" in path for _, path, _ in gate.seen), "the request")
        run.send_signal(signal.SIGINT)
        try:
            assert run.wait(http.TIMEOUT / 2) == 130
        finally:
            released.set()


def test_the_mirror_list_takes_no_tag_twice_and_leaves_latest_alone(cli):
    one, two = ("sha256:" + letter * 64 for letter in "ab")
    images = [f"a@{one}", f"a@{two}", f"b:latest@{one}", f"c:1@{one}", f"c:1@{two}", f"d:1@{one}"]
    project(*(f"example.com/{each}" for each in images), mirrors={"example.com": "example.org"})
    places = [line.partition("=example.org/")[2][:11] for line in cli("images", "--format=mirror").out.splitlines()]
    assert places == ["a:digest-aa", "a:digest-bb", "b:digest-aa", "c:digest-aa", "c:digest-bb", "d:1"]
