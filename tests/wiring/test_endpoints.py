import pytest

import render
from tests.objects import monitor, pod_template, service, thing, workload
from tests.protect.helpers import binding, refusal, with_proxy


def states(*objects, **options):
    return {each.port: each.state for each in render.audit(objects, **options)}


@pytest.mark.parametrize(
    ("args", "state"),
    [
        (["--host=127.0.0.1"], "proxied"),
        (["--host=0.0.0.0"], "open"),
        (["--metrics-host=127.0.0.1", "--health-host=0.0.0.0"], "proxied"),
        (["--health-host=127.0.0.1", "--metrics-host=0.0.0.0"], "open"),
        (["--health-host=127.0.0.1", "--host=0.0.0.0"], "open"),
        (["--serve-on=127.0.0.1:8080"], "proxied"),
        (["--serve-on=127.0.0.1:9090"], "open"),
        (["--serve-on=0.0.0.0:8080"], "open"),
        (["--metrics-addr=:8080", "--self=127.0.0.1:8080"], "open"),
    ],
)
def test_a_proxy_guards_a_port_only_if_that_is_on_loopback(args, state):
    assert states(with_proxy(args=args, ports=None)) == {8080: state}


def test_one_open_address_among_several_leaves_the_port_open():
    args = ["--web.listen-address=127.0.0.1:8080", "--web.listen-address=[::]:8080"]
    assert states(workload(args=args)) == {8080: "open"}


def test_on_the_host_network_a_proxy_is_trusted_only_for_a_service_that_is_not_in_the_pod():
    found = with_proxy(pod={"hostNetwork": True})
    assert states(found) == {8080: "open"}
    del pod_template(found)["spec"]["containers"][0]
    assert states(found) == {8080: "proxied"}


def test_a_proxy_that_forwards_out_of_the_pod_guards_its_own_port():
    found = with_proxy(args=None, ports=None)
    pod_template(found)["spec"]["containers"][1]["args"][1] = "--upstream=http://elsewhere.example:8080/"
    assert states(found) == {8443: "proxied"}


ROW = {"images": ["app"], "metrics": [{"port": 8080, "bind": ["--at={host}:{port}"], "offWhen": ["--quiet"]}]}


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (["--at=127.0.0.1:8080"], {8080: "loopback"}),
        (["--metrics-addr=127.0.0.1:8080"], {8080: "loopback"}),
        (["--at=:8080", "--metrics-addr=127.0.0.1:8080"], {8080: "open"}),
        (["--quiet"], {}),
    ],
)
def test_a_known_app_s_options_decide_the_state_of_its_declared_port(args, expected):
    assert states(workload(args=args), apps=[ROW]) == expected


def test_switching_off_one_port_of_a_known_app_does_not_hide_another():
    app = workload(args=["--quiet"], ports=[{"name": "metrics", "containerPort": 9090}])
    assert states(app, apps=[ROW]) == {9090: "open"}


@pytest.mark.parametrize(
    ("fields", "state"),
    [({}, "open"), ({"aggregationRule": {"clusterRoleSelectors": []}}, "own-auth"), (None, "own-auth")],
)
def test_an_app_s_own_auth_is_doubted_only_if_all_its_rights_are_shown(fields, state):
    roles = [] if fields is None else [thing("rbac.authorization.k8s.io/v1", "ClusterRole", "own", None) | fields]
    app = workload(args=["--metrics-addr=:8080", "--metrics-secure"])
    assert states(app, binding("own", "ns"), *roles) == {8080: state}


def test_what_shows_that_a_scraped_port_serves_only_metrics():
    def scraped(image="a:1", **port):
        app = workload(image=image, args=["--listen=:8080"], ports=[{"name": "http", "containerPort": 8080, **port}])
        return app, monitor({"port": "http"}, kind="PodMonitor")

    for objects in (scraped(), (*scraped("some-exporter:1"), service(port_name="http"))):
        assert states(*render.inject(objects, "*").objects) == {8080: "proxied"}
    assert "may serve more than metrics" in refusal(*scraped(hostPort=80), protect="*")


@pytest.mark.parametrize(
    ("endpoint", "state"),
    [
        ({"scheme": "https", "bearerTokenFile": "/token"}, "unknown"),
        ({"scheme": "https", "tlsConfig": {"certFile": "/tls.crt"}}, "unknown"),
        ({"scheme": "https"}, "open"),
        ({"bearerTokenFile": "/token"}, "open"),
    ],
)
def test_a_scraper_s_token_leaves_a_doubt_only_over_https(endpoint, state):
    assert states(workload(), service(), monitor({"port": "metrics", **endpoint})) == {8080: state}


def test_https_alone_is_not_auth():
    assert states(workload(args=["--https-listen-address=:8080"])) == {8080: "open"}


@pytest.mark.parametrize(("args", "state"), [([], "own-auth"), (["--auth=false"], "open")])
def test_a_known_app_authenticates_unless_that_is_switched_off(args, state):
    row = {"images": ["app"], "metrics": [{**ROW["metrics"][0], "auth": True, "authOption": "--auth"}]}
    assert states(workload(args=args), apps=[row]) == {8080: state}


def test_a_known_app_s_shared_port_is_closed_only_by_name():
    row = {"images": ["app"], "metrics": [{**ROW["metrics"][0], "shared": True}]}
    app = workload(args=["--at=:8080"])
    with pytest.raises(render.RenderError, match="also serves the app's clients"):
        render.inject(app, "*", apps=[row])
    assert states(*render.inject(app, "app", apps=[row]).objects, apps=[row]) == {8080: "proxied"}
