import pytest

import render
from tests.objects import containers, monitor, service, stream, workload, write
from tests.protect.helpers import inject, refusal, with_proxy


def states(manifests, **options):
    return {(each.name, each.port): each.state for each in render.audit(manifests, **options)}


def proxy_args(result, name):
    return " ".join(word for each in containers(result, name)[1:] for word in each["args"])


UNMOVABLE = {"args": ["--metrics-port=8080"]}


def test_it_closes_what_is_open_updates_proxies_and_leaves_the_rest():
    objects = [
        workload("two", args=["--metrics-addr=:8080", "--telemetry-addr=:8081"], ports=None),
        with_proxy(name="old", args=["--metrics-addr=127.0.0.1:8080"], ports=None),
        workload("local", args=["--metrics-addr=127.0.0.1:8080"]),
        workload("guarded", args=["--metrics-bind-address=:8443"], ports=None),
        workload("silent", args=None, ports=None),
    ]
    result = inject(*objects, protect="*")
    assert states(result) == {
        ("two", 8080): "proxied",
        ("two", 8081): "proxied",
        ("old", 8080): "proxied",
        ("local", 8080): "loopback",
        ("guarded", 8443): "own-auth",
    }
    assert not containers(result, "old")[1]["image"].endswith("v0.15.0")
    assert result.objects[2:5] == objects[2:]


def test_its_settings_apply_to_all_and_a_named_entry_overrides_them():
    entries = [
        {"workload": "*", "tls": "secret:all", "minTlsVersion": "VersionTLS13"},
        {"workload": "b", "tls": "self-signed"},
    ]
    result = render.inject([workload("a"), workload("b")], entries)
    assert [
        ("tls-cert-file" in proxy_args(result, name), "VersionTLS13" in proxy_args(result, name)) for name in "ab"
    ] == [(True, True), (False, True)]


@pytest.mark.parametrize("waiver", ["metrics-open:b", "metrics-open:Deployment/ns/b:8080"])
def test_a_waiver_exempts_a_workload(waiver):
    result = render.inject([workload("a"), workload("b", **UNMOVABLE)], "*", waive=waiver, deny="metrics-open")
    assert states(result) == {("a", 8080): "proxied", ("b", 8080): "open"}
    assert states(result, waive=waiver) == {("a", 8080): "proxied", ("b", 8080): "waived"}


def test_a_port_that_may_have_other_clients_is_closed_only_by_name():
    api = workload(args=["--listen=:8080"], ports=[{"name": "http", "containerPort": 8080}])
    scraped = api, service(port_name="http"), monitor({"port": "http"})
    called = workload(), service(), workload("client", args=["--from=http://app.ns.svc:80"], ports=None)
    for objects, message in ((scraped, "may serve more than metrics"), (called, "ns/client has the address")):
        assert message in refusal(*objects, protect="*")
        assert states(inject(*objects)) == {("app", 8080): "proxied"}


def test_one_run_reports_every_refusal_with_settings_that_resolve_them(cli, tmp_path):
    team = {"team": "a"}
    objects = [
        workload("fine", namespace=None),
        workload("stuck", **UNMOVABLE),
        workload("on-host", **UNMOVABLE, pod={"hostNetwork": True}, labels={"app": "on-host", **team}),
        workload("beside-it", labels={"app": "beside-it", **team}),
        service(selector=team),
        workload("issuer", image="cert-manager-webhook:v1.16.0", args=None, ports=None),
    ]
    write(tmp_path, {"in.yaml": stream(*objects)})
    run = cli("inject", "in.yaml", "--protect=*", "--tls=cert-manager")
    assert (run.status, run.out) == (2, "")
    assert all(name in run.err.partition("\nprotect:")[0] for name in ("fine", "stuck", "on-host", "issuer"))

    write(tmp_path, {"fixed.yaml": run.err[run.err.index("\nprotect:") :]})
    run = cli("inject", "in.yaml", "--config=fixed.yaml")
    assert run.status == 0, run.err
    assert [name for (name, _), state in states(run.out).items() if state == "open"] == ["on-host", "beside-it"]
    assert cli("audit", "--config=fixed.yaml", stdin=run.out).status == 0


def test_a_denied_check_fails_an_injection_even_where_the_input_was_to_blame(cli):
    text = stream(workload("a"), workload("b"))
    assert cli("inject", "--protect=a", stdin=text).status == 0
    assert cli("inject", "--protect=a", "--deny=metrics-open", stdin=text)[:2] == (1, "")
    assert [cli("check", *options, stdin=text).status for options in ([], ["--deny=metrics-open"])] == [0, 1]


def test_the_corpus_is_left_with_a_clean_audit(real):
    for path in sorted(real.glob("corpus/*.yaml")):
        options = {"network_policy": True, "keep_going": True}
        result = render.inject(path, "*", **options)
        still_open = [port for port, state in states(result).items() if state == "open"]
        assert still_open == [(each.name, each.port) for each in result.refused]
        assert still_open == ([("longhorn-manager", 9500)] if path.stem == "longhorn" else [])  # It is its API's too.
        assert render.inject(result.to_yaml(), "*", **options).to_yaml() == result.to_yaml(), path.name


def test_a_monitor_with_no_port_scrapes_only_what_its_rules_keep():
    ports = [{"name": "grpc", "containerPort": 9000}, {"name": "admin", "containerPort": 9990}]
    rule = {"sourceLabels": ["__meta_kubernetes_pod_container_port_name"], "action": "keep", "regex": "admin"}
    objects = [workload(args=None, ports=ports), monitor({"relabelings": [rule]}, kind="PodMonitor")]
    assert [each.port for each in render.audit(objects)] == [9990]


def test_credentials_that_a_monitor_sends_to_every_port_prove_nothing_of_one():
    objects = [workload(args=None), monitor({"path": "/metrics"}, kind="PodMonitor")]
    result = render.inject(objects, [{"workload": "*", "keepBind": True}])
    assert [each.state for each in render.audit(result)] == ["open"]


def test_the_settings_that_are_offered_keep_the_user_s_waivers():
    shared = {"group": "x"}
    objects = [workload(name, labels={"app": name, **shared}) for name in "ab"] + [service(selector=shared)]
    with pytest.raises(render.RenderError) as raised:
        render.inject(objects, "*", waive=["metrics-open:b"])
    assert "- metrics-open:b\n" in str(raised.value)
