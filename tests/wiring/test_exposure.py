"""Every command gives a port the same verdict."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import render
from tests.objects import all_of, build, containers, git, monitor, pod_template, service, thing, workload, write
from tests.protect.helpers import with_proxy

APPS = st.fixed_dictionaries(
    {
        "args": st.sampled_from(
            [["--metrics-addr=:8080"], ["--metrics-addr=127.0.0.1:8080"], ["--metrics-port=8080"], None]
        ),
        "namespace": st.sampled_from(["ns", None]),
        "kind": st.sampled_from(["Deployment", "DaemonSet"]),
        "pod": st.sampled_from([{}, {"hostNetwork": True}]),
        "livenessProbe": st.sampled_from(
            [None, {"tcpSocket": {"port": 8080}}, *({"httpGet": {"path": p, "port": 8080}} for p in ("/healthz", "/"))]
        ),
    }
)


@settings(max_examples=150)
@given(st.lists(APPS, min_size=1, max_size=3), st.booleans())
def test_what_audit_promises_is_what_inject_does(apps, share_a_service):
    objects = [
        workload(f"app{index}", labels={"app": f"app{index}", "a": "a"}, **app) for index, app in enumerate(apps)
    ]
    objects += [service(selector={"a": "a"}), monitor({"port": "metrics"})] * share_a_service
    promises = {each.name: each.how for each in render.audit(objects) if each.state == "open"}
    needs = [how for how in promises.values() if how.startswith("needs")]
    if needs:
        with pytest.raises(render.RenderError):
            render.inject(objects, "*")
    if any("your help" in how for how in needs):
        return
    options = {
        "namespace": "ns" if any("--namespace" in how for how in needs) else None,
        "network_policy": any("--network-policy" in how for how in needs),
    }
    if options["namespace"]:  # It may bring a workload under a Service, so the promises are made again.
        promises = {each.name: each.how for each in render.audit(objects, namespace="ns") if each.state == "open"}
        if any("your help" in how for how in promises.values()):
            return
        options["network_policy"] = any("--network-policy" in how for how in promises.values())
    result = render.inject(objects, "*", **options)
    assert [each for each in render.audit(result, namespace=options["namespace"]) if each.state == "open"] == []
    for name, how in promises.items():
        [found] = all_of(result, "Deployment", name) + all_of(result, "DaemonSet", name)
        app, proxy = pod_template(found)["spec"]["containers"]
        if how.startswith("set "):
            assert how.removeprefix("set ").partition(";")[0] in app["args"]
            assert f"proxy on :{proxy['ports'][0]['containerPort']}" in how


def test_a_monitor_s_path_that_the_proxy_exempts_leaves_the_port_open():
    app = with_proxy("--ignore-paths=/stats", args=["--metrics-addr=127.0.0.1:8080"])
    objects = [app, service(target=8443), monitor({"port": "metrics", "scheme": "https", "path": "/stats"})]
    assert [each.state for each in render.audit(objects)] == ["open"]
    assert ("proxy-bypass", "error", 8080) in [(each.check, each.severity, each.port) for each in render.check(objects)]


def test_keep_bind_excuses_only_its_own_port(tmp_path):
    app = with_proxy(upstream=9090, args=["--metrics-addr=:8080", "--telemetry-addr=:9090"], ports=None)
    containers([app])[1]["name"] = "other-proxy"
    with pytest.raises(render.FindingsError) as raised:
        build(tmp_path, app, protect=[{"workload": "app", "port": 8080, "keepBind": True}])
    bypasses = {each.port: each.severity for each in raised.value.findings if each.check == "proxy-bypass"}
    assert bypasses == {8080: "warning", 9090: "error"}


def test_a_new_mirror_closes_no_port(cli, tmp_path):
    app = workload(image="registry.k8s.io/external-dns/external-dns:v0.15.1", args=None, ports=None)
    write(tmp_path, {"in.yaml": app, "render.yaml": "sources: [in.yaml]\n"})
    git("init"), git("add", "."), git("commit", "-m", "a")
    mirrors = "mirrors: {registry.k8s.io/external-dns/external-dns: example.com/dns}"
    write(tmp_path, {"render.yaml": f"sources: [in.yaml]\n{mirrors}"})
    [review] = render.review("HEAD")
    assert (len(review.differences), review.metrics, review.ports) == (1, [], [])


def test_a_service_with_no_namespace_goes_where_the_option_says():
    claims = {"service.beta.openshift.io/serving-cert-secret-name": "tls"}
    services = [thing("v1", "Service", name, where, annotations=claims) for name, where in (("a", "ns"), ("b", None))]
    assert "cert-secret-shared" in [each.check for each in render.check(services, namespace="ns")]
