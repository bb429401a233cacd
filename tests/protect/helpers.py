import pytest

import render
from tests.objects import pod_template, stream, thing, workload

PEER = [{"podSelector": {"matchLabels": {"app": "prometheus"}}}]


def _entries(protect, settings):
    return [{"workload": each, **settings} for each in ([protect] if isinstance(protect, str) else protect)]


def inject(*objects, protect="app", namespace="", **settings):
    """Also holds every result to the promises: no error findings, and no change on a second run."""
    entries = _entries(protect, settings)
    result = render.inject(stream(*objects), entries, namespace=namespace)
    assert settings.get("keepBind") or [str(each) for each in render.check(result) if each.severity == "error"] == []
    again = render.inject(result.to_yaml(), entries, namespace=namespace)
    assert (again.changes, again.to_yaml()) == ([], result.to_yaml())
    return result


def refusal(*objects, protect="app", namespace="", **settings):
    """One run only, or an error on the second would pass for a refusal."""
    with pytest.raises(render.RenderError) as raised:
        render.inject(stream(*objects), _entries(protect, settings), namespace=namespace)
    return str(raised.value)


def with_proxy(*args, upstream=8080, image="quay.io/brancz/kube-rbac-proxy:v0.15.0", **app):
    found = workload(**app)
    flags = ["--secure-listen-address=0.0.0.0:8443", f"--upstream=http://127.0.0.1:{upstream}/", *args]
    proxy = {
        "name": "kube-rbac-proxy",
        "image": image,
        "args": flags,
        "ports": [{"name": "https", "containerPort": 8443}],
    }
    pod_template(found)["spec"]["containers"].append(proxy)
    return found


def env(**variables):
    return [{"name": name, "value": value} for name, value in variables.items()]


def binding(role, namespace):
    subjects = [{"kind": "ServiceAccount", "name": "app", "namespace": namespace}]
    found = thing("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "own", None)
    return {**found, "roleRef": {"kind": "ClusterRole", "name": role}, "subjects": subjects}
