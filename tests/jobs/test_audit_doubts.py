"""The offline audit says what it could not judge, and what was waived."""

import json

import pytest

import render
from tests.objects import config_map, monitor, service, stream, thing, workload, write

PLAIN = {"args": None, "ports": None}
TOKEN = {"port": "metrics", "scheme": "https", "bearerTokenFile": "/token"}
MOUNTS = {
    "volumeMounts": [{"name": "a", "mountPath": "/a"}],
    "pod": {"volumes": [{"name": "a", "configMap": {"name": "settings"}}]},
}


@pytest.mark.parametrize(
    ("objects", "port", "says"),
    [
        ([monitor({"port": "web"})], None, "what it scrapes is not in the input"),
        ([service(port_name="web"), monitor({"port": "web"})], 8080, "scrapes it, and its pods are not"),
        ([service()], 8080, "named for metrics"),
        ([thing("postgresql.cnpg.io/v1", "Cluster", "a")], 9187, "its operator makes pods"),
        ([thing("example.com/v1", "Db", "a", spec={"monitoring": {"enableExporter": True}})], None, "makes pods"),
        ([thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "a")], None, "installs manifests"),
        ([workload(args=["--enable-metrics"], ports=None)], None, "--enable-metrics turns metrics on"),
        ([workload(args=["--leader-elect"], ports=None)], 8080, "a controller with no metrics flag"),
        (
            [workload(args=None, ports=[{"containerPort": 81}], image="example.com/shop-exporter:1")],
            None,
            "most exporters",
        ),
        ([workload(**PLAIN, **MOUNTS), config_map(a="[metrics]\nlisten = ':9000'")], 9000, "metrics.listen in a"),
        ([workload(), service(), monitor(TOKEN)], 8080, "nothing shows that the app checks them"),
    ],
)
def test_a_sign_that_the_files_cannot_settle_is_unknown(cli, objects, port, says):
    [found] = render.audit(objects)
    assert (found.state, found.port, says in found.how) == ("unknown", port, True)
    assert cli("audit", stdin=stream(*objects)).status == 1
    assert [each.state for each in render.audit(objects, waive="metrics-open")] == ["waived"]


@pytest.mark.parametrize(
    "objects",
    [
        [service(port_name="web")],
        [thing("cluster.x-k8s.io/v1beta1", "Cluster", "a")],
        [workload(args=["--leader-elect", "--metrics-bind-address=0"], ports=None)],
        [workload(args=["--enable-metrics=false"], ports=None, image="example.com/shop-operator:1")],
    ],
)
def test_and_little_else_is(objects):
    assert render.audit(objects) == []


def test_one_monitor_without_a_token_shows_that_the_port_is_open():
    assert [each.state for each in render.audit([workload(), service(), monitor(TOKEN, {"port": "metrics"})])] == [
        "open"
    ]


def test_workloads_with_no_sign_are_counted_and_listed_on_request(cli):
    text = stream(workload("quiet", **PLAIN))
    assert cli("audit", stdin=text) == (0, "", "0 of 0 metrics endpoints open; 1 workload with no sign of metrics\n")
    assert "no-sign  Deployment ns/quiet" in cli("audit", "--all", stdin=text).out
    assert [each.state for each in render.audit(text, all=True)] == ["no-sign"]


def made_by(owner, found, **spec):
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {"name": owner["metadata"]["name"]}
    found["metadata"]["ownerReferences"] = [{**reference, "controller": True}]
    found["spec"] |= spec
    return found


@pytest.mark.parametrize(("replicas", "state"), [(0, "loopback"), (1, "open")])
def test_a_dump_gives_one_row_for_each_workload_and_the_worst_that_runs(replicas, state):
    closed = {"args": ["--metrics-addr=127.0.0.1:8080"]}
    app = workload(**closed)
    new = made_by(app, workload("app-2", kind="ReplicaSet", **closed))
    old = made_by(app, workload("app-1", kind="ReplicaSet"), replicas=replicas)
    pod = made_by(new, workload("app-2-a", kind="Pod", **closed))
    assert [(each.kind, each.name, each.state) for each in render.audit([app, new, old, pod], all=True)] == [
        ("Deployment", "app", state)
    ]


def test_a_waiver_stays_in_every_format_with_its_place_and_reason(cli, tmp_path):
    waiver = "waive:\n- {check: 'metrics-open:app', reason: no data, until: %s}\n"
    write(tmp_path, {"in.yaml": workload(), "a.yaml": waiver % "2999-01-01", "old.yaml": waiver % "2001-01-01"})
    for name in ("table", "markdown", "json", "sarif"):
        run = cli("audit", "in.yaml", "--config=a.yaml", f"--format={name}")
        assert (run.status, "waived at a.yaml:2 until 2999-01-01: no data" in run.out) == (0, True)
    [result] = json.loads(run.out)["runs"][0]["results"]
    assert result["suppressions"] and result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "in.yaml"
    assert cli("audit", "in.yaml", "--config=old.yaml").status == 1
    assert "ended on 2001-01-01" in cli("check", "in.yaml", "--config=old.yaml").out
    with pytest.raises(render.RenderError, match="`until` is 'soon'"):
        render.audit("in.yaml", waive={"check": "metrics-open", "until": "soon"})
