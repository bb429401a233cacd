import os
import random

import pytest

import render
from render.fields import clone
from render.manifests import inputs
from render.yamlio.split import load_all
from render.yamlio.writer import dump
from tests.objects import TESTDATA, config_map, monitor, policy, service, snapshot_of, workload, write

JUNK = [
    None,
    "",
    "text",
    "${X}",
    "${X:=1}",
    "\u00b2",
    "a/b:c",
    0,
    -1,
    70000,
    1.5,
    True,
    [],
    [None],
    ["a"],
    [[1]],
    [{}],
    {},
    {"a": None},
    {"name": {}},
]
ROUNDS = int(os.environ.get("RENDER_FUZZ_ROUNDS", "40"))


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutated(data, chance):
    data = clone(data)
    for holder, key in chance.sample(list(places(data)), chance.choice((1, 1, 3))):
        if isinstance(holder, dict) and chance.random() < 0.15:
            del holder[key]
        else:
            holder[key] = clone(chance.choice(JUNK))
    return data


def wired():
    probe = {"httpGet": {"path": "/healthz", "port": "metrics"}}
    app = workload(
        livenessProbe=probe,
        env=[{"name": "A", "value": "b"}],
        annotations={"prometheus.io/scrape": "true"},
        pod={"volumes": [{"name": "v"}]},
    )
    rule = {"ports": [{"port": 8080}]}
    return [
        app,
        service(),
        monitor({"port": "metrics"}),
        monitor({"port": "metrics"}, kind="PodMonitor"),
        policy({"app": "app"}, ingress=[rule], egress=[rule]),
    ]


def release(path, *kinds):
    skipped = (
        "CustomResourceDefinition",
        "Role",
        "ClusterRole",
        "RoleBinding",
        "PrometheusRule",
        "ConfigMap",
        "Namespace",
    )
    return [each.data for each in inputs.read(path) if each.kind not in skipped]


@pytest.fixture(params=["wired", "protected", "checks", "mco", "kube-prometheus", "kubebuilder"])
def sample(request):
    """Manifests, and a workload in them to protect."""
    if request.param == "wired":
        return wired(), "app"
    if request.param == "protected":
        return render.inject(
            wired(), {"workload": "app", "tls": "cert-manager", "openPaths": ["/healthz"]}
        ).objects, "app"
    if request.param == "checks":
        return [
            each.data for name in ("schema", "port-clash") for each in inputs.read(TESTDATA / f"checks/{name}.yaml")
        ], "first:9100"
    path, name = {
        "mco": ("mco/fixed.yaml", "machine-config-daemon:8797"),
        "kube-prometheus": ("corpus/kube-prometheus.yaml", "blackbox-exporter"),
        "kubebuilder": ("corpus/kubebuilder-v3-proxy.yaml", "project-v4-controller-manager"),
    }[request.param]
    return release(request.getfixturevalue("real") / path), name


def test_a_field_of_the_wrong_shape_never_gives_a_traceback(cli, tmp_path, sample):
    objects, name = sample
    patch = {"target": {}, "patch": {"metadata": {"labels": {"a": "b"}}}}
    project = {
        "sources": ["bad.yaml"],
        "namespace": "moved",
        "protect": [name],
        "mirrors": {"quay.io": "m.example"},
        "patches": [patch],
        "mask": ["**.x"],
    }
    write(tmp_path, {"good.yaml": "---\n".join(map(dump, objects)), "render.yaml": dump(project)})
    commands = (
        ["check", "bad.yaml", "--format=sarif"],
        ["matrix", "bad.yaml", "--all"],
        ["matrix", "bad.yaml", "--all", "--format=mermaid"],
        ["images", "bad.yaml"],
        ["diff", "good.yaml", "bad.yaml"],
        ["inject", "bad.yaml", "--protect", name, "--tls=cert-manager", "--monitor"],
        ["inject", "bad.yaml", "--protect", name, "--tls=openshift", "--bind-arg=--metrics-addr=127.0.0.1:7000"],
        ["inject", "bad.yaml", "--protect=*", "--network-policy", "--open-path=/healthz", "--monitor"],
        ["inject", "bad.yaml", "--protect=*"],
        ["audit", "bad.yaml"],
        ["build", "-o", "out"],
        ["test", "--update"],
    )
    for seed in range(ROUNDS):
        write(tmp_path, {"bad.yaml": "---\n".join(map(dump, mutated(objects, random.Random(seed))))})
        for command in commands:
            run = cli(*command)
            assert run.status == 0 or run.out or run.err, (seed, command)


EVERY_SETTING = {
    "sources": ["app.yaml", {"path": "app.j2"}],
    "bundle": "bundle.yaml",
    "targets": {
        "a": {
            "values": {"a": 1},
            "namespace": "a",
            "waive": ["schema:a"],
            "mask": ["a.b"],
            "images": {"example.com/app": "app"},
        }
    },
    "mirrors": {"quay.io": "m.example"},
    "protect": [
        {
            "workload": "app",
            "port": 8080,
            "bindArg": ["--metrics-addr=127.0.0.1:1"],
            "resourceAttributes": {"resource": "a"},
        }
    ],
    "patches": [
        {
            "target": {"kind": "Deployment", "labelSelector": "!a"},
            "patch": [{"op": "copy", "from": "/kind", "path": "/spec/a"}],
        },
        {
            "patch": {
                "kind": "Deployment",
                "metadata": {"name": "app"},
                "spec": {"template": {"spec": {"containers": [{"name": "main"}]}}},
            }
        },
    ],
}


@pytest.mark.parametrize(
    "victim",
    [
        "render.yaml",
        "bundle.yaml",
        "bundles.yaml",
        "cluster-full/cluster.yaml",
        "eksd-1-30.yaml",
        "mco-custom/render.yaml",
    ],
)
def test_settings_of_the_wrong_shape_never_give_a_traceback(cli, tmp_path, victim):
    write(
        tmp_path,
        {
            name: content.decode()
            for name, content in snapshot_of(TESTDATA / "providers").items()
            if "golden" not in name
        },
    )
    bundle = {"name": "a", "images": {"app": "example.com/app:2", "kube-rbac-proxy": "p:1"}}
    write(
        tmp_path,
        {
            "render.yaml": dump(EVERY_SETTING),
            "bundle.yaml": dump(bundle),
            "app.yaml": workload(),
            "app.j2": config_map(),
        },
    )
    projects = (
        ["."]
        if victim in ("render.yaml", "bundle.yaml")
        else ["mco-custom"]
        if "mco" in victim
        else ["cluster-full", "cloudstack-components"]
    )
    assert [cli("build", "-f", each, "-o", f"out/{each}", "--offline").status for each in projects] == [0] * len(
        projects
    )
    good = [data for data, _ in load_all((tmp_path / victim).read_text(), victim)]
    for seed in range(ROUNDS * 2):
        write(tmp_path, {victim: "---\n".join(map(dump, mutated(good, random.Random(seed))))})
        for project in projects:
            run = cli("build", "-f", project, "-o", f"out/{project}", "--offline")
            assert run.err, (seed, project)
