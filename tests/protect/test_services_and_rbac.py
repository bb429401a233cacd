import pytest
from hypothesis import given
from hypothesis import strategies as st

from render.kube import names
from tests.objects import (
    all_of,
    containers,
    one,
    pod_template,
    service,
    thing,
    workload,
)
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
