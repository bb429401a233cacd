"""No caller gets through a proxy on the rights that every account has."""

import pytest
import yaml

import render
from tests.objects import all_of, containers, monitor, one, pod_template, service, thing, workload
from tests.protect.helpers import inject, refusal, with_proxy

URL_RULE = {"nonResourceURLs": ["/metrics"], "verbs": ["get"]}
RESOURCE_RULE = {
    "apiGroups": [""],
    "resources": ["nodes/metrics"],
    "resourceNames": ["kube-rbac-proxy:metrics"],
    "verbs": ["get"],
}
PROBED = {"livenessProbe": {"httpGet": {"path": "/healthz", "port": 8080}}}


def flags(result, name=None):
    return dict(each.split("=", 1) for each in containers(result, name)[1]["args"])


def reader_rules(result):
    return one(result, "ClusterRole", "app.ns-metrics-reader")["rules"]


def scraped(path="/metrics", **app):
    return workload(**app), service(), monitor({"port": "metrics", "path": path})


def as_version_2_wrote_it(result):
    """With neither --allow-paths nor a config file of ours, and a role for the URL."""
    objects = [each for each in result.objects if each["kind"] != "ConfigMap"]
    proxy = containers(objects)[1]
    proxy["args"] = [each for each in proxy["args"] if not each.startswith(("--allow-paths", "--config-file"))]
    proxy.pop("volumeMounts", None), pod_template(one(objects, "Deployment"))["spec"].pop("volumes", None)
    one(objects, "ClusterRole", "app.ns-metrics-reader")["rules"] = [URL_RULE]
    return objects


def test_the_proxy_serves_only_the_paths_that_scrapers_and_the_user_name():
    result = inject(*scraped("/stats"), allowPaths=["/debug/*"])
    assert flags(result)["--allow-paths"] == "/debug/*,/metrics,/stats"
    assert "--config-file" not in flags(result)


@pytest.mark.parametrize(
    ("objects", "settings"),
    [
        (scraped(**PROBED), {"openPaths": ["/healthz"]}),
        (scraped("/api/v1/metrics"), {}),
        (scraped("/"), {}),
        (scraped(), {"allowPaths": ["/*"]}),
    ],
    ids=["a probe", "a path of everyone's", "the root", "a wildcard"],
)
def test_where_paths_cannot_be_listed_the_proxy_asks_about_a_resource(objects, settings):
    result = inject(*objects, **settings)
    config = yaml.safe_load(one(result, "ConfigMap")["data"]["config-file.yaml"])
    assert config["authorization"]["resourceAttributes"] == {
        "resource": "nodes",
        "subresource": "metrics",
        "name": "kube-rbac-proxy:metrics",
    }
    assert ("--allow-paths" in flags(result), reader_rules(result)) == (False, [RESOURCE_RULE])


def test_a_role_in_the_input_that_reads_the_url_goes_on_reading():
    theirs = {**thing("rbac.authorization.k8s.io/v1", "ClusterRole", "agent", None), "rules": [URL_RULE]}
    result = inject(*scraped(**PROBED), theirs, openPaths=["/healthz"], scraper="prometheus")
    assert one(result, "ClusterRole", "agent")["rules"] == [URL_RULE, RESOURCE_RULE]
    assert any("nodes/metrics" in note for note in result.notes)


@pytest.mark.parametrize("app", [{}, PROBED])
def test_a_rerun_mends_earlier_output_and_keeps_the_role_s_name(app):
    fresh = inject(*scraped(**app), openPaths=["/healthz"])
    mended = inject(*as_version_2_wrote_it(inject(*scraped(**app), openPaths=["/healthz"])), protect="*")
    assert render.diff(fresh, mended) == []


def test_proxies_of_one_account_share_a_role_whichever_way_they_ask():
    other = workload("other", pod={"serviceAccountName": "app"})
    result = inject(workload(**PROBED), other, protect=["app", "other"], openPaths=["/healthz"])
    assert reader_rules(result) == [RESOURCE_RULE, URL_RULE]


def test_another_s_proxy_is_reported_and_changed_only_where_it_is_seen_to_leak():
    assert "--allow-paths" not in flags(inject(with_proxy(args=["--metrics-addr=127.0.0.1:8080"]), protect="*"))

    leaking = with_proxy(upstream=9091, ports=None)
    containers([leaking])[0].update(image="prom/pushgateway:v1.9.0", args=["--web.listen-address=127.0.0.1:9091"])
    assert [each.state for each in render.audit(leaking)] == ["open"]
    assert any(each.severity == "error" and "/api/v1/metrics" in each.message for each in render.check(leaking))
    assert "clients may depend on that" in refusal(leaking, protect="*")
    assert [each.state for each in render.audit(inject(leaking))] == ["proxied"]


def test_a_monitor_whose_path_the_proxy_does_not_serve_is_miswired():
    objects = inject(*scraped()).objects
    one(objects, "ServiceMonitor")["spec"]["endpoints"][0]["path"] = "/other"
    assert [each.check for each in render.check(objects)] == ["monitor-miswired"]


def test_a_scraper_is_bound_only_in_the_namespace_that_the_proxy_asks_about():
    attributes = {"resource": "services", "subresource": "proxy", "namespace": "ns"}
    objects = inject(*scraped(), resourceAttributes=attributes).objects
    binding = one(objects, "RoleBinding", "app.ns-scraper")
    assert (binding["metadata"]["namespace"], all_of(objects, "ClusterRoleBinding", "app.ns-scraper")) == ("ns", [])

    binding["kind"] = "ClusterRoleBinding"
    del binding["metadata"]["namespace"]
    assert one(inject(*objects), "RoleBinding", "app.ns-scraper")["metadata"]["namespace"] == "ns"


def test_the_scraper_follows_a_change_of_what_the_proxy_asks_about():
    entry = {"workload": "app", "resourceAttributes": {"resource": "services", "namespace": "ns"}}
    result = render.inject(render.inject(scraped(), "app"), entry)
    [binding] = all_of(result, "RoleBinding")
    assert (binding["subjects"][0]["name"], result.findings) == ("app-scraper", [])
    assert one(result, "ClusterRole", binding["roleRef"]["name"])["rules"][0]["resources"] == ["services"]
    assert render.inject(result, entry).changes == []

    [finding] = render.check([each for each in result.objects if each is not binding])
    assert (finding.check, "token of ServiceAccount ns/app-scraper" in finding.message) == ("monitor-miswired", True)
