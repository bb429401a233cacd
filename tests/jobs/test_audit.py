import json

import pytest

import render
from tests.objects import config_map, monitor, policy, service, stream, workload
from tests.protect.helpers import PEER, binding, with_proxy


def test_the_formats_and_the_exit_status(cli):
    text = stream(workload("a|b"), workload("local", args=["--metrics-addr=localhost:8080"]))
    runs = {name: cli("audit", f"--format={name}", stdin=text) for name in ("table", "markdown", "json")}
    assert {(run.status, run.err) for run in runs.values()} == {(1, "1 of 2 metrics endpoints open\n")}
    assert json.loads(runs["json"].out)["endpoints"][0] == {
        "kind": "Deployment",
        "namespace": "ns",
        "name": "a|b",
        "container": "main",
        "port": 8080,
        "state": "open",
        "how": "set --metrics-addr=127.0.0.1:8080; add a proxy on :8443",
        "group": "apps",
    }
    assert "| open | Deployment ns/a\\|b | main | 8080 |" in runs["markdown"].out
    assert cli("audit", stdin=stream(config_map())) == (0, "", "0 of 0 metrics endpoints open\n")


CLOSED = policy({"app": "app"}, ingress=[{"ports": [{"port": 80}]}])
SECURE = ["--metrics-addr=:8080", "--metrics-secure"]


@pytest.mark.parametrize(
    ("objects", "state", "how"),
    [
        ([workload(args=["--metrics-port=8080"])], "open", "needs --network-policy"),
        (
            [workload(args=["--metrics-port=8080"], pod={"hostNetwork": True})],
            "open",
            "no NetworkPolicy closes a port on the host",
        ),
        ([with_proxy()], "open", "behind kube-rbac-proxy"),
        ([with_proxy("--ignore-paths=/m*", args=["--metrics-addr=127.0.0.1:8080"])], "open", "lets anyone read"),
        ([workload(), CLOSED], "policy", "admit nobody"),
        ([workload(), policy({"app": "app"}, ingress=[{"from": PEER}])], "open", "set --metrics-addr"),
        ([workload(ports=[{"containerPort": 8080, "hostPort": 1}]), CLOSED], "open", "admit nobody"),
        ([workload(args=SECURE), binding("system:auth-delegator", "ns")], "own-auth", "--metrics-secure"),
        ([workload(args=SECURE), binding("view", "ns")], "open", "its own HTTPS"),
        (
            [workload(args=None), service(), monitor({"port": "metrics", "basicAuth": {"a": 1}})],
            "unknown",
            "credentials",
        ),
        (
            [workload(args=["--v=1"], ports=None), service("app-metrics", port_name="http")],
            "open",
            "no recognised flag",
        ),
        (
            [workload(args=["--v=1"], ports=None, annotations={"prometheus.io/port": "8080"})],
            "open",
            "no recognised flag",
        ),
    ],
)
def test_the_state_of_a_port_and_how_it_would_be_closed(objects, state, how):
    [endpoint] = render.audit(objects)
    assert (endpoint.port, endpoint.state) == (8080, state)
    assert how in endpoint.how
    assert any(each.check == "metrics-open" for each in render.check(objects)) == (state == "open")


def test_a_hook_that_shares_a_workload_s_labels_or_image_has_no_endpoint():
    hook = workload(
        "hook", kind="Job", labels={"app": "app"}, image="external-dns:v0.14.0", args=["--once"], ports=None
    )
    assert [each.name for each in render.audit([workload(), hook, service()]) if each.port == 8080] == ["app"]
    assert render.audit(hook) == []


@pytest.mark.parametrize("option", ["--health-host=127.0.0.1", "--pprof-bind-address=127.0.0.1"])
def test_another_listener_on_loopback_says_nothing_of_the_metrics(option):
    assert [each.state for each in render.audit(with_proxy(args=[option]))] == ["open"]
