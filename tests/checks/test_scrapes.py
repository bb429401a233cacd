"""Monitors and webhooks that apply cleanly, and never work."""

import pytest

import render
from tests.objects import thing

NAME = "shop.shop.svc"
TRUSTING = {"serverName": NAME, "ca": {"secret": {"name": "tls", "key": "ca.crt"}}}
LOGIN = {"credentials": {"name": "token", "key": "token"}}


def shop(endpoint, secure=True):
    app = {
        "name": "app",
        "image": "example.com/shop:1",
        "args": ["--metrics-bind-address=:8443", f"--metrics-secure={str(secure).lower()}", "--metrics-cert-path=/tls"],
        "ports": [{"name": "metrics", "containerPort": 8443}],
        "volumeMounts": [{"name": "tls", "mountPath": "/tls"}],
    }
    labels = {"app": "shop"}
    base = {"port": "metrics", "scheme": "https", "authorization": LOGIN, "tlsConfig": TRUSTING}
    return [
        of("v1", "Pod", containers=[app], volumes=[{"name": "tls", "secret": {"secretName": "tls"}}]),
        of("v1", "Service", selector=labels, ports=[{"name": "metrics", "port": 443, "targetPort": 8443}]),
        of("cert-manager.io/v1", "Issuer", selfSigned={}),
        of("cert-manager.io/v1", "Certificate", secretName="tls", dnsNames=[NAME], issuerRef={"name": "shop"}),
        of("monitoring.coreos.com/v1", "ServiceMonitor", selector={"matchLabels": labels}, endpoints=[base | endpoint]),
    ]


def of(version, kind, **spec):
    return {**thing(version, kind, "shop", "shop", labels={"app": "shop"}), "spec": spec}


def found(objects, check="monitor-miswired"):
    return [f"{each.severity}: {each.message}" for each in render.check(objects) if each.check == check]


def test_a_scrape_that_works_has_no_finding():
    assert found(shop({"interval": "1m", "scrapeTimeout": "60s"})) == []


@pytest.mark.parametrize(
    ("endpoint", "words"),
    [
        ({"scheme": "http"}, "over plain HTTP"),
        ({"tlsConfig": TRUSTING | {"serverName": "shop.other.svc"}}, "is not in the certificate"),
        ({"tlsConfig": {"ca": TRUSTING["ca"]}}, "has no serverName"),
        ({"tlsConfig": {"serverName": NAME}}, "names no CA"),
        ({"tlsConfig": {"serverName": NAME, "caFile": "/etc/service-ca.crt"}}, "does not sign"),
        ({"interval": "1m", "scrapeTimeout": "1m1s"}, "is above its interval"),
        ({"relabelings": [{"action": "replace"}]}, "has no `targetLabel`"),
        ({"metricRelabelings": [{"action": "drop", "regex": "(?!a)"}]}, "not one that Go can read"),
        ({"basicAuth": {"username": LOGIN["credentials"]}}, "both `authorization` and `basicAuth`"),
    ],
)
def test_an_endpoint_that_cannot_scrape(endpoint, words):
    [finding] = found(shop(endpoint))
    assert (finding.startswith("error"), words in finding) == (True, True), finding


def test_a_scrape_class_may_bring_the_ca_but_not_the_name():
    objects = shop({"tlsConfig": {"serverName": NAME}})
    objects[-1]["spec"]["scrapeClass"] = "tls"
    assert found(objects) == []
    objects[-1]["spec"]["endpoints"][0]["tlsConfig"]["serverName"] = "other"
    assert len(found(objects)) == 1


def test_https_to_a_plain_port():
    [finding] = found(shop({}, secure=False))
    assert "serves plain HTTP" in finding


@pytest.mark.parametrize(("selector", "count"), [({}, 0), ({"matchLabels": {"release": "main"}}, 1), (None, 1)])
def test_a_prometheus_that_does_not_select_the_monitor(selector, count):
    server = of("monitoring.coreos.com/v1", "Prometheus", serviceMonitorSelector=selector)
    assert ["does not select it" in each for each in found([*shop({}), server])] == [True] * count


@pytest.mark.parametrize(("port", "count"), [(8443, 0), (443, 1)])
def test_a_policy_must_name_the_pod_s_port_and_not_the_service_s(port, count):
    policy = of("networking.k8s.io/v1", "NetworkPolicy", podSelector={}, ingress=[{"ports": [{"port": port}]}])
    *served, monitor = shop({})
    hook = thing("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "shop", None)
    hook["webhooks"] = [{"name": "a.example.com", "clientConfig": {"service": {"name": "shop", "namespace": "shop"}}}]
    for caller in (monitor, hook):
        findings = found([*served, policy, caller], "policy-blocks-port")
        assert [each.startswith("error") and caller["kind"] in each for each in findings] == [True] * count
