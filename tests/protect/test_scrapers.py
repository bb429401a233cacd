import json

import pytest

import render
from tests.objects import all_of, config_map, containers, monitor, one, pod_template, service, thing, workload
from tests.protect.helpers import inject, refusal, with_proxy


def test_every_endpoint_of_a_monitor_follows():
    endpoints = [{"port": "metrics", "interval": "5s"}, {"targetPort": 8080, "path": "/other"}]
    result = inject(workload(), service(), monitor(*endpoints), monitor=True)
    secure = {
        "scheme": "https",
        "authorization": {"type": "Bearer", "credentials": {"name": "app-scraper", "key": "token"}},
        "tlsConfig": {"insecureSkipVerify": True},
    }
    assert one(result, "ServiceMonitor")["spec"]["endpoints"] == [
        endpoints[0] | secure,
        endpoints[1] | secure | {"targetPort": 8443},
    ]
    assert one(result, "ClusterRole", "app.ns-metrics-reader")["rules"] == [
        {"nonResourceURLs": ["/metrics", "/other"], "verbs": ["get"]}
    ]


def test_a_pod_monitor_gets_an_account_of_its_own():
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


def test_a_port_that_an_ingress_uses_is_refused():
    backend = {"defaultBackend": {"service": {"name": "app", "port": {"number": 80}}}}
    assert "Ingress ns/web" in refusal(
        workload(), service(), thing("networking.k8s.io/v1", "Ingress", "web", spec=backend)
    )


def test_scrapers_that_do_not_name_the_port_in_the_usual_way():
    notes = {"prometheus.io/scrape": "true", "prometheus.io/port": "8080"}
    relabel = {"targetLabel": "__address__", "replacement": "$1:8080"}
    watcher = monitor({"relabelings": [relabel]}, kind="PodMonitor")
    result = inject(workload(), service(target=9443, port_name="hook", annotations=notes), watcher)
    assert one(result, "Service", "app")["metadata"]["annotations"]["prometheus.io/port"] == "8443"
    [endpoint] = one(result, "PodMonitor")["spec"]["podMetricsEndpoints"]
    assert (endpoint["scheme"], endpoint["relabelings"][0]["replacement"]) == ("https", "$1:8443")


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


@pytest.mark.parametrize("tls", ["self-signed", "openshift"])
def test_a_service_monitor_names_no_file_unless_prometheus_is_the_scraper(tls):
    objects = workload(), service(), monitor({"port": "metrics", "bearerTokenFile": "/token"})
    assert "File" not in json.dumps(one(inject(*objects, tls=tls), "ServiceMonitor"))
    own = inject(*objects, tls=tls, scraper="prometheus")
    assert one(own, "ServiceMonitor")["spec"]["endpoints"][0]["bearerTokenFile"].endswith("serviceaccount/token")
    assert all_of(own, "Secret") == []


def test_one_endpoint_s_account_is_granted_what_each_workload_behind_it_asks():
    apps = [workload(name, labels={"app": name, "team": "a"}) for name in ("app", "other")]
    entries = [{"workload": "app"}, {"workload": "other", "resourceAttributes": {"resource": "pods"}}]
    result = render.inject([*apps, service(selector={"team": "a"}), monitor({"port": "metrics"})], entries)
    granted = [
        each["roleRef"]["name"]
        for each in all_of(result, "ClusterRoleBinding")
        if each["subjects"][0]["name"] == "app-scraper"
    ]
    assert granted == ["app.ns-metrics-reader", "other.ns-metrics-reader"]


def relabeled(action, label, regex):
    rule = {"action": action, "sourceLabels": [f"__meta_kubernetes_pod_container_{label}"], "regex": regex}
    return workload(), service(), monitor({"port": "metrics", "relabelings": [rule]})


@pytest.mark.parametrize(
    ("rule", "after"),
    [
        (("keep", "name", "ma.n"), "ma.n|kube-rbac-proxy"),
        (("keep", "port_number", "8080"), "8080|8443"),
        (("keep", "port_name", "metrics"), "metrics"),
        (("drop", "name", "envoy"), "envoy"),
    ],
)
def test_a_relabeling_keeps_the_target_that_it_kept(rule, after):
    assert one(inject(*relabeled(*rule)), "ServiceMonitor")["spec"]["endpoints"][0]["relabelings"][0]["regex"] == after


def test_a_relabeling_that_would_drop_the_proxy_is_refused():
    assert "`drop` rule" in refusal(*relabeled("drop", "name", "kube-.*"))


def test_a_target_port_that_the_service_lacks_follows():
    app = workload(ports=[{"name": "metrics", "containerPort": 8080}, {"name": "web", "containerPort": 80}])
    result = inject(app, service(target=80, port_name="web"), monitor({"targetPort": 8080}))
    assert (
        one(result, "ServiceMonitor")["spec"]["endpoints"][0].items() >= {"targetPort": 8443, "scheme": "https"}.items()
    )


def test_a_scraper_is_granted_what_an_existing_proxy_s_config_file_asks():
    app = with_proxy(
        "--config-file=/etc/proxy/config.yaml", pod={"volumes": [{"name": "c", "configMap": {"name": "settings"}}]}
    )
    containers([app])[1]["volumeMounts"] = [{"name": "c", "mountPath": "/etc/proxy"}]
    config = config_map(
        **{"config.yaml": "authorization: {resourceAttributes: {resource: services, subresource: proxy}}"}
    )
    watcher = monitor({"port": "metrics"}, kind="PodMonitor")
    rules = one(inject(app, config, watcher), "ClusterRole", "app.ns-metrics-reader")["rules"]
    assert rules == [{"apiGroups": [""], "resources": ["services/proxy"], "verbs": ["get"]}]
    assert "the files do not show that" in refusal(app, watcher)
