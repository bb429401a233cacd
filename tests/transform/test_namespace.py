import pytest

import render
from tests.objects import all_of, build, config_map, one, policy, secret, service, thing, workload, write


def test_namespace_leaves_no_trace_of_the_old_one(real, tmp_path):
    text = (real / "corpus/kubebuilder-v4.yaml").read_text()
    write(tmp_path, {"render.yaml": "sources: [in.yaml]\nnamespace: moved", "in.yaml": text})
    assert render.diff(render.build(project=tmp_path), text.replace("project-v4-system", "moved")) == []


def test_namespace_leaves_strangers_of_the_same_name(tmp_path):
    subjects = [{"kind": "ServiceAccount", "name": "app", "namespace": each} for each in ("monitoring", "default")]
    binding = {**thing("rbac.authorization.k8s.io/v1", "RoleBinding", "b", None), "subjects": subjects}
    certificate = thing("cert-manager.io/v1", "Certificate", "c", None, {"dnsNames": ["app.dev", "app.system.svc"]})
    result = build(
        tmp_path,
        binding,
        certificate,
        *(thing("v1", kind, "app", None) for kind in ("Service", "ServiceAccount")),
        namespace="new",
        waive=["schema"],
    )
    assert [each["namespace"] for each in one(result, "RoleBinding")["subjects"]] == ["monitoring", "new"]
    assert one(result, "Certificate")["spec"]["dnsNames"] == ["app.dev", "app.new.svc"]


RBAC = "rbac.authorization.k8s.io/v1"


def grant(namespace, *subjects):
    role = {"roleRef": {"kind": "Role", "name": "lease"}, "subjects": list(subjects)}
    return [thing(RBAC, "Role", "lease", namespace), thing(RBAC, "RoleBinding", "lease", namespace) | role]


@pytest.mark.parametrize("elsewhere", ["kube-system", "monitoring", "default"])
def test_grants_in_other_namespaces_stay_and_name_the_moved_account(tmp_path, elsewhere):
    ours, theirs = (
        {"kind": "ServiceAccount", "name": "app", "namespace": "ns"},
        {"kind": "ServiceAccount", "name": "app"},
    )
    result = build(tmp_path, workload(), *grant("ns", ours), *grant(elsewhere, ours, theirs), namespace="new")
    assert [each["metadata"]["namespace"] for each in all_of(result, "Role")] == ["new", elsewhere]
    assert all_of(result, "RoleBinding")[1]["subjects"] == [ours | {"namespace": "new"}, theirs]


def test_cluster_scoped_kinds_get_no_namespace_and_an_unknown_scope_is_said(tmp_path):
    kinds = [
        ("karpenter.sh/v1", "NodePool"),
        ("a.example/v1", "ClusterThing"),
        ("a.example/v1", "Listed"),
        ("a.example/v1", "Thing"),
        ("cluster.x-k8s.io/v1beta1", "ClusterClass"),
    ]
    result = build(tmp_path, *(thing(*each, "a", None) for each in kinds), namespace="new", clusterScoped=["Listed"])
    assert [each["kind"] for each in result.objects if "namespace" in each["metadata"]] == ["Thing", "ClusterClass"]
    assert [note.split()[0] for note in result.notes] == ["ClusterThing", "Thing"]


def referring(namespace):
    args = [
        f"--url=http://app.{namespace}.svc:80/a",
        f"--peer=app.{namespace}:80",
        f"--cert={namespace}/keys",
        "--leader-election-namespace",
        namespace,
    ]
    decoys = ["--image=old/keys", "--url=https://app.old.example.com", "--other=db.old.svc", "--name=old"]
    subjects = [
        {"kind": "User", "name": f"system:serviceaccount:{namespace}:app"},
        {"kind": "Group", "name": f"system:serviceaccounts:{namespace}"},
    ]
    peer = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}}}
    objects = [
        workload(args=args + decoys, image="old/app:1", ports=None),
        service(),
        secret(a="b"),
        config_map(config=f"servers:\n- app.{namespace}.svc.cluster.local\n"),
        policy({"app": "app"}, ingress=[{"from": [peer]}]),
        thing(
            "example.com/v1",
            "Backup",
            "a",
            spec={"from": {"name": "keys", "namespace": namespace}, "to": {"name": "vault", "namespace": "old"}},
        ),
    ]
    for each in objects:
        each["metadata"]["namespace"] = namespace
    binding = thing(
        RBAC,
        "ClusterRoleBinding",
        "a",
        None,
        annotations={"cert-manager.io/inject-ca-from-secret": f"{namespace}/keys"},
    )
    return [*objects, binding | {"subjects": subjects, "roleRef": {"kind": "ClusterRole", "name": "view"}}]


def test_every_reference_to_a_moved_object_follows_and_nothing_else(tmp_path):
    assert render.diff(build(tmp_path, *referring("old"), namespace="new"), referring("new")) == []


def test_grants_stay_in_a_namespace_where_nothing_of_the_release_runs(tmp_path):
    elsewhere = [thing(RBAC, "Role", "r", "jobs"), thing("v1", "ServiceAccount", "runner", "jobs")]
    dashboard = thing("v1", "ConfigMap", "dashboard", "monitoring")
    roles = [thing(RBAC, "Role", "r", namespace) for namespace in ("ns", "monitoring")]
    result = build(tmp_path, workload(), *elsewhere, dashboard, *roles, namespace="new")
    assert sorted(each["metadata"]["namespace"] for each in all_of(result, "Role")) == ["jobs", "monitoring", "new"]
    assert one(result, "ServiceAccount")["metadata"]["namespace"] == "jobs"


def test_settings_that_name_the_namespace_follow_and_look_alikes_do_not(tmp_path):
    args = ["--namespaces=other,redis", "--repo=redis/redis", "--publish-service=redis/redis"]
    text = "rootNamespace: redis\nmetrics_namespace: redis\n"
    settings = {**thing("v1", "ConfigMap", "c", "redis"), "data": {"mesh": text, "operator-namespace": "redis"}}
    app = workload("redis", namespace="redis", args=args)
    result = build(tmp_path, app, settings, thing("v1", "Service", "redis", "redis"), namespace="new", waive=["schema"])
    [container] = one(result, "Deployment")["spec"]["template"]["spec"]["containers"]
    assert container["args"] == ["--namespaces=other,new", "--repo=redis/redis", "--publish-service=new/redis"]
    assert one(result, "ConfigMap")["data"] == {
        "mesh": "rootNamespace: new\nmetrics_namespace: redis\n",
        "operator-namespace": "new",
    }


def test_a_sealed_secret_moves_only_if_it_is_sealed_for_any_namespace(tmp_path):
    sealed = thing("bitnami.com/v1alpha1", "SealedSecret", "db", spec={"encryptedData": {"a": "AAAA"}})
    with pytest.raises(render.RenderError, match="sealed for ns, and could not be unsealed in moved"):
        build(tmp_path, sealed, namespace="moved")
    sealed["metadata"]["annotations"] = {"sealedsecrets.bitnami.com/cluster-wide": "true"}
    assert one(build(tmp_path, sealed, namespace="moved"), "SealedSecret")["metadata"]["namespace"] == "moved"
