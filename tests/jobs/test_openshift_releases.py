import json

import pytest

import render
from tests.objects import config_map, stream, thing, workload, write

INCLUDE, FEATURE_SET = "include.release.openshift.io/", "release.openshift.io/feature-set"
STATIC_POD = """\
apiVersion: v1
kind: Pod
metadata: {name: store, namespace: store}
spec:
  hostNetwork: true
  tolerations: [{operator: Exists}]
  containers:
{{ if .Enabled }}
  - name: store
    image: {{.Image}}
    ports: [{containerPort: 2379}]
{{ end }}
"""


def variant(port, **annotations):
    found = workload(kind="DaemonSet", args=None, ports=[{"containerPort": port}], pod={"hostNetwork": True})
    found["metadata"]["annotations"] = annotations
    return found


def test_one_profile_and_feature_set_is_judged(cli):
    usual = {INCLUDE + "self-managed-high-availability": "true"}
    variants = [
        variant(1001, **usual, **{FEATURE_SET: "Default"}),
        variant(1002, **usual, **{FEATURE_SET: "TechPreviewNoUpgrade,DevPreviewNoUpgrade"}),
        variant(1003, **{INCLUDE + "ibm-cloud-managed": "true"}),
        variant(1004),
        variant(1005, **usual, **{"release.openshift.io/delete": "true"}),
    ]
    assert "duplicate-object" not in [each.check for each in render.check(variants)]
    choices = ({}, {"feature_set": "DevPreviewNoUpgrade"}, {"profile": "ibm-cloud-managed"})
    assert [[row.port for row in render.matrix(variants, **each)] for each in choices] == [[1001], [1002], [1003]]
    assert "did you mean 'ibm-cloud-managed'" in cli("check", "--profile=ibm-cloud", stdin=stream(*variants)).err


def test_a_source_tree_is_read_as_far_as_it_can_be_and_a_static_pod_s_nodes_are_asked_for(cli, tmp_path):
    write(
        tmp_path, {"in/pod.yaml": STATIC_POD, "in/run.sh": "exit", "in/odd.yaml": "{{ a: [", "in/a.yaml": config_map()}
    )
    run = cli("matrix", "in")
    assert (run.status, run.out, "--node-group store=master" in run.err) == (2, "", True)
    run = cli("matrix", "in", "--node-group=store=master", "--format=json")
    assert [(row["port"], row["nodeGroup"]) for row in json.loads(run.out)["Ports"]] == [(2379, "master")]
    assert all(each in run.err for each in ("pod.yaml is a template", "odd.yaml is skipped", "run.sh"))
    assert "the matrix is empty" in cli("matrix", "in/a.yaml").err


def test_only_a_selectorless_service_that_stands_for_a_host_port_has_a_row():
    outside = thing("v1", "Service", "database", spec={"ports": [{"port": 5432}]})
    assert render.matrix(outside) == []
    assert [row.node_group for row in render.matrix(outside, node_groups={"database": "infra"})] == ["infra"]


@pytest.mark.parametrize("form", ["csv", "json", "yaml"])
def test_against_a_documented_matrix(cli, tmp_path, form):
    write(tmp_path, {"old.yaml": variant(1001), "new.yaml": variant(1002), "none.yaml": workload()})
    write(tmp_path, {"documented": cli("matrix", "old.yaml", f"--format={form}").out})
    runs = [cli("matrix", f"{name}.yaml", "--against=documented", "--format=json") for name in ("old", "new", "none")]
    found = [[[row["port"] for row in json.loads(run.out)[key]] for key in ("added", "gone")] for run in runs]
    assert ([run.status for run in runs], found) == ([0, 1, 0], [[[], []], [[1002], [1001]], [[], [1001]]])


FILE_TEMPLATE = """mode: 0644
path: "/etc/kubernetes/manifests/relay.yaml"
contents:
  inline: |
    apiVersion: v1
    kind: Pod
    metadata: {name: relay, namespace: demo}
    spec:
      hostNetwork: true
{{- if .Relay }}
      containers:
      - image: {{.Images.relay}}
        name: relay
        ports: [{containerPort: 7002}]
{{- end }}
"""
DOCUMENTED = "Protocol,Port,NodeGroup,Namespace\nTCP,22,master,host\nTCP,7001,master,demo\n"


def test_the_gate_on_one_operator_s_repository(cli, tmp_path):
    write(tmp_path, {"op/templates/master/relay.yaml": FILE_TEMPLATE, "op/empty.yaml": "", "m.csv": DOCUMENTED})
    run = cli("matrix", "op", "--against=m.csv", "--format=json")
    found = [[(row["port"], row["nodeGroup"]) for row in json.loads(run.out)[key]] for key in ("added", "gone")]
    assert (run.status, found) == (1, [[(7002, "master")], [(7001, "master")]])


def test_the_gate_does_not_pass_over_a_listener_that_it_cannot_read(cli, tmp_path):
    write(tmp_path, {"op/a.yaml": workload(), "op/b.yaml.tmpl": "spec:\n  hostNetwork: true", "m.csv": DOCUMENTED})
    run = cli("matrix", "op", "--against=m.csv")
    assert (run.status, "b.yaml.tmpl: may open a port" in run.err, cli("matrix", "op").status) == (2, True, 0)


def test_against_commatrix_s_own_file(cli, real):
    run = cli("matrix", real / "mco/fixed.yaml", "--against", real / "mco/commatrix-aws.csv", "--format=json")
    assert [row["port"] for row in json.loads(run.out)["added"]] == [22625]


def test_the_release_part_of_mco_is_what_a_payload_ships(tmp_path):
    write(tmp_path, {"b.yaml": "images: {machine-config-operator: a.io/mco:1, kube-rbac-proxy: a.io/proxy:1}"})
    with pytest.raises(render.RenderError, match="`apiServerUrl` is not set"):
        render.build(provider="mco", bundle=tmp_path / "b.yaml")
    result = render.build(provider="mco", bundle=tmp_path / "b.yaml", values={"part": "release"})
    assert {each["metadata"]["annotations"][INCLUDE + "self-managed-high-availability"] for each in result.objects} == {
        "true"
    }
    workloads = [each["metadata"]["name"] for each in result.objects if "template" in each.get("spec", {})]
    assert (workloads, "example.com" in result.to_yaml()) == (["machine-config-operator"], False)
    assert [each for each in render.check(result) if each.severity == "error"] == []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("TCP,9100.0,worker", "m.csv:2: `9100.0` is not a port number"),
        (",9100,worker", "m.csv:2: a row lacks a protocol or a node group"),
    ],
)
def test_a_bad_row_of_a_documented_matrix_is_named(cli, tmp_path, row, cause):
    (tmp_path / "m.csv").write_text(f"Protocol,Port,NodeGroup\n{row}\n")
    (tmp_path / "a.yaml").write_text("{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n")
    status, _, err = cli("matrix", tmp_path / "a.yaml", "--against", tmp_path / "m.csv")
    assert status == 2
    assert cause in err
