import re

import pytest

import render
from render.kube import options
from render.manifests import inputs
from render.wiring import Wiring, apps
from tests.objects import build, containers, thing, workload

ROWS = apps.shipped()


def test_every_row_says_where_it_was_read_and_how_each_port_moves():
    assert len({row.name for row in ROWS}) == len(ROWS) >= 60
    for row in ROWS:
        assert re.match(r"[\w.-]+/[\w.-]+@[0-9a-f]{7,} \S", row.source), row.name
        assert row.metrics and all(bool(port.bind) != bool(port.no_bind) for port in row.metrics), row.name


BINDS = [(row, port, bind) for row in ROWS for port in row.metrics for bind in port.binds[:1] if not bind.in_place]


@pytest.mark.parametrize(("row", "port", "bind"), BINDS, ids=[f"{row.name}-{port.port}" for row, port, _ in BINDS])
def test_each_option_reads_back_as_loopback(row, port, bind):
    version = max((port.since, bind.since, "0.0.1"), key=lambda each: apps.version_of(each) or ())
    conditions = [each for each in port.on_when[:1] if "=" in each]
    data = {"name": "a", "image": f"m.example/{row.images[0]}:{version}", "args": [row.program or "-v", *conditions]}
    for name in port.port_from[:1]:
        options.apply(data, options.Setting(name, "1234"))
    number = 1234 if port.port_from or "{port}" in bind.set else port.port
    options.apply(data, bind.setting("127.0.0.1", number))
    [pod] = Wiring(inputs.read(thing("v1", "Pod", "a", spec={"containers": [data]}))).pods
    assert (pod.apps[0].app.name, pod.apps[0].socket_on(number).host) == (row.name, "127.0.0.1")


@pytest.mark.parametrize(
    ("image", "args", "ports"),
    [
        ("quay.io/metallb/controller:v0.14.0", [], [7472]),
        ("m.example/quay/metallb/controller:v0.14.0", ["--port=1"], [1]),
        ("rancher/mirrored-metallb-controller:v0.14.0", [], [7472]),
        ("example.com/controller:v0.14.0", [], []),
        ("example.com/not-node-exporter:v1.0", [], []),
        ("quay.io/argoproj/argocd:v2.9.0", ["/usr/local/bin/argocd-server"], [8083]),
        ("quay.io/argoproj/argocd:v2.9.0", ["sleep"], []),
        ("registry.k8s.io/ingress-nginx/controller:v1.11.0", [], [10254]),
        ("registry.k8s.io/ingress-nginx/controller:v1.11.0", ["--enable-metrics=false"], []),
        ("registry.k8s.io/ingress-nginx/controller:v1.12.0", [], []),
        ("registry.k8s.io/ingress-nginx/controller:v1.12.0", ["--enable-metrics"], [10254]),
        ("fluxcd/source-controller:v1.0.0", ["--metrics-addr=0"], []),
        ("grafana/grafana:11.0.0", [], [3000]),
    ],
)
def test_an_app_is_known_by_its_image_its_version_and_its_options(image, args, ports):
    assert [each.port for each in render.audit(workload(image=image, args=args, ports=None))] == ports


def test_the_user_s_rows_come_first(tmp_path):
    row = {
        "images": ["example.com/team/karpenter/controller"],
        "cmd": ["run"],
        "metrics": [{"port": 9, "bind": ["-at={host}"]}],
    }
    app = workload(image="m.example/team/karpenter/controller:1.0.0", args=None, ports=None)
    assert containers(build(tmp_path, app, apps=[row], protect=["*"]))[0]["args"] == ["run", "-at=127.0.0.1"]
