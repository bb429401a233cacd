"""The same work, written once for render, once for kustomize and once for helm."""

from __future__ import annotations

import subprocess
from pathlib import Path

import render
from render.fields import Map
from render.manifests import inputs
from render.yamlio.writer import dump

APP = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  namespace: apps
  labels:
    app: NAME
spec:
  replicas: REPLICAS
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
    spec:
      serviceAccountName: NAME
      containers:
        - name: manager
          image: IMAGE
          args:
            - --leader-elect
            - --metrics-addr=:8080
          ports:
            - name: metrics
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: 8081
          resources:
            requests:
              cpu: 100m
              memory: 64Mi
"""
IMAGE = "ghcr.io/example/operator:v1.4.0"


def app(name: str, replicas: object = 1, image: str = IMAGE) -> str:
    return APP.replace("NAME", name).replace("REPLICAS", str(replicas)).replace("IMAGE", image)


def write(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def commit(folder: Path) -> None:
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(
            ["git", "-C", folder, "-c", "user.name=bench", "-c", "user.email=bench@example.com", *command], check=True
        )


def custom_resources(count: int) -> str:
    """A CRD with a CEL rule, and objects that keep it."""
    spec = {
        "type": "object",
        "properties": {"fewest": {"type": "integer"}, "most": {"type": "integer"}},
        "x-kubernetes-validations": [{"rule": "self.fewest <= self.most"}],
    }
    version = {"name": "v1", "served": True, "storage": True}
    version["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "pools.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Cluster",
            "names": {"kind": "Pool", "plural": "pools"},
            "versions": [version],
        },
    }
    pools = (
        {
            "apiVersion": "example.com/v1",
            "kind": "Pool",
            "metadata": {"name": name},
            "spec": {"fewest": 0, "most": size},
        }
        for size, name in enumerate(names(count))
    )
    return "---\n".join(map(dump, (definition, *pools)))


def names(count: int) -> list[str]:
    return [f"app-{number}" for number in range(count)]


def project(folder: Path, apps: int, targets: int = 1) -> Path:
    """Each app is a Deployment from a template; `protect` adds its proxy, Service, two roles and a binding."""
    template = app("{{ name }}", "{{ values.replicas }}", "{{ images.manager }}")
    config = {
        "bundle": "bundle.yaml",
        "sources": ["apps.yaml.j2"],
        "values": {"apps": names(apps)},
        "protect": [{"workload": name, "port": 8080} for name in names(apps)],
        "targets": {f"t{number}": {"values": {"replicas": number + 1}} for number in range(targets)},
    }
    proxy = render.inject(app("a"), "a").objects[0]["spec"]["template"]["spec"]["containers"][1]["image"]
    files = {
        "render.yaml": dump(config),
        "bundle.yaml": dump({"name": "bench", "version": "1", "images": {"manager": IMAGE, "kube-rbac-proxy": proxy}}),
        "apps.yaml.j2": "{% for name in values.apps %}\n---\n" + template + "{% endfor %}\n",
    }
    return write(folder, files)


def chart(folder: Path, apps: int, targets: int = 1) -> Path:
    """The sidecar, Service and RBAC written out in the chart, as a chart's author would."""
    body = render.inject(app("placeholder", 7777), "placeholder").to_yaml()
    for old, new in (("placeholder", "{{ . }}"), ("7777", "{{ $.Values.replicas }}"), (IMAGE, "{{ $.Values.image }}")):
        body = body.replace(old, new)
    files = {
        "Chart.yaml": "apiVersion: v2\nname: bench\nversion: 1.0.0\n",
        "values.yaml": dump({"apps": names(apps), "image": IMAGE, "replicas": 1}),
        "templates/apps.yaml": "{{- range .Values.apps }}\n---\n" + body + "{{- end }}\n",
    }
    write(folder.with_name("values"), {f"t{number}.yaml": f"replicas: {number + 1}\n" for number in range(targets)})
    return write(folder, files)


def _strategic_patch(old: Map, new: Map) -> Map:
    """A sidecar patch as Kubebuilder scaffolds it: the containers by name, with the fields that change."""
    had = {each["name"]: each for each in old["spec"]["template"]["spec"]["containers"]}
    containers = []
    for container in new["spec"]["template"]["spec"]["containers"]:
        before = had.get(container["name"], {})
        changed = {key: container.get(key) for key in before | container if before.get(key) != container.get(key)}
        if before and changed.get("ports"):
            changed["ports"] = [*changed["ports"], {"$patch": "replace"}]
        containers.append({"name": container["name"], **changed})
    template = {
        "metadata": {"annotations": new["spec"]["template"]["metadata"]["annotations"]},
        "spec": {"containers": containers},
    }
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "any"}, "spec": {"template": template}}


def kustomization(
    folder: Path, manifests: str, protect: list[str | Map], namespace: str = "", strategic: bool = True
) -> Path:
    """The manifests, the added objects as resources, and one patch for all the objects that change alike."""
    import jsonpatch

    before = inputs.read(manifests)
    after = render.inject(manifests, protect, namespace=namespace).documents
    alike: dict[tuple[str, str], list[str]] = {}
    for old, new in zip(before, after, strict=False):
        if old.data != new.data:
            merge = strategic and old.kind == "Deployment"
            operations = dump(
                _strategic_patch(old.data, new.data) if merge else list(jsonpatch.make_patch(old.data, new.data))
            )
            alike.setdefault((old.kind, operations), []).append(old.name)
    patches = [
        {"target": {"kind": kind, **({"name": found[0]} if len(found) == 1 else {})}, "patch": operations}
        for (kind, operations), found in alike.items()
    ]
    files = {
        "kustomization.yaml": dump({"resources": ["release.yaml", "added.yaml"], "patches": patches}),
        "release.yaml": manifests,
        "added.yaml": "---\n".join(document.to_yaml() for document in after[len(before) :]),
    }
    return write(folder, files)
