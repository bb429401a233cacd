"""Small Kubernetes objects for tests, and ways to look into results."""

import json
import resource
import signal
import subprocess
from pathlib import Path

import yaml

import render
from render.yamlio.writer import dump

TESTDATA = Path(__file__).parent / "testdata"


def workload(name="app", *, kind="Deployment", namespace="ns", labels=None, annotations=None, pod=None, **container):
    """By default its one container binds a declared port named `metrics` with a recognised flag."""
    defaults = {"args": ["--metrics-addr=:8080"], "ports": [{"name": "metrics", "containerPort": 8080}]}
    app = {"name": "main", "image": "example.com/app:1", **defaults, **container}
    labels = {"app": name} if labels is None else labels
    spec = {"serviceAccountName": name, "containers": [{key: value for key, value in app.items() if value is not None}]}
    if kind in ("Job", "CronJob"):
        spec["restartPolicy"] = "Never"
    template = {"metadata": {"labels": dict(labels), "annotations": annotations or {}}, "spec": spec | (pod or {})}
    if kind == "Pod":
        return thing("v1", kind, name, namespace, template["spec"], **template["metadata"])
    if kind == "Job":
        return thing("batch/v1", kind, name, namespace, {"template": template})
    if kind == "CronJob":
        return thing(
            "batch/v1", kind, name, namespace, {"schedule": "@daily", "jobTemplate": {"spec": {"template": template}}}
        )
    return thing("apps/v1", kind, name, namespace, {"selector": {"matchLabels": dict(labels)}, "template": template})


def thing(api_version, kind, name, namespace="ns", spec=None, **metadata):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), **metadata}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **({"spec": spec} if spec else {})}


def service(name="app", target=8080, selector=None, port_name="metrics", **metadata):
    spec = {"selector": selector or {"app": "app"}, "ports": [{"name": port_name, "port": 80, "targetPort": target}]}
    return thing("v1", "Service", name, spec=spec, **{"labels": {"app": name}, **metadata})


def monitor(*endpoints, kind="ServiceMonitor", selector=None):
    field = "endpoints" if kind == "ServiceMonitor" else "podMetricsEndpoints"
    spec = {"selector": {"matchLabels": selector or {"app": "app"}}, field: list(endpoints)}
    return thing("monitoring.coreos.com/v1", kind, "app", spec=spec)


def policy(selector, name="policy", **spec):
    return thing("networking.k8s.io/v1", "NetworkPolicy", name, spec={"podSelector": {"matchLabels": selector}, **spec})


def config_map(name="settings", **data):
    return {**thing("v1", "ConfigMap", name), "data": data}


def secret(**data):
    return {**thing("v1", "Secret", "keys"), "stringData": data}


def stream(*objects):
    return yaml.safe_dump_all(json.loads(json.dumps(objects)), sort_keys=False)


def all_of(result, kind, name=None):
    objects = getattr(result, "objects", result)
    return [each for each in objects if each["kind"] == kind and name in (None, each["metadata"].get("name"))]


def one(result, kind, name=None):
    [found] = all_of(result, kind, name)
    return found


def pod_template(found):
    spec = found["spec"].get("jobTemplate", found)["spec"]
    return spec.get("template", found)


def containers(result, name=None, kind="Deployment"):
    return pod_template(one(result, kind, name))["spec"]["containers"]


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else stream(content)).encode())
    return Path(folder)


def snapshot_of(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in sorted(Path(folder).rglob("*")) if path.is_file()
    }


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


def build(folder, *objects, files=None, **config):
    write(
        folder, {"render.yaml": dump({"sources": ["in.yaml"], **config}), "in.yaml": stream(*objects), **(files or {})}
    )
    return render.build(project=folder)


def limited(limit, value):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(limit, (value, value))

    return apply
