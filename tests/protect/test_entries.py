import pytest

import render
from tests.objects import all_of, build, containers, one, pod_template, policy, service, workload
from tests.protect.helpers import PEER, inject, refusal


def test_an_entry_must_mean_one_workload():
    assert "did you mean 'app'" in refusal(workload(), protect="apq")
    assert "Deployment/app or Job/app" in refusal(workload(), workload(kind="Job"))
    assert len(containers(inject(workload(), workload(kind="Job", labels={"a": "b"}), protect="deploy/app"))) == 2


def test_findings_that_the_input_had_do_not_fail_it():
    broken = service("broken", "nowhere", port_name="web")
    assert [each.check for each in render.check([workload(), broken], waive="metrics-open")] == ["target-port-unknown"]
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


def test_a_scraped_port_is_a_metrics_port():
    ports = [{"name": "http", "containerPort": 80}, {"name": "metrics", "containerPort": 8080}]
    scraped = service(target="http", port_name="http", annotations={"prometheus.io/scrape": "true"})
    assert "several metrics ports (80, 8080)" in refusal(workload(ports=ports), scraped)


def test_a_misspelt_target_port_is_not_papered_over():
    wrong = service(target="metrcs")
    wrong["spec"]["ports"][0]["port"] = 8080
    assert one(render.inject([workload(), wrong], "app"), "Service", "app") == wrong


def test_an_entry_with_no_port_replaces_the_provider_s_whichever_port_it_finds(tmp_path):
    own = one(render.build(provider="cloudstack"), "Deployment")
    pod_template(own)["spec"]["containers"] = [{"name": "manager", "image": "a:1", "args": ["--metrics-addr=:9090"]}]
    options = {"provider": "cloudstack", "waive": ["target-port-unknown"]}
    _, proxy = containers(build(tmp_path, own, protect=["capc-controller-manager"], **options))
    assert proxy["args"][1] == "--upstream=http://127.0.0.1:9090/"


@pytest.mark.parametrize(
    ("settings", "port"),
    [
        ({"container": "main"}, 8080),
        ({"container": "second"}, 9090),
        ({"port": "metrics"}, 8080),
        ({"port": "of-the-service"}, 9090),
    ],
)
def test_a_port_is_chosen_by_its_container_or_by_a_name(settings, port):
    app = workload()
    containers([app]).append({"name": "second", "image": "a:1", "args": ["--metrics-addr=:9090"]})
    result = render.inject([app, service(target=9090, port_name="of-the-service")], {"workload": "app", **settings})
    assert containers(result)[2]["args"][1] == f"--upstream=http://127.0.0.1:{port}/"


@pytest.mark.parametrize(
    ("args", "message"), [(["--metrics-addr=0"], "metrics are turned off"), (["--listen=:80"], "--protect app:80)")]
)
def test_a_workload_with_no_metrics_port_is_refused(args, message):
    assert message in refusal(workload(args=args, ports=None))
