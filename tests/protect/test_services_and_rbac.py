import pytest
from hypothesis import given
from hypothesis import strategies as st

import render
from render.kube import names
from tests.objects import all_of, containers, one, pod_template, service, thing, workload
from tests.protect.helpers import binding, inject, refusal


def test_auth_delegator_is_enough():
    assert len(all_of(inject(workload(), binding("system:auth-delegator", "ns")), "ClusterRoleBinding")) == 1


def test_objects_with_no_namespace():
    app = workload(namespace=None)
    assert "--namespace" in refusal(app)
    for result, namespace in (
        (inject(app, namespace="given"), "given"),
        (inject(app, binding("view", "bound")), "bound"),
    ):
        assert all_of(result, "ClusterRoleBinding")[-1]["subjects"][0]["namespace"] == namespace
        assert "namespace" not in one(result, "Service")["metadata"]


@given(st.from_regex(r"([a-z0-9][a-z0-9-]{0,50}[a-z0-9]\.){0,3}[a-z0-9]{0,39}k", fullmatch=True))
def test_generated_names_are_valid(name):
    result = inject(
        workload(name, namespace="n" * 63, labels={"app": "app"}), protect=name, tls="cert-manager", monitor=True
    )
    assert all(len(each["metadata"]["name"]) <= 63 for each in result.objects[1:])
    assert result.findings == []


def test_long_names_stay_distinct():
    assert names.fit("a" * 70 + "1", "metrics") != names.fit("a" * 70 + "2", "metrics")


@pytest.mark.parametrize("mode", ["openshift", "cert-manager"])
def test_a_generated_secret_is_nobody_elses(mode):
    claim = {"service.alpha.openshift.io/serving-cert-secret-name": "app-metrics-tls"}
    certificate = thing("cert-manager.io/v1", "Certificate", "other", spec={"secretName": "app-metrics-tls-2"})
    result = inject(
        workload(), service("webhook", 9443, port_name="hook", annotations=claim), certificate, tls=mode, monitor=True
    )
    assert pod_template(one(result, "Deployment"))["spec"]["volumes"][0]["secret"] == {
        "secretName": "app-metrics-tls-3"
    }
    assert one(result, "ServiceMonitor")["spec"]["endpoints"][0]["tlsConfig"]["serverName"] == "app-metrics.ns.svc"


def test_a_shared_service_follows_only_when_all_behind_it_do():
    team = {"team": "a"}
    objects = [*(workload(name, labels={"app": name, **team}) for name in ("app", "other")), service(selector=team)]
    assert "--protect Deployment/other:8080" in refusal(*objects)
    assert one(inject(*objects, protect=["app", "other"]), "Service")["spec"]["ports"][0]["targetPort"] == 8443


def test_a_new_service_selects_only_this_workload():
    result = inject(workload(kind="Job", labels={}), workload("other", labels={"a": "b"}))
    assert one(result, "Service")["spec"]["selector"] == pod_template(one(result, "Job"))["metadata"]["labels"] != {}


def test_workloads_behind_one_service_share_its_certificate():
    apps = [workload(name, labels={"app": name, "team": "a"}) for name in ("app", "other")]
    result = inject(*apps, service(selector={"team": "a"}), protect=["app", "other"], tls="cert-manager", monitor=True)
    secret = one(result, "Certificate")["spec"]["secretName"]
    assert [
        pod_template(each)["spec"]["volumes"][0]["secret"]["secretName"] for each in all_of(result, "Deployment")
    ] == [secret] * 2


def test_a_service_targets_the_proxy_by_number():
    result = inject(workload(), service(target="metrics"), workload("other"), protect=["app", "other"])
    assert [each["spec"]["ports"][0]["targetPort"] for each in all_of(result, "Service")] == [8443, 8443]


def test_workloads_behind_one_service_get_a_port_that_is_free_in_all():
    ports = [{"name": "metrics", "containerPort": 8080}, {"containerPort": 8443}]
    apps = (
        workload(labels={"app": "app", "team": "a"}),
        workload("other", labels={"app": "other", "team": "a"}, ports=ports),
    )
    result = inject(*apps, service(selector={"team": "a"}), protect=["app", "other"])
    assert {containers(result, name)[1]["args"][0] for name in ("app", "other")} == {"--secure-listen-address=:8444"}


def test_a_right_that_is_limited_to_named_objects_does_not_let_the_proxy_review():
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"], "resourceNames": ["one"]}]
    role = thing("rbac.authorization.k8s.io/v1", "ClusterRole", "narrow", None) | {"rules": rules}
    assert len(all_of(inject(workload(), role, binding("narrow", "ns")), "ClusterRoleBinding")) == 2


def cluster_role(*rules, **fields):
    return thing("rbac.authorization.k8s.io/v1", "ClusterRole", "own", None) | {"rules": list(rules), **fields}


def has_its_rights(*objects, **settings):
    return len(all_of(inject(*objects, **settings), "ClusterRoleBinding")) == len(all_of(objects, "ClusterRoleBinding"))


REVIEWS = {
    "apiGroups": ["authentication.k8s.io", "authorization.k8s.io"],
    "resources": ["tokenreviews", "subjectaccessreviews"],
    "verbs": ["create"],
}


@pytest.mark.parametrize(
    ("change", "is_enough"),
    [
        ({}, True),
        ({"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}, True),
        ({"apiGroups": [""]}, False),
        ({"resources": ["tokenreviews"]}, False),
        ({"verbs": ["get"]}, False),
    ],
)
def test_a_role_is_added_unless_the_account_may_create_both_reviews(change, is_enough):
    assert has_its_rights(workload(), cluster_role(REVIEWS | change), binding("own", "ns")) == is_enough


@pytest.mark.parametrize(
    ("kind", "name", "is_the_account"),
    [
        ("User", "system:serviceaccount:ns:app", True),
        ("User", "system:serviceaccount:far:app", False),
        ("User", "app", False),
        ("User", "system:serviceaccounts", False),
        ("Group", "system:serviceaccounts", True),
        ("Group", "system:serviceaccounts:ns", True),
        ("Group", "system:authenticated", True),
        ("Group", "system:serviceaccounts:far", False),
        ("Group", "system:serviceaccount:ns:app", False),
        ("Group", "admins", False),
    ],
)
def test_a_binding_may_name_the_account_as_a_user_or_by_its_group(kind, name, is_the_account):
    subjects = [{"kind": "User", "name": "somebody"}, {"kind": kind, "name": name}]
    assert has_its_rights(workload(), binding("system:auth-delegator", "ns") | {"subjects": subjects}) == is_the_account


@pytest.mark.parametrize("namespace", ["ns", None])
def test_the_rights_of_a_namesake_in_another_namespace_do_not_count(namespace):
    assert not has_its_rights(workload(namespace=namespace), binding("system:auth-delegator", "far"), namespace="ns")


@pytest.mark.parametrize(("account", "is_said"), [("default", True), ("app", False)])
def test_giving_rights_to_the_default_account_is_pointed_out(account, is_said):
    notes = inject(workload(pod={"serviceAccountName": account})).notes
    assert any("may now create reviews" in note for note in notes) == is_said


@pytest.mark.parametrize(("bound_in", "bindings"), [("ns", 1), ("far", 2)])
def test_an_entry_s_namespace_decides_whose_rights_count(bound_in, bindings):
    objects = workload(namespace=None), binding("system:auth-delegator", bound_in)
    result = render.inject(objects, {"workload": "app", "namespace": "ns"})
    assert len(all_of(result, "ClusterRoleBinding")) == bindings


def test_a_group_of_users_is_not_taken_for_one_that_holds_the_account():
    users = {
        **binding("system:auth-delegator", "ns"),
        "subjects": [{"kind": "Group", "name": "system:authenticated:oauth"}],
    }
    assert len(all_of(inject(workload(), users), "ClusterRoleBinding")) == 2
