import pytest

import render
from tests.objects import all_of, containers, one, pod_template, service, thing, workload
from tests.protect.helpers import inject, refusal, with_proxy

KINDS = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Pod"]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_protected_and_jobs_get_a_native_sidecar(kind):
    result = inject(workload(kind=kind))
    spec = pod_template(one(result, kind))["spec"]
    native = "Job" in kind
    sidecar = spec["initContainers" if native else "containers"][-1]
    assert (sidecar["name"], sidecar.get("restartPolicy")) == ("kube-rbac-proxy", "Always" if native else None)
    assert one(result, "Service")["spec"]["selector"] == {"app": "app"}


def test_the_sidecar_drops_its_privileges_and_picks_no_user():
    context = containers(inject(workload()))[1]["securityContext"]
    assert "runAsUser" not in context
    assert (context["runAsNonRoot"], context["allowPrivilegeEscalation"]) == (True, False)
    assert context["capabilities"] == {"drop": ["ALL"]}
    as_root = workload(pod={"securityContext": {"runAsUser": 0}})
    assert containers(inject(as_root))[1]["securityContext"]["runAsUser"] == 65532


def test_an_existing_proxy_is_adopted():
    old = with_proxy("--logtostderr=true", image="gcr.io/kubebuilder/kube-rbac-proxy:v0.8.0")
    result = inject(old, service(target="https"), service("plain"))
    app, proxy = containers(result)
    assert app["args"] == ["--metrics-addr=127.0.0.1:8080"]
    assert proxy["image"].startswith("quay.io/brancz/kube-rbac-proxy:")
    assert "--logtostderr=true" not in proxy["args"]
    assert [each["spec"]["ports"][0]["targetPort"] for each in all_of(result, "Service")] == ["https", 8443]


def test_several_ports_in_one_pod():
    app = workload(args=["--metrics-addr=:8080", "--telemetry-addr=:8081", "--webhook=:8443"], ports=None)
    assert "several metrics ports (8080, 8081)" in refusal(app)
    result = inject(app, protect=["app:8080", "app:8081"], tls="cert-manager", monitor=True)
    proxies = [(each["name"], each["args"][0][-4:]) for each in containers(result)[1:]]
    assert proxies == [("kube-rbac-proxy", "8444"), ("kube-rbac-proxy-8081", "8445")]
    assert [
        len(all_of(result, kind)) for kind in ("Service", "Certificate", "ServiceMonitor", "ClusterRoleBinding")
    ] == [2, 2, 2, 2]


def test_a_host_port_moves_to_the_proxy():
    app = workload(ports=[{"containerPort": 8080, "hostPort": 9100}])
    assert containers(inject(app))[1]["ports"] == [
        {"name": "https", "containerPort": 8443, "protocol": "TCP", "hostPort": 9100}
    ]


@pytest.mark.parametrize("on_pod", [True, False])
def test_only_the_sidecar_gets_a_token(on_pod):
    off = {"automountServiceAccountToken": False}
    result = inject(
        workload(pod=off if on_pod else None), thing("v1", "ServiceAccount", "app") | ({} if on_pod else off)
    )
    spec = pod_template(one(result, "Deployment"))["spec"]
    assert ["volumeMounts" in each for each in spec["containers"]] == [False, True]
    assert "serviceAccountToken" in spec["volumes"][0]["projected"]["sources"][0]
    assert spec.get("automountServiceAccountToken") is (False if on_pod else None)


@pytest.mark.parametrize(
    ("before", "after"), [({}, "main"), ({"kubectl.kubernetes.io/default-container": "mine"}, "mine")]
)
def test_the_app_stays_the_default_container(before, after):
    template = pod_template(one(inject(workload(annotations=before)), "Deployment"))
    assert template["metadata"]["annotations"] == {"kubectl.kubernetes.io/default-container": after}


def test_the_proxy_s_own_settings():
    settings = {
        "tls": "secret:mine",
        "clientCA": "configMap:ca/bundle.pem",
        "cipherSuites": ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384"],
        "minTlsVersion": "VersionTLS13",
    }
    attributes = {"resource": "services", "subresource": "metrics", "name": "app"}
    result = inject(
        workload(), **settings, resources={"limits": {"cpu": 1}}, resourceAttributes=attributes, image="example.com/p:1"
    )
    proxy = containers(result)[1]
    assert (proxy["image"], proxy["resources"]) == ("example.com/p:1", {"limits": {"cpu": 1}})
    assert {
        "--tls-cipher-suites=TLS_AES_128_GCM_SHA256,TLS_AES_256_GCM_SHA384",
        "--tls-min-version=VersionTLS13",
        "--client-ca-file=/etc/tls/client/bundle.pem",
    } < set(proxy["args"])
    assert "subresource: metrics" in one(result, "ConfigMap")["data"]["config-file.yaml"]
    assert all_of(result, "ClusterRole")[-1]["rules"] == [
        {"apiGroups": [""], "resources": ["services/metrics"], "resourceNames": ["app"], "verbs": ["get"]}
    ]


def test_adoption_neither_downgrades_nor_leaves_the_metrics_exempt():
    newer = "quay.io/brancz/kube-rbac-proxy:v0.99.0"
    assert containers(inject(with_proxy(image=newer)))[1]["image"] == newer
    assert "lets anyone read /metrics" in refusal(with_proxy("--ignore-paths=/metrics"))


def test_a_seccomp_profile_is_set_only_where_the_pod_has_one():
    profile = {"seccompProfile": {"type": "RuntimeDefault"}}
    pods = workload(), workload(securityContext=profile), workload(pod={"securityContext": profile})
    assert ["seccompProfile" in containers(inject(each))[1]["securityContext"] for each in pods] == [False, True, True]


@pytest.mark.parametrize(
    ("resources", "is_guaranteed"),
    [
        ({"limits": {"cpu": 1, "memory": "1Gi"}}, True),
        ({"limits": {"cpu": 1, "memory": "1Gi"}, "requests": {"cpu": "1000m", "memory": "1024Mi"}}, True),
        ({"limits": {"cpu": 1, "memory": "1Gi"}, "requests": {"cpu": "500m"}}, False),
    ],
)
def test_a_guaranteed_pod_stays_guaranteed(resources, is_guaranteed):
    proxy = containers(inject(workload(resources=resources)))[1]["resources"]
    assert (proxy["requests"] == proxy["limits"], "cpu" in proxy["limits"]) == (is_guaranteed, True)


def test_a_pod_s_own_budget_must_have_room_for_the_proxy():
    def budget(cpu):
        return workload(resources={"requests": {"cpu": 1}}, pod={"resources": {"requests": {"cpu": cpu}}})

    assert "leave no cpu" in refusal(budget("1009m"))
    assert len(containers(inject(budget("1010m")))) == len(containers(inject(budget(1), resources={}))) == 2


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ("ECDHE-RSA-AES128-GCM-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"),
        ("TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", "HTTP/2"),
    ],
)
def test_cipher_suites_on_which_the_proxy_exits_are_refused(suite, message):
    assert message in refusal(workload(), cipherSuites=[suite])
    assert "proxy-flags" in [each.check for each in render.check(with_proxy(f"--tls-cipher-suites={suite}"))]


def test_cert_manager_cannot_wait_for_its_own_certificate():
    controller = workload(image="quay.io/jetstack/cert-manager-controller:v1.15.0", args=None, ports=None)
    assert "could never start" in refusal(controller, tls="cert-manager")
    assert containers(inject(controller))[0]["args"] == ["--metrics-listen-address=127.0.0.1:9402"]


def test_a_port_that_is_kept_stays_in_the_matrix():
    assert [row.port for row in render.matrix(inject(workload(), keepBind=True), all_ports=True)] == [8080, 8443]


def test_a_field_of_the_wrong_type_is_refused_before_anything_is_edited():
    with pytest.raises(render.RenderError, match=r"`spec\.volumes` of its pod is a string"):
        render.inject(workload(pod={"volumes": "none"}), {"workload": "app", "tls": "secret:a"})


@pytest.mark.parametrize("restart", ["Never", "OnFailure"])
def test_a_bare_pod_that_runs_once_gets_a_native_sidecar(restart):
    [proxy] = one(inject(workload(kind="Pod", pod={"restartPolicy": restart})), "Pod")["spec"]["initContainers"]
    assert (proxy["name"], proxy["restartPolicy"]) == ("kube-rbac-proxy", "Always")


@pytest.mark.parametrize(
    ("given", "volume"),
    [("secret:ca", {"secret": {"secretName": "ca"}}), ("configMap:ca", {"configMap": {"name": "ca"}})],
)
def test_a_client_ca_is_mounted_from_the_kind_that_is_named(given, volume):
    [found] = pod_template(one(inject(workload(), clientCA=given), "Deployment"))["spec"]["volumes"]
    assert found == {"name": found["name"], **volume}


def test_a_given_issuer_signs_the_certificate():
    result = inject(workload(), tls="cert-manager", issuer="ClusterIssuer/ours")
    issuer = one(result, "Certificate")["spec"]["issuerRef"]
    assert (issuer["kind"], issuer["name"], all_of(result, "Issuer")) == ("ClusterIssuer", "ours", [])
    assert "goes with `tls: cert-manager`" in refusal(workload(), issuer="ours")


def test_an_existing_proxy_keeps_its_resources_unless_others_are_given():
    old, own, given = with_proxy(), {"requests": {"cpu": "1m"}}, {"requests": {"cpu": "2m"}}
    containers([old])[1]["resources"] = own
    assert containers(inject(old))[1]["resources"] == own
    assert containers(inject(old, resources=given))[1]["resources"] == given
