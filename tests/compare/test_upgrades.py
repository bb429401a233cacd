import json

import pytest

import render
from tests.objects import config_map, secret, thing, workload, write

RBAC = "rbac.authorization.k8s.io/v1"


def role(*rules, name="app", **metadata):
    listed = [{"apiGroups": [""], "resources": resources.split(), "verbs": verbs.split()} for resources, verbs in rules]
    return {**thing(RBAC, "ClusterRole", name, None, **metadata), "rules": listed}


def binding(role="app", kind="RoleBinding"):
    head = thing(RBAC, kind, "app", "ns" if kind == "RoleBinding" else None)
    subjects = [{"kind": "ServiceAccount", "name": "app", "namespace": "ns"}]
    return {**head, "roleRef": {"kind": "ClusterRole", "name": role}, "subjects": subjects}


def report(cli, tmp_path, old, new):
    write(tmp_path, {"old.yaml": render.inject(old, mirrors={"a.b": "c.d"}).to_yaml()})
    write(tmp_path, {"new.yaml": render.inject(new, mirrors={"a.b": "c.d"}).to_yaml()})
    return json.loads(cli("diff", "old.yaml", "new.yaml", "--format=json").out)


def test_what_must_be_recreated_comes_first(cli, tmp_path):
    old, new = [config_map(a="1"), workload()], [config_map(a="2"), workload(labels={"app": "new"})]
    found = report(cli, tmp_path, old, new)
    assert [each["immutable"] for each in found["differences"]] == [True, False, False]
    assert cli("diff", "old.yaml", "new.yaml").out.startswith(
        "Must be recreated:\n  ! Deployment ns/app,"
        " since the server will refuse to change spec.selector.matchLabels.app\n"
    )


def crd(scope="Namespaced", version="v1"):
    versions = [{"name": version, "served": True, "storage": True}]
    spec = {"group": "example.com", "scope": scope, "names": {"kind": "Db", "plural": "dbs"}, "versions": versions}
    return thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", "dbs.example.com", None, spec)


def claim(size):
    return thing("v1", "PersistentVolumeClaim", "data", spec={"resources": {"requests": {"storage": size}}})


def kept(**options):
    found = workload(**options)
    found["metadata"]["annotations"] = {"helm.sh/resource-policy": "keep"}
    return found


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        (crd(version="v1beta1"), crd(), "v1beta1 must stay in spec.versions until the stored objects are migrated"),
        (crd(), crd(scope="Cluster"), "deleting a CRD deletes all its objects"),
        (claim("2Gi"), claim("1Gi"), "deleting a claim can delete its volume"),
        (kept(), kept(labels={"app": "new"}), "marked to be kept"),
    ],
)
def test_what_holds_data_is_never_to_be_recreated(cli, tmp_path, old, new, says):
    found = report(cli, tmp_path, [old], [new])
    assert (found["recreate"], says in found["refused"][0], says in found["differences"][0]["instead"]) == ([], 1, 1)


def test_a_hook_is_made_anew_and_so_may_change():
    old, new = (workload(kind="Job", image=f"example.com/app:{tag}") for tag in "12")
    assert [each.immutable for each in render.diff(old, new)] == [True]
    old["metadata"]["annotations"] = new["metadata"]["annotations"] = {"helm.sh/hook": "pre-upgrade"}
    assert [each.immutable for each in render.diff(old, new)] == [False]


@pytest.mark.parametrize(
    ("old", "new", "gained"),
    [
        (
            [role(("pods", "get")), binding()],
            [role(("pods secrets", "get list")), binding()],
            ["list pods in ns", "get, list secrets in ns"],
        ),
        ([role(("*", "*")), binding()], [role(("pods", "get")), binding()], []),
        ([role(("pods", "get"))], [role(("pods", "*"))], []),
        (
            [role(("pods", "get")), binding()],
            [role(("pods", "get")), binding(kind="ClusterRoleBinding")],
            ["get pods cluster-wide"],
        ),
        ([binding("view")], [binding("cluster-admin")], ["act as the ClusterRole cluster-admin in ns"]),
    ],
)
def test_permissions_gained(cli, tmp_path, old, new, gained):
    assert report(cli, tmp_path, old, new)["permissions"] == [
        f"+ ServiceAccount ns/app may now {each}" for each in gained
    ]


def test_a_role_that_aggregates_into_another_gives_its_holders_more(cli, tmp_path):
    part = role(("secrets", "get"), name="part", labels={"rbac.authorization.k8s.io/aggregate-to-view": "true"})
    assert report(cli, tmp_path, [config_map()], [config_map(), part])["permissions"] == [
        "+ whoever has the ClusterRole view may now get secrets in their namespaces"
    ]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            workload(resources={"limits": {"cpu": 0.5, "memory": "1Gi"}}),
            workload(resources={"limits": {"cpu": "500m", "memory": "1024Mi"}}),
        ),
        (workload(), workload(imagePullPolicy="IfNotPresent", env=[], resources={})),
        (secret(word="a"), {**thing("v1", "Secret", "keys"), "type": "Opaque", "data": {"word": "YQ=="}}),
    ],
)
def test_values_that_are_stored_alike_are_equal(old, new):
    assert render.diff(old, new) == render.diff(new, old) == []


def test_only_the_real_change_shows_among_respellings():
    old = workload(resources={"limits": {"cpu": 1, "memory": "1G"}})
    new = workload(resources={"limits": {"cpu": "1000m", "memory": "1Gi"}}, imagePullPolicy="IfNotPresent")
    assert [each.summary for each in render.diff(old, new)] == ["containers[main].resources.limits.memory: 1G -> 1Gi"]
    assert render.diff(
        workload(image="example.com/app"), workload(image="example.com/app", imagePullPolicy="IfNotPresent")
    )
