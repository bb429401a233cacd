"""Known apps, started for real with what `inject` wrote: this checks their rows in apps.yaml.

Each app runs in a network namespace of its own, so it can reach only what the test starts there.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import render
from render.image import reference
from render.wiring.apps import Apps
from tests import namespaces
from tests.cluster import wait_for
from tests.conftest import unavailable
from tests.objects import config_map, containers, one, pod_template, workload, write

INSTALLED = Path(__file__).parents[1] / ".tools" / "apps"
CONDA, DEBIAN = INSTALLED / "conda", INSTALLED / "debian"


class App(NamedTuple):
    image: str
    program: str
    port: int
    args: str = ""
    env: dict = {}
    files: dict = {}
    """Mounted from a ConfigMap, in the folder that `args` calls `{config}`."""
    pages: dict = {}
    """Served on port 8080, for an exporter that does not start until its server answers."""
    package: str = ""
    """Where it is not named after the program."""


NGINX_STATUS = "Active connections: 1\nserver accepts handled requests\n1 1 1\nReading: 0 Writing: 1 Waiting: 0\n"
APPS = [
    App(
        "quay.io/prometheus/prometheus",
        "prometheus",
        9090,
        "--config.file={config}/prometheus.yml --storage.tsdb.path=data",
        files={"prometheus.yml": "{}"},
    ),
    App(
        "quay.io/prometheus/alertmanager",
        "prometheus-alertmanager",
        9093,
        "--config.file={config}/alertmanager.yml --storage.path=data --cluster.listen-address=",
        files={"alertmanager.yml": "{route: {receiver: none}, receivers: [{name: none}]}"},
    ),
    App("quay.io/prometheus/pushgateway", "prometheus-pushgateway", 9091, "--persistence.file="),
    App("quay.io/lusitaniae/apache-exporter", "prometheus-apache-exporter", 9117),
    App(
        "quay.io/prometheus/blackbox-exporter",
        "prometheus-blackbox-exporter",
        9115,
        "--config.file={config}/blackbox.yml",
        files={"blackbox.yml": "modules: {}"},
    ),
    App(
        "quay.io/prometheuscommunity/elasticsearch-exporter",
        "prometheus-elasticsearch-exporter",
        9114,
        "--es.uri=http://127.0.0.1:8080",
        pages={"index.html": "{}"},
    ),
    App(
        "quay.io/prometheuscommunity/ipmi-exporter",
        "prometheus-ipmi-exporter",
        9290,
        "--config.file={config}/ipmi.yml",
        files={"ipmi.yml": "modules: {default: {collectors: []}}"},  # The default ones ask the machine's hardware.
    ),
    App(
        "quay.io/prometheus/mysqld-exporter",
        "prometheus-mysqld-exporter",
        9104,
        env={"DATA_SOURCE_NAME": "user@tcp(127.0.0.1:3306)/"},
    ),
    App(
        "docker.io/nginx/nginx-prometheus-exporter",
        "prometheus-nginx-exporter",
        9113,
        pages={"stub_status": NGINX_STATUS},
    ),
    App(
        "quay.io/prometheus/node-exporter",
        "prometheus-node-exporter",
        9100,
        "--collector.disable-defaults --collector.loadavg",  # Some default ones ask the machine's services.
    ),
    App(
        "quay.io/prometheuscommunity/postgres-exporter",
        "prometheus-postgres-exporter",
        9187,
        env={"DATA_SOURCE_NAME": "postgresql://user@127.0.0.1:5432/db?sslmode=disable"},
    ),
    App("docker.io/ncabatoff/process-exporter", "prometheus-process-exporter", 9256, "--procnames=none"),
    App("docker.io/oliver006/redis_exporter", "prometheus-redis-exporter", 9121),
    App(
        "quay.io/prometheus/snmp-exporter",
        "prometheus-snmp-exporter",
        9116,
        "--config.file={config}/snmp.yml",
        files={"snmp.yml": "{}"},
    ),
    App("docker.io/victoriametrics/victoria-metrics", "victoria-metrics", 8428, "-storageDataPath=data"),
    App(
        "docker.io/victoriametrics/vmagent",
        "vmagent",
        8429,
        "-remoteWrite.url=http://127.0.0.1:8428/api/v1/write -remoteWrite.tmpDataPath=data",
        package="victoria-metrics",
    ),
    App(
        "docker.io/victoriametrics/vmalert",
        "vmalert",
        8880,
        "-datasource.url=http://127.0.0.1:8428 -notifier.url=http://127.0.0.1:9093 -rule={config}/rules.yml",
        files={"rules.yml": "groups: []"},
        package="victoria-metrics",
    ),
    App(
        "docker.io/victoriametrics/vmauth",
        "vmauth",
        8427,
        "-auth.config={config}/auth.yml",
        files={"auth.yml": "users: [{username: user, url_prefix: 'http://127.0.0.1:8428'}]"},
        package="victoria-metrics",
    ),
    App(
        "docker.io/library/traefik",
        "traefik",
        9100,
        "--entryPoints.metrics.address=:9100/tcp --metrics.prometheus=true --metrics.prometheus.entrypoint=metrics"
        " --global.checkNewVersion=false",
    ),
    App(
        "quay.io/oauth2-proxy/oauth2-proxy",
        "oauth2-proxy",
        44180,
        "--metrics-address=:44180 --provider=github --client-id=id --client-secret=secret --email-domain=*",
        env={"OAUTH2_PROXY_COOKIE_SECRET": "x" * 32},
    ),
    App(
        "docker.io/coredns/coredns",
        "coredns",
        9153,
        "-conf {config}/Corefile",
        files={"Corefile": ".:1053 {\n    prometheus :9153\n    whoami\n}\n"},
    ),
]
each_app = pytest.mark.parametrize("app", APPS, ids=lambda app: app.program)


@pytest.fixture
def pod():
    if not (INSTALLED / "installed").exists():
        unavailable("needs the known apps in .tools/apps; .ci/run installs them from Debian and conda-forge")
    if why := namespaces.refusal():
        pytest.skip(why)
    with namespaces.namespace() as made:
        yield made


def version(app):
    """From the package, since several of the programs do not know their own."""
    records = [path.stem.rsplit("-", 2)[:2] for path in CONDA.glob("conda-meta/*.json")]
    records += [line.split() for line in (DEBIAN / "versions").read_text().splitlines()]
    return re.search(r"\d+\.\d+\.\d+", dict(records)[app.package or app.program])[0]


def manifests(app, folder):
    deployment = workload(
        image=f"{app.image}:v{version(app)}",
        args=[arg.format(config=folder / "config") for arg in app.args.split()] or None,
        env=[{"name": name, "value": value} for name, value in app.env.items()] or None,
        ports=[{"name": "metrics", "containerPort": app.port}],
        volumeMounts=[{"name": "config", "mountPath": str(folder / "config")}],
        pod={"volumes": [{"name": "config", "configMap": {"name": "config"}}]},
    )
    return [deployment, config_map("config", **app.files)]


def start(pod, app, objects, folder):
    """Runs the app's container as a kubelet would, and waits until it gives metrics."""
    if app.pages:
        server = [sys.executable, "-m", "http.server", "--bind=127.0.0.1", "8080"]
        pod.start(server, cwd=write(folder / "pages", app.pages))
        wait_for(lambda: pod.listening(8080), "the exporter's server")

    container = containers(objects)[0]
    volumes = {volume["name"]: volume for volume in pod_template(one(objects, "Deployment"))["spec"]["volumes"]}
    for mount in container["volumeMounts"]:
        write(mount["mountPath"], one(objects, "ConfigMap", volumes[mount["name"]]["configMap"]["name"])["data"])
    command = container.get("command", [app.program]) + container.get("args", [])
    env = {"PATH": f"{CONDA}/bin:{DEBIAN}/usr/bin:{os.defpath}"}
    env |= {each["name"]: each["value"] for each in container.get("env", [])}
    # Debian's builds read their templates from /usr/share. Only the app sees this mount.
    mounted = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /usr/share && exec "$@"', DEBIAN / "usr/share"]

    log = folder / "log"
    with log.open("w") as output:
        process = pod.start([*mounted, *command], env=env, cwd=folder, stdout=output, stderr=subprocess.STDOUT)

    def is_up():
        assert process.poll() is None, f"{command} exited:\n{log.read_text()}"
        return pod.listening(app.port) and serves_metrics(pod, app.port, "/metrics")

    wait_for(is_up, f"metrics from {command}; its log is {log}", seconds=20)


def serves_metrics(pod, port, path):
    status, text = pod.get(port, path)
    return status == 200 and bool(re.search(r"(?m)^[a-z]+_\w+(\{.*\})? [-+.e0-9]+$", text))


def open_paths(objects):
    container = containers(objects)[0]
    row = Apps().find(reference.parse(container["image"]), container)
    return [path for port in row.metrics for path in port.open_paths]


@each_app
def test_after_inject_the_metrics_are_on_loopback_only(app, pod, tmp_path):
    result = render.inject(manifests(app, tmp_path), f"app:{app.port}")
    start(pod, app, result, tmp_path)
    assert {str(address) for address in pod.listening(app.port)} == {"127.0.0.1"}
    for path in open_paths(result):
        assert not serves_metrics(pod, app.port, path), f"{path} needs no token, and gives metrics"


@each_app
def test_without_inject_they_are_on_every_address(app, pod, tmp_path):
    start(pod, app, manifests(app, tmp_path), tmp_path)
    assert any(address.is_unspecified for address in pod.listening(app.port))
