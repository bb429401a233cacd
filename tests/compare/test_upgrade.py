import pytest

import render
from tests.objects import TESTDATA, thing, workload


def binding(role):
    return {**thing("rbac.authorization.k8s.io/v1", "RoleBinding", "a", "shop"), "roleRef": {"name": role}}


def claim(storage_class):
    return {**thing("v1", "PersistentVolumeClaim", "data", "shop"), "spec": {"storageClassName": storage_class}}


def plan(before, after, **options):
    return [f"{step.action} {step.kind}" for step in render.upgrade(before, after, **options)]


NAMESPACE = thing("v1", "Namespace", "shop", None)
CRD = thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", "pools.example.com", None)
CRD["spec"] = {"group": "example.com", "names": {"kind": "Pool"}, "scope": "Namespaced"}
POOL = thing("example.com/v1", "Pool", "a", "shop")


def test_an_install_waits_for_its_crds_and_a_removal_keeps_what_holds_data():
    objects = [POOL, claim("a"), CRD, NAMESPACE]
    assert plan([], objects) == [
        "apply Namespace",
        "apply CustomResourceDefinition",
        "wait CustomResourceDefinition",
        "apply PersistentVolumeClaim",
        "apply Pool",
    ]
    assert plan(objects, []) == [
        "delete Pool",
        "keep PersistentVolumeClaim",
        "keep CustomResourceDefinition",
        "keep Namespace",
    ]


def test_a_refused_change_recreates_only_what_holds_no_data():
    before, after = [binding("a"), claim("a")], [binding("b"), claim("b")]
    steps = {step.kind: (step.action, step.is_refused) for step in render.upgrade(before, after)}
    assert steps == {"RoleBinding": ("recreate", False), "PersistentVolumeClaim": ("keep", True)}
    assert "recreate PersistentVolumeClaim" in plan(before, after, allow_data_loss="PersistentVolumeClaim/data")


def test_a_namespace_or_crd_is_not_deleted_over_what_stays():
    allowed = ["Namespace", "CustomResourceDefinition"]
    assert plan([NAMESPACE, claim("a")], [], allow_data_loss=allowed)[-1] == "keep Namespace"
    assert plan([CRD, POOL], [POOL], allow_data_loss=allowed) == ["keep CustomResourceDefinition"]
    assert plan([NAMESPACE, POOL], [], allow_data_loss=allowed) == ["delete Pool", "delete Namespace"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (thing("v1", "ConfigMap", "a", None), thing("v1", "ConfigMap", "a", "default")),
        (thing("extensions/v1beta1", "Ingress", "a", "b"), thing("networking.k8s.io/v1", "Ingress", "a", "b")),
        (thing("v1", "Namespace", "a", "stray"), thing("v1", "Namespace", "a", None)),
    ],
)
def test_the_same_object_written_another_way_is_not_deleted(old, new):
    assert plan(old, new) == [f"apply {new['kind']}"]


def test_a_hook_runs_again_only_if_something_changes():
    hook = workload(kind="Job")
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-upgrade"}
    assert (plan(hook, hook), plan(hook, [hook, NAMESPACE])) == ([], ["apply Namespace", "recreate Job"])


@pytest.mark.parametrize(
    ("events", "on_install", "on_upgrade"),
    [("pre-delete", False, False), ("test", False, False), ("post-install", True, False), ("pre-upgrade", False, True)],
)
def test_a_hook_runs_only_on_its_events(events, on_install, on_upgrade):
    hook = workload(kind="Job")
    hook["metadata"]["annotations"] = {"helm.sh/hook": events}
    assert ("apply Job" in plan([], hook), "recreate Job" in plan(hook, [hook, POOL])) == (on_install, on_upgrade)


def test_a_custom_resource_that_seems_to_hold_data_is_kept():
    gone = [thing("example.com/v1", "Cluster", "a", "shop"), {**POOL, "spec": {"storage": {"size": "1Gi"}}}]
    assert plan(gone, []) == ["keep Pool", "keep Cluster"]


def test_a_certificate_comes_before_the_pods_that_mount_it():
    assert plan([], [workload(), thing("cert-manager.io/v1", "Certificate", "a", "a")])[0] == "apply Certificate"


def test_what_an_apply_cannot_remove():
    old, new = workload(), workload()
    new["spec"]["strategy"] = {"type": "Recreate"}
    assert (plan(old, new), plan(new, old)) == (["recreate Deployment"], ["apply Deployment"])
    [step] = render.upgrade([], {**thing("v1", "Secret", "a", "a"), "stringData": {"a": "b"}})
    assert (step.object["data"], "stringData" in step.object) == ({"a": "Yg=="}, False)


def test_a_webhook_s_deployment_is_awaited():
    server = workload()
    namespace, labels = server["metadata"]["namespace"], server["spec"]["template"]["metadata"]["labels"]
    service = {**thing("v1", "Service", "a", namespace), "spec": {"selector": labels, "ports": [{"port": 443}]}}
    hook = thing("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "a", None)
    hook["webhooks"] = [{"clientConfig": {"service": {"name": "a", "namespace": namespace}}}]
    steps = plan([], [hook, POOL, server, service])
    assert steps.index("wait Deployment") < min(steps.index("apply Pool"), steps.index(f"apply {hook['kind']}"))


def test_each_kind_of_object_is_applied_once_and_no_secret_is_shown():
    steps = render.upgrade(
        [], [TESTDATA / "valid.yaml", {**thing("v1", "Secret", "b", "b"), "stringData": {"a": "Vq7k"}}]
    )
    applied = [(step.kind, step.namespace, step.name) for step in steps if step.action == "apply"]
    assert (len(applied) == len(set(applied)) > 20, "Vq7k" in repr(steps)) == (True, False)


@pytest.mark.parametrize(
    ("seen", "updated", "available", "is_met"),
    [(2, 2, "True", True), (1, 2, "True", False), (2, 1, "True", False), (2, 2, "False", False)],
)
def test_a_wait_for_a_deployment_is_for_its_new_pods(seen, updated, available, is_met):
    step = render.Step("wait", "Deployment", "a", "b", "", {}, condition="Available")
    status = {"observedGeneration": seen, "replicas": 2, "updatedReplicas": updated}
    status["conditions"] = [{"type": "Available", "status": available}]
    assert step.is_met_by({"metadata": {"generation": 2}, "status": status}) is is_met
