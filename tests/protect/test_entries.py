import render
from tests.objects import (
    all_of,
    containers,
    one,
    policy,
    service,
    workload,
)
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
