"""Numbers in the names of tests are those of faults that people met when they did this by hand."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import render
from render.kube import names
from tests.objects import (
    all_of,
    config_map,
    containers,
    monitor,
    one,
    pod_template,
    policy,
    service,
    stream,
    thing,
    workload,
)

KINDS = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob", "Pod"]
PEER = [{"podSelector": {"matchLabels": {"app": "prometheus"}}}]


def inject(*objects, protect="app", namespace="", **settings):
    """Also holds every result to the promises: no error findings, and no change on a second run."""
    entries = [{"workload": each, **settings} for each in ([protect] if isinstance(protect, str) else protect)]
    result = render.inject(stream(*objects), entries, namespace=namespace)
    assert settings.get("keepBind") or [str(each) for each in render.check(result) if each.severity == "error"] == []
    again = render.inject(result.to_yaml(), entries, namespace=namespace)
    assert (again.changes, again.to_yaml()) == ([], result.to_yaml())
    return result


def refusal(*objects, **settings):
    with pytest.raises(render.RenderError) as raised:
        inject(*objects, **settings)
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


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_and_fault_8_jobs_get_a_native_sidecar(kind):
    result = inject(workload(kind=kind))
    spec = pod_template(one(result, kind))["spec"]
    native = "Job" in kind
    sidecar = spec["initContainers" if native else "containers"][-1]
    assert (sidecar["name"], sidecar.get("restartPolicy")) == ("kube-rbac-proxy", "Always" if native else None)
    assert one(result, "Service")["spec"]["selector"] == {"app": "app"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"args": ["--metrics-bind-address", "0.0.0.0:8080"]}, {"args": ["--metrics-bind-address", "127.0.0.1:8080"]}),
        (
            {"args": None, "command": ["/app", "-metricsAddr=[::]:8080"]},
            {"command": ["/app", "-metricsAddr=127.0.0.1:8080"]},
        ),
        ({"args": ["--web.listen-address=:8080"]}, {"args": ["--web.listen-address=127.0.0.1:8080"]}),
        ({"args": ["--host=0.0.0.0", "--port=8080"]}, {"args": ["--host=127.0.0.1", "--port=8080"]}),
        (
            {"args": ["--host=::", "--port=9443", "--telemetry-host", "::", "--telemetry-port", "8080"]},
            {"args": ["--host=::", "--port=9443", "--telemetry-host", "127.0.0.1", "--telemetry-port", "8080"]},
        ),
        ({"args": ["--bind-address=0.0.0.0"]}, {"args": ["--bind-address=127.0.0.1"]}),
        ({"args": ["--metrics-host=0.0.0.0"]}, {"args": ["--metrics-host=127.0.0.1"]}),
        ({"args": None, "env": env(APP_METRICS_ADDR=":8080")}, {"env": env(APP_METRICS_ADDR="127.0.0.1:8080")}),
        (
            {"args": None, "env": env(METRICS_HOST="0.0.0.0", METRICS_PORT="8080")},
            {"env": env(METRICS_HOST="127.0.0.1", METRICS_PORT="8080")},
        ),
        ({"args": ["--metrics-addr=:$(P)"], "env": env(P="8080")}, {"args": ["--metrics-addr=127.0.0.1:8080"]}),
        (
            {
                "args": ["--metrics-addr=[$(IP)]:8080"],
                "env": [{"name": "IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
            },
            {"args": ["--metrics-addr=127.0.0.1:8080"]},
        ),
        ({"args": ["--metrics-addr=${ADDRESS:=:8080}"]}, {"args": ["--metrics-addr=127.0.0.1:8080"]}),
        (
            {"command": ["sh", "-ec"], "args": ["exec app \\\n --metrics-addr ':8080' --v=2"]},
            {"args": ["exec app \\\n --metrics-addr '127.0.0.1:8080' --v=2"]},
        ),
        (
            {"args": ["--metrics-addr=:8080", "--redis-address=localhost:8080"]},
            {"args": ["--metrics-addr=127.0.0.1:8080", "--redis-address=localhost:8080"]},
        ),
        (
            {"args": None, "envFrom": [{"configMapRef": {"name": "settings"}}]},
            {"env": env(METRICS_ADDR="127.0.0.1:8080")},
        ),
    ],
)
def test_fault_2_the_app_moves_to_loopback(before, after):
    app = containers(inject(workload(**before), config_map(METRICS_ADDR=":8080")))[0]
    assert {key: app[key] for key in after} == after
    assert "ports" not in app


@pytest.mark.parametrize(
    "args", [None, ["--port=9443"], ["--metricsPort=8080"], ["--host=0.0.0.0", "--port=8080", "--health-port=8081"]]
)
def test_fault_2_a_bind_that_cannot_be_moved_is_refused_with_both_ways_out(args):
    message = refusal(workload(args=args))
    assert all(word in message for word in ("bindArg", "--bind-arg", "keepBind", "--keep-bind"))


@pytest.mark.parametrize(
    ("given", "field", "expected"),
    [
        ("--serve=127.0.0.1:8080", "args", ["--serve=127.0.0.1:8080"]),
        (["--listen 127.0.0.1:9090", "--quiet"], "args", ["--listen=127.0.0.1:9090", "--quiet"]),
        ("BIND=127.0.0.1", "env", env(BIND="127.0.0.1")),
    ],
)
def test_bind_arg(given, field, expected):
    result = inject(workload(args=None), service(), bindArg=given)
    app, proxy = containers(result)
    assert app[field] == expected
    assert proxy["args"][1] == f"--upstream=http://127.0.0.1:{9090 if '9090' in str(given) else 8080}/"
    assert one(result, "Service")["spec"]["ports"][0]["targetPort"] == 8443


def test_a_bind_arg_that_leaves_the_port_open_is_refused():
    assert "not on loopback" in refusal(workload(), bindArg="--metrics-addr=:8080")
    assert "still leave port 8080 open" in refusal(workload(), bindArg="--other=127.0.0.1:8080")


def test_keep_bind_warns_of_the_open_port():
    result = inject(workload(), keepBind=True)
    assert containers(result)[0]["args"] == ["--metrics-addr=:8080"]
    assert [(each.check, each.severity) for each in result.findings] == [("proxy-bypass", "warning")]


@pytest.mark.parametrize(
    ("flag", "switch"),
    [("--metrics-bind-address", "--metrics-secure=false"), ("--diagnostics-address", "--insecure-diagnostics=true")],
)
def test_an_app_with_its_own_https_is_refused_until_told_how(flag, switch):
    objects = workload(args=[f"{flag}=:8443"], ports=None), service(target=8443)
    assert f"--bind-arg={flag}=127.0.0.1:8080" in refusal(*objects)
    assert "own HTTPS" in refusal(*objects, keepBind=True)
    app, proxy = containers(inject(*objects, protect="app:8443", bindArg=f"{flag}=127.0.0.1:8080"))
    assert app["args"] == [f"{flag}=127.0.0.1:8080", switch]
    assert proxy["args"] == ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]


def test_fault_1_and_3_upstream_and_listen_address():
    result = inject(workload(args=["--metrics-addr=[::1]:8082"], ports=None))
    assert containers(result)[1]["args"] == ["--secure-listen-address=:8443", "--upstream=http://[::1]:8082/"]
    assert one(result, "Service")["spec"]["ipFamilyPolicy"] == "PreferDualStack"


def test_fault_4_one_binding_for_a_shared_account_and_none_across_namespaces():
    shared = {"serviceAccountName": "shared"}
    apps = [workload("a", pod=shared), workload("b", pod=shared), workload("a", namespace="other", pod=shared)]
    result = inject(*apps, protect=["a", "b"])
    subjects = [each["subjects"] for each in all_of(result, "ClusterRoleBinding")]
    assert subjects == [[{"kind": "ServiceAccount", "name": "shared", "namespace": each}] for each in ("ns", "other")]
    assert len({each["metadata"]["name"] for each in all_of(result, "ClusterRole")}) == 4


def binding(role, namespace):
    subjects = [{"kind": "ServiceAccount", "name": "app", "namespace": namespace}]
    found = thing("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "own", None)
    return {**found, "roleRef": {"kind": "ClusterRole", "name": role}, "subjects": subjects}


def test_fault_4_auth_delegator_is_enough():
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


def test_fault_5_security_context():
    context = containers(inject(workload()))[1]["securityContext"]
    assert "runAsUser" not in context
    assert (context["runAsNonRoot"], context["allowPrivilegeEscalation"]) == (True, False)
    assert (context["capabilities"], context["seccompProfile"]) == ({"drop": ["ALL"]}, {"type": "RuntimeDefault"})
    as_root = workload(pod={"securityContext": {"runAsUser": 0}})
    assert containers(inject(as_root))[1]["securityContext"]["runAsUser"] == 65532


def test_fault_6_and_7_an_existing_proxy_is_adopted():
    old = with_proxy("--logtostderr=true", image="gcr.io/kubebuilder/kube-rbac-proxy:v0.8.0")
    result = inject(old, service(target="https"), service("plain"))
    app, proxy = containers(result)
    assert app["args"] == ["--metrics-addr=127.0.0.1:8080"]
    assert proxy["image"].startswith("quay.io/brancz/kube-rbac-proxy:")
    assert "--logtostderr=true" not in proxy["args"]
    assert [each["spec"]["ports"][0]["targetPort"] for each in all_of(result, "Service")] == ["https", 8443]


def test_fault_9_probes_go_through_the_proxy_by_number():
    probes = {
        "livenessProbe": {"httpGet": {"path": "/healthz?full=1", "port": "metrics"}},
        "readinessProbe": {"tcpSocket": {"port": 8080}},
    }
    app, proxy = containers(inject(workload(**probes, startupProbe={"httpGet": {"port": 8081}})))
    assert app["livenessProbe"]["httpGet"] == {"path": "/healthz?full=1", "port": 8443, "scheme": "HTTPS"}
    assert (app["readinessProbe"], app["startupProbe"]) == ({"tcpSocket": {"port": 8443}}, {"httpGet": {"port": 8081}})
    assert proxy["args"][-1] == "--ignore-paths=/healthz"


def test_fault_9_on_the_host_network_probes_go_to_loopback():
    probe = {"httpGet": {"path": "/metrics", "port": "metrics"}}
    app, proxy = containers(inject(workload(livenessProbe=probe, pod={"hostNetwork": True})))
    assert app["livenessProbe"]["httpGet"] == {"path": "/metrics", "port": 8080, "host": "127.0.0.1"}
    assert len(proxy["args"]) == 2


@pytest.mark.parametrize("path", ["/metrics", "metrics", "/metrics/", "//metrics?x=1", "/%6detrics", "/stats"])
def test_fault_9_the_metrics_path_is_never_exempt(path):
    app = workload(livenessProbe={"httpGet": {"path": path, "port": 8080}})
    assert "opening the metrics" in refusal(app, service(), monitor({"port": "metrics", "path": "/stats"}))


def test_fault_9_other_probes_with_no_safe_way():
    assert "gRPC" in refusal(workload(livenessProbe={"grpc": {"port": 8080}}))
    assert "/quit" in refusal(workload(lifecycle={"preStop": {"httpGet": {"path": "/quit", "port": 8080}}}))
    assert "--allow-paths" in refusal(with_proxy("--allow-paths=/metrics", livenessProbe={"httpGet": {"port": 8080}}))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([{"port": 8080}, {"port": 9443}], [{"port": 8443}, {"port": 9443}]),
        ([{"port": "metrics"}], [{"port": "metrics"}]),
        ([{"port": 8000, "endPort": 8100}], [{"port": 8000, "endPort": 8100}, {"port": 8443, "protocol": "TCP"}]),
    ],
)
def test_fault_10_a_policy_follows_with_the_same_peers(before, after):
    other = {"from": [{"ipBlock": {"cidr": "0.0.0.0/0"}}], "ports": [{"port": 80}]}
    result = inject(workload(), policy({"app": "app"}, ingress=[{"from": PEER, "ports": before}, other]))
    assert one(result, "NetworkPolicy")["spec"]["ingress"] == [{"from": PEER, "ports": after}, other]


def test_fault_10_a_policy_that_covers_other_pods_is_left_alone():
    wide = policy({}, ingress=[{"from": PEER, "ports": [{"port": 8080}]}])
    untouched, added = all_of(inject(workload(), workload("other"), wide), "NetworkPolicy")
    assert untouched == wide
    assert added["spec"]["podSelector"] == {"matchLabels": {"app": "app"}}
    assert added["spec"]["ingress"] == [{"from": PEER, "ports": [{"port": 8443, "protocol": "TCP"}]}]


def test_fault_10_a_closed_policy_is_reported_not_widened():
    assert "[policy-blocks-port]" in refusal(workload(), policy({"app": "app"}, ingress=[{"ports": [{"port": 9443}]}]))


def test_a_scrapers_egress_rule_follows():
    to = [{"podSelector": {"matchLabels": {"app": "app"}}}]
    result = inject(workload(), policy({"app": "prometheus"}, egress=[{"to": to, "ports": [{"port": 8080}]}]))
    assert one(result, "NetworkPolicy")["spec"]["egress"][1] == {"to": to, "ports": [{"port": 8443, "protocol": "TCP"}]}


def test_fault_11_the_node_s_loopback_and_health_ports_are_taken():
    on_host = {"kind": "DaemonSet", "pod": {"hostNetwork": True}}
    neighbour = with_proxy(
        "--proxy-endpoints-port=8445",
        upstream=8444,
        name="other",
        args=["--listen=127.0.0.1:8444"],
        ports=None,
        **on_host,
    )
    result = inject(workload(**on_host), neighbour)
    assert containers(result, "app", "DaemonSet")[1]["args"][0] == "--secure-listen-address=:8446"
    assert "DaemonSet ns/other on the node" in refusal(workload(**on_host), neighbour, listenPort=8444)


def test_several_ports_in_one_pod():
    app = workload(args=["--metrics-addr=:8080", "--telemetry-addr=:8081", "--webhook=:8443"], ports=None)
    assert "several metrics ports (8080, 8081)" in refusal(app)
    result = inject(app, protect=["app:8080", "app:8081"], tls="cert-manager", monitor=True)
    proxies = [(each["name"], each["args"][0][-4:]) for each in containers(result)[1:]]
    assert proxies == [("kube-rbac-proxy", "8444"), ("kube-rbac-proxy-8081", "8445")]
    assert [
        len(all_of(result, kind)) for kind in ("Service", "Certificate", "ServiceMonitor", "ClusterRoleBinding")
    ] == [2, 2, 2, 1]


def test_a_host_port_moves_to_the_proxy():
    app = workload(ports=[{"containerPort": 8080, "hostPort": 9100}])
    assert containers(inject(app))[1]["ports"] == [
        {"name": "https", "containerPort": 8443, "protocol": "TCP", "hostPort": 9100}
    ]


@given(st.from_regex(r"([a-z0-9][a-z0-9-]{0,50}[a-z0-9]\.){0,3}[a-z0-9]{0,39}k", fullmatch=True))
def test_fault_12_generated_names_are_valid(name):
    result = inject(
        workload(name, namespace="n" * 63, labels={"app": "app"}), protect=name, tls="cert-manager", monitor=True
    )
    assert all(len(each["metadata"]["name"]) <= 63 for each in result.objects[1:])
    assert result.findings == []


def test_fault_12_long_names_stay_distinct():
    assert names.fit("a" * 70 + "1", "metrics") != names.fit("a" * 70 + "2", "metrics")


def test_fault_13_every_endpoint_of_a_monitor_follows():
    endpoints = [{"port": "metrics", "interval": "5s"}, {"targetPort": 8080, "path": "/other"}]
    result = inject(workload(), service(), monitor(*endpoints), monitor=True)
    secure = {
        "scheme": "https",
        "bearerTokenFile": "/var/run/secrets/kubernetes.io/serviceaccount/token",
        "tlsConfig": {"insecureSkipVerify": True},
    }
    assert one(result, "ServiceMonitor")["spec"]["endpoints"] == [
        endpoints[0] | secure,
        endpoints[1] | secure | {"targetPort": 8443},
    ]
    assert one(result, "ClusterRole", "app.ns-metrics-reader")["rules"] == [
        {"nonResourceURLs": ["/metrics", "/other"], "verbs": ["get"]}
    ]


def test_fault_13_a_pod_monitor_gets_an_account_of_its_own():
    result = inject(workload(), monitor({"port": "metrics"}, kind="PodMonitor"))
    [endpoint] = one(result, "PodMonitor")["spec"]["podMetricsEndpoints"]
    token = one(result, "Secret", endpoint["authorization"]["credentials"]["name"])
    account = token["metadata"]["annotations"]["kubernetes.io/service-account.name"]
    granted = all_of(result, "ClusterRoleBinding")[-1]
    assert (granted["subjects"][0]["name"], granted["roleRef"]["name"]) == (account, "app.ns-metrics-reader")


def test_scrape_annotations_follow():
    notes = {"prometheus.io/scrape": "true", "prometheus.io/port": "8080"}
    other = {**notes, "prometheus.io/port": "9999"}
    result = inject(workload(annotations=notes), service(annotations=notes), service("other", annotations=other))
    moved = {**notes, "prometheus.io/port": "8443", "prometheus.io/scheme": "https"}
    assert pod_template(one(result, "Deployment"))["metadata"]["annotations"].items() >= moved.items()
    assert [each["metadata"]["annotations"] for each in all_of(result, "Service")] == [moved, other]


@pytest.mark.parametrize("on_pod", [True, False])
def test_fault_14_only_the_sidecar_gets_a_token(on_pod):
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
def test_fault_15_the_default_container(before, after):
    template = pod_template(one(inject(workload(annotations=before)), "Deployment"))
    assert template["metadata"]["annotations"] == {"kubectl.kubernetes.io/default-container": after}


@pytest.mark.parametrize("mode", ["openshift", "cert-manager"])
def test_fault_16_a_generated_secret_is_nobody_elses(mode):
    claim = {"service.alpha.openshift.io/serving-cert-secret-name": "app-metrics-tls"}
    certificate = thing("cert-manager.io/v1", "Certificate", "other", spec={"secretName": "app-metrics-tls-2"})
    result = inject(
        workload(), service("webhook", 9443, port_name="hook", annotations=claim), certificate, tls=mode, monitor=True
    )
    assert pod_template(one(result, "Deployment"))["spec"]["volumes"][0]["secret"] == {
        "secretName": "app-metrics-tls-3"
    }
    assert one(result, "ServiceMonitor")["spec"]["endpoints"][0]["tlsConfig"]["serverName"] == "app-metrics.ns.svc"


def test_the_proxy_s_own_settings():
    settings = {
        "tls": "secret:mine",
        "clientCA": "configMap:ca/bundle.pem",
        "cipherSuites": ["A", "B"],
        "minTlsVersion": "VersionTLS13",
    }
    attributes = {"resource": "services", "subresource": "metrics", "name": "app"}
    result = inject(
        workload(), **settings, resources={"limits": {"cpu": 1}}, resourceAttributes=attributes, image="example.com/p:1"
    )
    proxy = containers(result)[1]
    assert (proxy["image"], proxy["resources"]) == ("example.com/p:1", {"limits": {"cpu": 1}})
    assert {
        "--tls-cipher-suites=A,B",
        "--tls-min-version=VersionTLS13",
        "--client-ca-file=/etc/tls/client/bundle.pem",
    } < set(proxy["args"])
    assert "subresource: metrics" in one(result, "ConfigMap")["data"]["config-file.yaml"]
    assert all_of(result, "ClusterRole")[-1]["rules"] == [
        {"apiGroups": [""], "resources": ["services/metrics"], "resourceNames": ["app"], "verbs": ["get"]}
    ]


def test_a_shared_service_follows_only_when_all_behind_it_do():
    team = {"team": "a"}
    objects = [*(workload(name, labels={"app": name, **team}) for name in ("app", "other")), service(selector=team)]
    assert "--protect Deployment/other:8080" in refusal(*objects)
    assert one(inject(*objects, protect=["app", "other"]), "Service")["spec"]["ports"][0]["targetPort"] == 8443


def test_a_port_that_an_ingress_uses_is_refused():
    backend = {"defaultBackend": {"service": {"name": "app", "port": {"number": 80}}}}
    assert "Ingress ns/web" in refusal(
        workload(), service(), thing("networking.k8s.io/v1", "Ingress", "web", spec=backend)
    )


def test_a_new_service_selects_only_this_workload():
    result = inject(workload(kind="Job", labels={}), workload("other", labels={"a": "b"}))
    assert one(result, "Service")["spec"]["selector"] == pod_template(one(result, "Job"))["metadata"]["labels"] != {}


def test_an_entry_must_mean_one_workload():
    assert "did you mean 'app'" in refusal(workload(), protect="apq")
    assert "Deployment/app or Job/app" in refusal(workload(), workload(kind="Job"))
    assert len(containers(inject(workload(), workload(kind="Job", labels={"a": "b"}), protect="deploy/app"))) == 2


def test_findings_that_the_input_had_do_not_fail_it():
    broken = service("broken", "nowhere", port_name="web")
    assert [each.check for each in render.check([workload(), broken])] == ["target-port-unknown"]
    assert render.inject([workload(), broken], "app").findings == []


def test_the_callers_objects_are_not_changed():
    given_objects = [workload(), service()]
    render.inject(given_objects, "app")
    assert given_objects == [workload(), service()]


def test_a_namespace_that_is_given_keeps_other_namespaces_out():
    own = policy({"app": "app"}, ingress=[{"from": PEER, "ports": [{"port": 8080}]}])
    del own["metadata"]["namespace"]
    strangers = [policy({}, "theirs", ingress=[{"ports": [{"port": 8080}]}]), service()]
    result = render.inject([workload(namespace=None), own, *strangers], "app", namespace="mine")
    assert result.objects[2:4] == strangers
    assert [len(all_of(result, kind)) for kind in ("NetworkPolicy", "Service")] == [2, 2]


@pytest.mark.parametrize("open_port", [8443, "https"])
def test_the_proxy_avoids_a_port_that_is_open_to_other_peers(open_port):
    rules = [{"from": PEER, "ports": [{"port": 8080}]}, {"ports": [{"port": open_port}]}]
    result = inject(workload(ports=None), policy({"app": "app"}, ingress=rules))
    assert open_port not in containers(result)[1]["ports"][0].values()


def test_a_host_flag_that_other_ports_may_share_is_not_moved():
    ports = [{"name": "metrics", "containerPort": 8080}, {"name": "grpc", "containerPort": 9000}]
    assert "other ports too" in refusal(workload(args=["--host=0.0.0.0", "--port=8080"], ports=ports))
    probed = workload(args=["--bind-address=0.0.0.0"], livenessProbe={"httpGet": {"port": 8081}})
    assert "other ports too" in refusal(probed)


@pytest.mark.parametrize(
    ("before", "ports", "after"),
    [
        ([":9100", ":9200"], [9100, 9200], ["127.0.0.1:9100", "127.0.0.1:9200"]),
        (["0.0.0.0:9100", "[::]:9100"], [9100], ["127.0.0.1:9100", "[::1]:9100"]),
    ],
)
def test_a_repeated_flag(before, ports, after):
    app = workload(args=[f"--web.listen-address={each}" for each in before], ports=None)
    args = containers(inject(app, protect=[f"app:{port}" for port in ports]))[0]["args"]
    assert args == [f"--web.listen-address={each}" for each in after]


def test_workloads_behind_one_service_share_its_certificate():
    apps = [workload(name, labels={"app": name, "team": "a"}) for name in ("app", "other")]
    result = inject(*apps, service(selector={"team": "a"}), protect=["app", "other"], tls="cert-manager", monitor=True)
    secret = one(result, "Certificate")["spec"]["secretName"]
    assert [
        pod_template(each)["spec"]["volumes"][0]["secret"]["secretName"] for each in all_of(result, "Deployment")
    ] == [secret] * 2


def test_scrapers_that_do_not_name_the_port_in_the_usual_way():
    notes = {"prometheus.io/scrape": "true", "prometheus.io/port": "8080"}
    relabel = {"targetLabel": "__address__", "replacement": "$1:8080"}
    watcher = monitor({"relabelings": [relabel]}, kind="PodMonitor")
    result = inject(workload(), service(target=9443, port_name="hook", annotations=notes), watcher)
    assert one(result, "Service", "app")["metadata"]["annotations"]["prometheus.io/port"] == "8443"
    [endpoint] = one(result, "PodMonitor")["spec"]["podMetricsEndpoints"]
    assert (endpoint["scheme"], endpoint["relabelings"][0]["replacement"]) == ("https", "$1:8443")


@pytest.mark.parametrize(
    ("kind", "label"), [("StatefulSet", {"statefulset.kubernetes.io/pod-name": "app-0"}), ("Job", {"job-name": "app"})]
)
def test_selectors_on_labels_that_controllers_set(kind, label):
    result = inject(workload(kind=kind), service(selector=label), policy(label, ingress=[{"ports": [{"port": 8080}]}]))
    assert one(result, "Service")["spec"]["ports"][0]["targetPort"] == 8443
    assert one(result, "NetworkPolicy")["spec"]["ingress"] == [{"ports": [{"port": 8443}]}]


def test_more_signs_of_an_app_s_own_https():
    secure = workload(args=["--metrics-addr=:8080", "--metrics-secure"])
    notes = {"prometheus.io/port": "8080", "prometheus.io/scheme": "https"}
    for app in (secure, workload(args=["--https-listen-address=:8080"]), workload(annotations=notes)):
        assert "own HTTPS" in refusal(app)
    assert containers(inject(secure, bindArg="--metrics-addr=127.0.0.1:8080"))[0]["args"][1] == "--metrics-secure=false"


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("HTTPRoute", {"rules": [{"backendRefs": [{"name": "app", "port": 80}]}]}),
        ("Route", {"to": {"name": "app"}, "port": {"targetPort": "metrics"}}),
        ("Probe", {"prober": {"url": "app.ns.svc:80"}}),
        ("PodMonitoring", {"selector": {"matchLabels": {"app": "app"}}, "endpoints": [{"port": 8080}]}),
        ("VMServiceScrape", {"selector": {"matchLabels": {"app": "app"}}, "endpoints": [{"port": "metrics"}]}),
    ],
)
def test_other_clients_that_cannot_follow_are_refused(kind, spec):
    assert f"{kind} ns/client" in refusal(workload(), service(), thing("example.com/v1", kind, "client", spec=spec))


def test_a_new_monitor_uses_the_app_s_path():
    result = inject(workload(args=["--web.listen-address=:8080", "--web.telemetry-path=/stats"]), monitor=True)
    assert one(result, "ServiceMonitor")["spec"]["endpoints"][0]["path"] == "/stats"
    assert "/stats" in all_of(result, "ClusterRole")[-1]["rules"][0]["nonResourceURLs"]


def test_adoption_neither_downgrades_nor_leaves_the_metrics_exempt():
    newer = "quay.io/brancz/kube-rbac-proxy:v0.99.0"
    assert containers(inject(with_proxy(image=newer)))[1]["image"] == newer
    assert "lets anyone read /metrics" in refusal(with_proxy("--ignore-paths=/metrics"))


def test_a_scraped_port_is_a_metrics_port():
    ports = [{"name": "http", "containerPort": 80}, {"name": "metrics", "containerPort": 8080}]
    scraped = service(target="http", port_name="http", annotations={"prometheus.io/scrape": "true"})
    assert "several metrics ports (80, 8080)" in refusal(workload(ports=ports), scraped)


def test_a_misspelt_target_port_is_not_papered_over():
    wrong = service(target="metrcs")
    wrong["spec"]["ports"][0]["port"] = 8080
    assert one(render.inject([workload(), wrong], "app"), "Service", "app") == wrong


def test_the_stand_in_of_a_refusal_is_not_taken_for_a_flag():
    assert "--bind-arg=--FLAG=127.0.0.1)" in refusal(workload(args=["--metrics-port=8080"]))
    assert "stands for a flag" in refusal(workload(args=None), bindArg="--FLAG=127.0.0.1")
