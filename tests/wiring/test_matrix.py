import csv
import json

import pytest
import yaml

import render
from tests.objects import service, stream, workload

ROLE = "node-role.kubernetes.io/"
EVERYWHERE = {"tolerations": [{"operator": "Exists"}]}


def on_host(name="app", **pod):
    return workload(name, pod={"hostNetwork": True, **pod})


def test_the_mco_rows_of_a_live_cluster(cli, real):
    live = [
        row
        for row in csv.reader((real / "mco/commatrix-aws.csv").read_text().splitlines())
        if "machine-config" in row[3] and row[2] != "8798"
    ]
    expected = [[*row[:-1], row[-1].lower()] for row in live]
    header = (real / "mco/commatrix-custom-entries.csv").read_text().splitlines()[0].split(",")
    for manifests in ((real / "mco/fixed.yaml").read_text(), render.build(provider="mco").to_yaml()):
        rows = list(csv.reader(cli("matrix", "--format=csv", stdin=manifests).out.splitlines()))
        assert [row for row in rows if row[2] != "22625"] == [header, *expected]
        assert [row[7] for row in rows if row[2] == "22625"] == ["master"]


def test_a_port_with_no_service_has_a_row(real):
    assert [row.service for row in render.matrix(real / "mco/before.yaml") if row.port == 9637] == ["", ""]


def avoiding(role):
    term = {"matchExpressions": [{"key": ROLE + role, "operator": "DoesNotExist"}]}
    return {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}
    }


@pytest.mark.parametrize(
    ("placement", "groups"),
    [
        ({}, ["worker"]),
        (EVERYWHERE, ["master", "worker"]),
        ({"nodeSelector": {ROLE + "control-plane": ""}, "tolerations": [{"key": ROLE + "control-plane"}]}, ["master"]),
        ({"nodeSelector": {ROLE + "master": ""}}, ["master"]),
        ({"nodeSelector": {ROLE + "infra": ""}}, ["infra"]),
        ({**avoiding("control-plane"), **EVERYWHERE}, ["worker"]),
    ],
)
def test_node_groups(placement, groups):
    assert [row.node_group for row in render.matrix(on_host(**placement))] == groups


def test_which_ports_count():
    exposed = service()
    exposed["spec"]["ports"][0]["nodePort"] = 30080
    mapped = workload(
        "mapped", args=["--health-addr=127.0.0.1:1"], ports=[{"containerPort": 53, "hostPort": 5353, "protocol": "UDP"}]
    )
    objects = [workload(), exposed, mapped]
    rows = [(row.protocol, row.port, row.service, row.node_group) for row in render.matrix(objects)]
    assert rows == [("TCP", 30080, "app", "master"), ("UDP", 5353, "", "worker"), ("TCP", 30080, "app", "worker")]
    assert {row.port for row in render.matrix(objects, all_ports=True)} == {53, 5353, 8080, 30080}


def test_text_stays_text_in_every_format(cli):
    name = '=1|"a"<b>\n]'
    out = {
        each: cli("matrix", "--format", each, stdin=stream(on_host(name))).out
        for each in ("table", "csv", "json", "yaml", "markdown", "mermaid")
    }
    assert json.loads(out["json"]) == yaml.safe_load(out["yaml"])
    assert list(json.loads(out["json"])["Ports"][0]) == [
        "direction",
        "protocol",
        "port",
        "namespace",
        "service",
        "pod",
        "container",
        "nodeGroup",
        "optional",
    ]
    assert list(csv.reader(out["csv"].splitlines()))[1][5] == '\'=1|"a"<b>\\n]'
    assert r'| =1\|"a"&#60;b&#62;\\n\] |' in out["markdown"]
    assert '["Deployment #61;1#124;#34;a#34;#60;b#62;#10;#93;"]' in out["mermaid"]
    assert len(out["table"].splitlines()) == 2


def test_mermaid_draws_monitor_service_proxy_and_app(cli):
    protected = render.inject(workload(), {"workload": "app", "monitor": True}).to_yaml()
    assert cli("matrix", "--format=mermaid", stdin=protected).out == (
        "flowchart LR\n"
        '  subgraph g1["Deployment app"]\n'
        '    n0["main<br>127.0.0.1:8080"]\n'
        '    n1[["kube-rbac-proxy<br>:8443"]]\n'
        "  end\n"
        '  n2(["Service<br>app-metrics"])\n'
        '  n3[/"ServiceMonitor<br>app-metrics"/]\n'
        "  n1 --> n0\n"
        '  n2 -->|"8443"| n1\n'
        '  n3 -->|"https"| n2\n'
    )


@pytest.mark.parametrize(
    "toleration", [{"key": "gpu", "operator": "Exists"}, {"operator": "Exists", "effect": "NoExecute"}]
)
def test_another_taint_s_toleration_does_not_reach_the_control_plane(toleration):
    assert [row.node_group for row in render.matrix(on_host(tolerations=[toleration]))] == ["worker"]


def test_a_port_that_only_a_service_shows_counts_only_on_the_host_network():
    rows = render.matrix([on_host(), service(target=9000)])
    assert [(row.port, row.service, row.container) for row in rows] == [(8080, "", "main"), (9000, "app", "main")]
    assert render.matrix([workload(), service(target=9000)]) == []


def test_a_load_balancer_s_health_check_port_counts():
    exposed = service()
    exposed["spec"] |= {"type": "LoadBalancer", "externalTrafficPolicy": "Local", "healthCheckNodePort": 30001}
    exposed["spec"]["ports"][0]["nodePort"] = 30000
    rows = [row for row in render.matrix([workload(), exposed]) if row.node_group == "worker"]
    assert [(row.port, row.container) for row in rows] == [(30000, "main"), (30001, "")]
