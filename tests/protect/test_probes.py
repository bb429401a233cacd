import pytest

import render
from tests.objects import containers, monitor, one, pod_template, service, workload
from tests.protect.helpers import inject, refusal, with_proxy


def test_probes_go_through_the_proxy_by_number():
    probes = {
        "livenessProbe": {"httpGet": {"path": "/healthz?full=1", "port": "metrics"}},
        "readinessProbe": {"tcpSocket": {"port": 8080}},
    }
    result = inject(workload(**probes, startupProbe={"httpGet": {"port": 8081}}), openPaths=["/healthz"])
    app, proxy = containers(result)
    assert app["livenessProbe"]["httpGet"] == {"path": "/healthz?full=1", "port": 8443, "scheme": "HTTPS"}
    assert app["readinessProbe"] == {"httpGet": {"path": "/healthz", "port": 8443, "scheme": "HTTPS"}}
    assert app["startupProbe"] == {"httpGet": {"port": 8081}}
    assert proxy["args"][2] == "--ignore-paths=/healthz"


def test_on_the_host_network_probes_go_to_loopback():
    probe = {"httpGet": {"path": "/metrics", "port": "metrics"}}
    app, proxy = containers(inject(workload(livenessProbe=probe, pod={"hostNetwork": True})))
    assert app["livenessProbe"]["httpGet"] == {"path": "/metrics", "port": 8080, "host": "127.0.0.1"}
    assert proxy["args"][2:] == ["--allow-paths=/metrics"]


@pytest.mark.parametrize(
    "path", ["/metrics", "metrics", "/metrics/", "//metrics?x=1", "/%6detrics", "/stats", "/metrics/a"]
)
def test_the_metrics_path_is_never_exempt(path):
    app = workload(livenessProbe={"httpGet": {"path": path, "port": 8080}})
    assert "opening the metrics" in refusal(app, service(), monitor({"port": "metrics", "path": "/stats"}))


def test_other_probes_with_no_safe_way():
    assert "gRPC" in refusal(workload(livenessProbe={"grpc": {"port": 8080}}))
    assert "/quit" in refusal(workload(lifecycle={"preStop": {"httpGet": {"path": "/quit", "port": 8080}}}))
    assert "--allow-paths" in refusal(with_proxy("--allow-paths=/metrics", livenessProbe={"httpGet": {"port": 8080}}))


def test_a_path_is_exempt_only_on_the_word_of_the_user_or_of_a_known_app():
    probed = workload(livenessProbe={"httpGet": {"path": "/healthz", "port": 8080}})
    assert "--open-path=/healthz" in refusal(probed)
    assert "--open-path=/healthz" in refusal(probed, openPaths=["/readyz"])
    row = {
        "images": ["app"],
        "metrics": [{"port": 8080, "bind": ["--metrics-addr={host}:{port}"], "openPaths": ["/healthz"]}],
    }
    assert containers(render.inject(probed, "app", apps=[row]))[1]["args"][2] == "--ignore-paths=/healthz"


def test_a_tcp_probe_must_keep_testing_the_app():
    assert "would not test the app" in refusal(workload(readinessProbe={"tcpSocket": {"port": 8080}}))


def test_an_exempt_path_is_no_wildcard():
    result = inject(workload(livenessProbe={"httpGet": {"path": "/m*", "port": 8080}}), openPaths=["/m*"])
    assert containers(result)[1]["args"][2] == "--ignore-paths=/m\\*"


def test_a_landing_page_is_not_exempt_where_the_metrics_have_moved_there():
    args = ["--web.telemetry-path=/"]
    exporter = workload(
        image="prom/mysqld-exporter:v0.15.0", args=args, ports=None, livenessProbe={"httpGet": {"port": 9104}}
    )
    assert "opening the metrics" in refusal(exporter)


def test_the_proxy_starts_before_a_native_sidecar_that_is_probed_through_it():
    app = workload(restartPolicy="Always", startupProbe={"httpGet": {"path": "/up", "port": 8080}})
    spec = pod_template(app)["spec"]
    spec["initContainers"], spec["containers"] = spec["containers"], [{"name": "other", "image": "a:1"}]
    first, second = pod_template(one(inject(app, openPaths=["/up"]), "Deployment"))["spec"]["initContainers"]
    assert (first["name"], first["restartPolicy"], second["name"]) == ("kube-rbac-proxy", "Always", "main")


def test_a_command_that_calls_the_pod_s_address_keeps_the_port_from_moving():
    def probed(host):
        return workload(livenessProbe={"exec": {"command": ["sh", "-c", f"curl -f http://{host}:8080/healthz"]}})

    assert "runs a command that calls $POD_IP:8080" in refusal(probed("$POD_IP"))
    assert inject(probed("localhost")).changes


def test_a_probe_of_the_metrics_is_aimed_at_the_path_that_a_known_app_has_for_it():
    row = {
        "images": ["app"],
        "metrics": [{"port": 8080, "bind": ["--metrics-addr={host}:{port}"], "openPaths": ["/up"]}],
    }
    result = render.inject(workload(livenessProbe={"httpGet": {"path": "/metrics", "port": 8080}}), "*", apps=[row])
    app, proxy = containers(result)
    assert (app["livenessProbe"]["httpGet"]["path"], "--ignore-paths=/up" in proxy["args"]) == ("/up", True)


@pytest.mark.parametrize(
    ("host", "after"), [("127.0.0.1", {"port": 9090}), ("localhost", {"port": 9090}), ("192.0.2.1", {"port": 8080})]
)
def test_a_probe_follows_unless_it_is_aimed_at_another_host(host, after):
    app = workload(livenessProbe={"httpGet": {"host": host, "port": 8080}}, pod={"hostNetwork": True})
    result = inject(app, bindArg="--metrics-addr=127.0.0.1:9090")
    assert containers(result)[0]["livenessProbe"]["httpGet"] == {"host": host, **after}


def test_a_direct_probe_stops_using_https_when_the_app_does():
    probe = {"httpGet": {"port": 8080, "scheme": "HTTPS"}}
    app = workload(args=["--metrics-addr=:8080", "--metrics-secure"], livenessProbe=probe, pod={"hostNetwork": True})
    result = inject(app, bindArg="--metrics-addr=127.0.0.1:8080")
    assert containers(result)[0]["livenessProbe"]["httpGet"] == {"port": 8080, "scheme": "HTTP", "host": "127.0.0.1"}


def test_a_tcp_probe_asks_for_the_first_open_path_and_only_that_is_exempt():
    app, proxy = containers(inject(workload(readinessProbe={"tcpSocket": {"port": 8080}}), openPaths=["/up", "/ok"]))
    assert (app["readinessProbe"]["httpGet"]["path"], proxy["args"][2]) == ("/up", "--ignore-paths=/up")


@pytest.mark.parametrize("hook", ["postStart", "preStop"])
def test_a_hook_s_path_is_never_exempt(hook):
    app = workload(lifecycle={hook: {"httpGet": {"path": "/quit", "port": 8080}}})
    assert f"the {hook} of main calls /quit, which must not be open" in refusal(app, openPaths=["/quit"])


@pytest.mark.parametrize("path", ["/metrics", "/stats"])
def test_a_proxy_that_exempts_the_metrics_is_not_adopted(path):
    app = with_proxy(f"--ignore-paths={path}", annotations={"prometheus.io/path": "/stats"})
    assert "take that path out of its --ignore-paths" in refusal(app)
