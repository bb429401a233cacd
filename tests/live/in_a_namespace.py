"""`audit --cluster` against a real API server. test_live.py runs these in a network namespace of their own."""

import json
import subprocess
from base64 import b64encode
from contextlib import contextmanager

import pytest

import render
from render.live import asking
from render.live import cluster as client
from tests import cluster as control
from tests.live.pods import METRICS, Pods, make_the_network
from tests.objects import containers, one, policy, service, workload, write
from tests.protect.helpers import with_proxy
from tests.test_real_apps import DEBIAN

BOTH_ROUTES = pytest.mark.parametrize("direct", [False, True])
PLAIN = {"args": None, "ports": None}


@pytest.fixture(scope="module")
def pods(tmp_path_factory):
    make_the_network()
    with control.control_plane(tmp_path_factory.mktemp("cluster")) as running:
        yield Pods(running)


@pytest.fixture
def ns(pods, monkeypatch, request):
    monkeypatch.setenv("KUBECONFIG", str(pods.cluster.kubeconfig))
    monkeypatch.setattr(asking, "SECONDS", 0.7)
    monkeypatch.setattr(asking, "PATIENT_SECONDS", 1.5)
    pods.requests.clear()
    return pods.namespace(f"n{abs(hash(request.node.name))}")


def states(ns, **options):
    return {(each.name, each.port): each.state for each in render.audit(cluster=True, namespace=ns, **options)}


@BOTH_ROUTES
def test_what_answers_decides_whatever_the_objects_say(pods, ns, direct):
    pods.serve(pods.run(ns, workload("lies", args=["--metrics-addr=127.0.0.1:8080"])), 8080, {"/metrics": METRICS})
    pods.serve(pods.run(ns, workload("unshown", **PLAIN)), 2112, {"/metrics": b"up 1\n"}, tls=True)
    pods.serve(pods.run(ns, workload("guarded")), 8080, {"/metrics": 403}, tls=True)
    pods.serve(pods.run(ns, workload("web", **PLAIN)), 8080, {"/metrics": b"<html>1</html>"})
    pods.serve(pods.run(ns, workload("login")), 8080, {"/metrics": 302, "/elsewhere": METRICS})
    pods.serve(pods.run(ns, workload("slow")), 8080, {"/metrics": METRICS}, delay=1)
    pods.serve(pods.run(ns, workload("slower")), 8080, {"/metrics": METRICS}, delay=5)
    pods.run(ns, workload("down"))
    pods.run(ns, workload("leader"))
    pods.serve(pods.run(ns, workload("leader"), replica="b"), 8080, {"/metrics": METRICS})
    pods.serve(pods.run(ns, workload("slash", **PLAIN)), 8080, {"/metrics": 307, "/metrics/": METRICS})
    pods.serve(pods.run(ns, workload("busy", **PLAIN)), 8080, {"/metrics": 503})
    prefixed = workload("prefixed", image="prom/prometheus:v3.0.0", args=["--web.external-url=https://a/b"], ports=None)
    pods.serve(pods.run(ns, prefixed), 9090, {"/b/metrics": METRICS})
    assert states(ns, direct=direct) == {
        ("lies", 8080): "open",
        ("unshown", 2112): "open",
        ("guarded", 8080): "own-auth",
        ("login", 8080): "unknown",
        ("slow", 8080): "open",
        ("slower", 8080): "unknown",
        ("down", 8080): "closed",
        ("leader", 8080): "open",
        ("slash", 8080): "open",
        ("busy", 8080): "unknown",
        ("prefixed", 9090): "open",
    }
    assert all(
        "authorization" not in str(headers).lower() and path != "/elsewhere" for _, path, headers in pods.requests
    )


@BOTH_ROUTES
def test_a_timeout_proves_nothing_unless_the_route_reaches_the_pod(pods, ns, direct):
    pods.stay_silent(pods.run(ns, workload("cut-off")), 8080)
    pods.stay_silent(pods.run(ns, workload("nothing-shown", **PLAIN)), 8080, 8443, 9090, 9100, 2112)
    for name in ("filtered", "admitting"):
        pods.stay_silent(address := pods.run(ns, workload(name)), 8080)
        pods.serve(address, 9090, {})
    admits = policy({"app": "admitting"}, ingress=[{"from": [{"podSelector": {}}]}]) | {"metadata": {"name": "a"}}
    assert pods.cluster.request(f"/apis/networking.k8s.io/v1/namespaces/{ns}/networkpolicies", admits)[0] == 201
    assert states(ns, direct=direct) == {
        ("cut-off", 8080): "unknown",
        ("nothing-shown", None): "unknown",
        ("filtered", 8080): "closed",
        ("admitting", 8080): "unknown",
    }


@BOTH_ROUTES
def test_a_proxy_is_asked_on_the_paths_that_it_exempts(pods, ns, direct):
    for name, health in (("tight", b"ok"), ("leaky", METRICS)):
        app = with_proxy("--ignore-paths=/healthz", name=name, args=["--metrics-addr=127.0.0.1:8080"], ports=None)
        pods.serve(pods.run(ns, app), 8443, {"/metrics": 401, "/healthz": health}, tls=True)
    assert states(ns, direct=direct) == {("tight", 8080): "proxied", ("leaky", 8080): "open"}


def test_it_asks_one_pod_of_each_revision_and_no_port_that_is_not_http(pods, ns, monkeypatch):
    monkeypatch.setattr(client, "_PAGE", 2)
    ports = [{"name": "grpc", "containerPort": 7000}, {"containerPort": 6379}, {"name": "web", "containerPort": 7001}]
    notes = {"prometheus.io/path": "/../../../secrets", "prometheus.io/port": "7001"}
    for revision, replica, page in (("1", "a", 401), ("1", "b", 401), ("2", "a", METRICS)):
        address = pods.run(ns, workload(args=None, ports=ports, annotations=notes), revision, replica)
        for port in (7000, 6379, 7001):
            pods.serve(address, port, {"/secrets": page})
    made = workload("db", **PLAIN) | {"apiVersion": "example.com/v1", "kind": "Database"}
    pods.serve(pods.run(ns, made), 9187, {"/metrics": METRICS})
    pods.cluster.request(
        f"/api/v1/namespaces/{ns}/services",
        service(target=9187, selector={"app": "db"}, port_name="a") | {"metadata": {"name": "db"}},
    )
    found = render.audit(cluster=True, namespace=ns)
    assert [(each.kind, each.port, each.state) for each in found] == [
        ("Deployment", 7001, "open"),
        ("Database", 9187, "open"),
    ]
    asked = {place for place, _, _ in pods.requests}
    assert sorted(port for _, port in asked) == [7001, 7001, 9187]


@contextmanager
def as_an_account(pods, ns, tmp_path, monkeypatch, *rights):
    kubectl = pods.cluster.kubectl
    for number, (verb, resource) in enumerate(rights):
        kubectl("create", "role", f"r{number}", f"--verb={verb}", f"--resource={resource}", "-n", ns)
        kubectl("create", "rolebinding", f"r{number}", f"--role=r{number}", f"--serviceaccount={ns}:default", "-n", ns)
    config = json.loads(pods.cluster.kubeconfig.read_text())
    config["users"][0]["user"]["token"] = kubectl("create", "token", "default", "-n", ns).stdout.strip()
    config["contexts"][0]["context"]["namespace"] = ns
    monkeypatch.setenv("KUBECONFIG", str(write(tmp_path, {"config": json.dumps(config)}) / "config"))
    with pytest.warns(UserWarning, match="may not list"):
        yield


def test_what_the_account_may_not_do_is_unknown_and_not_closed(pods, ns, tmp_path, monkeypatch):
    pods.serve(pods.run(ns, workload()), 8080, {"/metrics": METRICS})
    with as_an_account(pods, ns, tmp_path, monkeypatch, ("list", "pods")):
        found = render.audit(cluster=True)
        assert [(each.name, each.state) for each in found] == [("app", "unknown"), ("*", "unknown")]
        assert "may not get pods/proxy" in found[0].how
        assert states(ns, direct=True) == {("app", 8080): "open"}
        assert states("kube-system") == {("kube-system", None): "unknown"}


def test_a_kubeconfig_means_what_it_does_to_kubectl(pods, ns, cli, tmp_path, monkeypatch):
    pods.serve(pods.run(ns, workload()), 8080, {"/metrics": METRICS})
    own = json.loads(pods.cluster.kubeconfig.read_text())
    users = {
        "as": {"tokenFile": str(tmp_path / "token"), "as": "nobody"},
        "exec": {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "false"}},
    }
    files = {"client-certificate-data": "client.crt", "client-key-data": "service-account.key"}
    users["certificate"] = {key: b64encode((pods.cluster.folder / files[key]).read_bytes()).decode() for key in files}
    second = {
        "current-context": "exec",
        "users": [{"name": name, "user": user} for name, user in users.items()],
        "contexts": [{"name": name, "context": {"cluster": "test", "user": name}} for name in users],
    }
    write(tmp_path, {"empty": "", "a": json.dumps(own), "b": json.dumps(second), "token": pods.cluster.token + "\n"})
    monkeypatch.setenv("KUBECONFIG", "empty:a:b")
    assert states(ns) == {("app", 8080): "open"}
    assert states(ns, context="certificate") == states(ns, context="certificate") == {("app", 8080): "open"}
    assert states(ns, context="as") == {(ns, None): "unknown"}
    assert cli("audit", "--cluster", "--context=exec").err.startswith("error: cannot log in to exec: false failed")


def test_the_formats_hold_the_evidence_and_no_body(pods, ns, cli):
    pods.serve(pods.run(ns, workload()), 8080, {"/metrics": METRICS})
    pods.serve(pods.run(ns, workload("vendor")), 8080, {"/metrics": METRICS})
    vendor = workload("vendor", namespace=ns)
    vendor["metadata"]["annotations"] = {"manifest-render/waive": "metrics-open"}
    assert pods.cluster.request(f"/apis/apps/v1/namespaces/{ns}/deployments", vendor)[0] == 201
    runs = {
        name: cli("audit", "--cluster", "-n", ns, f"--format={name}") for name in ("table", "markdown", "json", "sarif")
    }
    assert all(run.status == 1 and "waived" in run.out and "orders_total" not in run.out for run in runs.values())
    evidence = json.loads(runs["json"].out)["endpoints"][0]["evidence"]
    url = f"{pods.cluster.url}/api/v1/namespaces/{ns}/pods/http:app-1-a:8080/proxy/metrics"
    assert evidence | {"time": ""} == {"cluster": "test", "time": "", "route": "api-server", "url": url, "status": 200}
    assert "no pod is running" in cli("audit", "--cluster", "-n", "typo").err
    assert "has no context `typo`" in cli("audit", "--cluster", "--context=typo").err


def test_it_finds_a_port_that_no_file_shows_and_agrees_once_that_is_closed(pods, ns, cli, tmp_path):
    @contextmanager
    def running(manifest, revision):
        """A real exporter, whose arguments come from the manifest. Its pod's address stands in for "all"."""
        address = pods.run(ns, manifest, revision)
        listen = containers([manifest])[0]["args"][0].removeprefix("--listen=")
        command = [f"{DEBIAN}/usr/bin/prometheus-node-exporter", "--collector.disable-defaults"]
        host, _, port = listen.rpartition(":")
        with subprocess.Popen(
            [*command, f"--web.listen-address={host or address}:{port}"], stderr=subprocess.PIPE
        ) as app:
            next(line for line in app.stderr if b"Listening on" in line)
            yield address
            app.kill()
        pods.cluster.kubectl("delete", "pods", "--all", "-n", ns, "--force")

    app = workload(namespace=ns, args=["--listen=:7070"], ports=None)
    write(tmp_path, {"app.yaml": app})
    assert cli("audit", "app.yaml").err == "0 of 0 metrics endpoints open; 1 workload with no sign of metrics\n"
    with running(app, "1"):
        before = cli("audit", "--cluster", "-n", ns)
    assert (before.status, before.out.splitlines()[1].split()[:5]) == (
        1,
        ["open", "Deployment", f"{ns}/app", "main", "7070"],
    )

    write(tmp_path, {"close.yaml": before.err[before.err.index("protect:") :]})
    with running(one(render.inject("app.yaml", config="close.yaml"), "Deployment"), "2") as address:
        pods.serve(address, 8443, {"/metrics": 401}, tls=True)  # In place of the proxy, which nobody packages.
        assert states(ns) == {("app", 7070): "proxied"}
