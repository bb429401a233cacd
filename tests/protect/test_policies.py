import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import render
from tests.objects import all_of, containers, one, pod_template, policy, service, thing, workload
from tests.protect.evaluator import passes, reaches
from tests.protect.helpers import PEER, inject, refusal, with_proxy


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([{"port": 8080}, {"port": 9443}], [{"port": 8443}, {"port": 9443}]),
        ([{"port": "metrics"}], [{"port": "metrics"}]),
        ([{"port": 8080, "protocol": "UDP"}, {"port": 8080}], [{"port": 8080, "protocol": "UDP"}, {"port": 8443}]),
        ([{"port": 8080, "endPort": 8100}], [{"port": 8080, "endPort": 8100}, {"port": 8443, "protocol": "TCP"}]),
        ([{"port": 8000, "endPort": 8100}], [{"port": 8000, "endPort": 8100}, {"port": 8443, "protocol": "TCP"}]),
    ],
)
def test_a_policy_follows_with_the_same_peers(before, after):
    other = {"from": [{"ipBlock": {"cidr": "0.0.0.0/0"}}], "ports": [{"port": 80}]}
    result = inject(workload(), policy({"app": "app"}, ingress=[{"from": PEER, "ports": before}, other]))
    assert one(result, "NetworkPolicy")["spec"]["ingress"] == [{"from": PEER, "ports": after}, other]


def test_a_policy_that_covers_other_pods_is_left_alone():
    wide = policy({}, ingress=[{"from": PEER, "ports": [{"port": 8080}]}])
    untouched, added = all_of(inject(workload(), workload("other"), wide), "NetworkPolicy")
    assert untouched == wide
    assert added["spec"]["podSelector"] == {"matchLabels": {"app": "app"}}
    assert added["spec"]["ingress"] == [{"from": PEER, "ports": [{"port": 8443, "protocol": "TCP"}]}]


def test_a_closed_policy_is_reported_not_widened():
    assert "[policy-blocks-port]" in refusal(workload(), policy({"app": "app"}, ingress=[{"ports": [{"port": 9443}]}]))


def test_a_scrapers_egress_rule_follows():
    to = [{"podSelector": {"matchLabels": {"app": "app"}}}]
    result = inject(workload(), policy({"app": "prometheus"}, egress=[{"to": to, "ports": [{"port": 8080}]}]))
    assert one(result, "NetworkPolicy")["spec"]["egress"][1] == {"to": to, "ports": [{"port": 8443, "protocol": "TCP"}]}


@pytest.mark.parametrize("open_port", [8443, "https"])
def test_the_proxy_avoids_a_port_that_is_open_to_other_peers(open_port):
    rules = [{"from": PEER, "ports": [{"port": 8080}]}, {"ports": [{"port": open_port}]}]
    result = inject(workload(ports=None), policy({"app": "app"}, ingress=rules))
    assert open_port not in containers(result)[1]["ports"][0].values()


@pytest.mark.parametrize(
    ("kind", "label"), [("StatefulSet", {"statefulset.kubernetes.io/pod-name": "app-0"}), ("Job", {"job-name": "app"})]
)
def test_selectors_on_labels_that_controllers_set(kind, label):
    result = inject(workload(kind=kind), service(selector=label), policy(label, ingress=[{"ports": [{"port": 8080}]}]))
    assert one(result, "Service")["spec"]["ports"][0]["targetPort"] == 8443
    assert one(result, "NetworkPolicy")["spec"]["ingress"] == [{"ports": [{"port": 8443}]}]


SELECTORS = st.sampled_from(
    [
        {},
        {"matchLabels": {"app": "a"}},
        {"matchLabels": {"app": "a", "team": "x"}},
        {"matchLabels": {"app": "b", "team": "x"}},
        {"matchLabels": {"team": "x"}},
        {"matchLabels": {"app": "scraper"}},
        {"matchExpressions": [{"key": "app", "operator": "NotIn", "values": ["b"]}]},
        {"matchExpressions": [{"key": "team", "operator": "Exists"}]},
    ]
)
NAMESPACES = st.sampled_from([{}, *({"matchLabels": {"kubernetes.io/metadata.name": name}} for name in ("ns", "far"))])
PEERS = st.one_of(
    st.fixed_dictionaries({"podSelector": SELECTORS}, optional={"namespaceSelector": NAMESPACES}),
    st.fixed_dictionaries({"namespaceSelector": NAMESPACES}),
    st.just({"ipBlock": {"cidr": "192.0.2.0/24"}}),
)
PORTS = st.sampled_from(
    [
        *({"port": port} for port in (80, 8080, 8443, "metrics", "web", "https")),
        *({"port": first, "endPort": last} for first, last in ((8080, 8081), (8079, 8080), (8000, 9000), (8443, 8445))),
        {"protocol": "TCP"},
        {"port": 8080, "protocol": "UDP"},
    ]
)


def rules(peers):
    rule = st.fixed_dictionaries(
        {}, optional={peers: st.lists(PEERS, max_size=2), "ports": st.lists(PORTS, max_size=2)}
    )
    return st.lists(rule, max_size=2)


SPECS = st.fixed_dictionaries(
    {"podSelector": SELECTORS},
    optional={
        "ingress": rules("from"),
        "egress": rules("to"),
        "policyTypes": st.sampled_from([["Egress"], ["Ingress", "Egress"]]),
    },
)
CLIENTS = [
    None,
    *({"namespace": namespace, "labels": {"app": app}} for namespace in ("ns", "far") for app in ("scraper", "b")),
]
PROBED = [(port, "TCP") for port in (1, 80, 8079, 8080, 8081, 8443, 8444, 8446, 65535)] + [(8080, "UDP"), (9, "SCTP")]


def as_pod(found):
    template = pod_template(found)
    ports = [port for each in template["spec"]["containers"] for port in each.get("ports", []) if "name" in port]
    named = {(port["name"], port.get("protocol", "TCP")): port["containerPort"] for port in ports}
    return {"namespace": "ns", "labels": template["metadata"]["labels"], "ports": named}


@settings(max_examples=400)
@given(
    st.lists(st.tuples(st.sampled_from(["ns", "ns", "far"]), SPECS), max_size=3),
    st.sampled_from(["a", "ab"]),
    st.booleans(),
)
def test_only_the_protected_port_changes_whom_it_admits(specs, protected, can_move):
    ports = [{"name": "metrics", "containerPort": 8080}, {"name": "web", "containerPort": 80}]
    args = ["--metrics-addr=:8080" if can_move else "--metrics-port=8080"]
    apps = [workload(name, labels={"app": name, "team": "x"}, ports=ports, args=args) for name in "ab"]
    before = [
        thing("networking.k8s.io/v1", "NetworkPolicy", f"p{number}", namespace, spec)
        for number, (namespace, spec) in enumerate(specs)
    ]
    options = {"network_policy": True, "waive": "policy-blocks-port"}
    result = render.inject([*apps, *before], list(protected), **options)
    after = all_of(result, "NetworkPolicy")
    assert render.inject(result.to_yaml(), list(protected), **options).changes == []

    old = {name: as_pod(one(apps, "Deployment", name)) for name in "ab"}
    new = {name: as_pod(one(result, "Deployment", name)) for name in "ab"}
    old["later"] = new["later"] = {"namespace": "ns", "labels": {"team": "x"}, "ports": {}}  # Not in the input.
    clients = [(each, each) for each in CLIENTS] + [(old["b"], new["b"])]
    for name, (was, now) in itertools.product(old, clients):
        proxy = containers(result, name)[1]["ports"][0]["containerPort"] if name in protected else None
        scraped = reaches(before, was, old[name], 8080)
        if proxy and scraped:
            assert reaches(after, now, new[name], proxy)
        for port, protocol in PROBED:
            reached = reaches(after, now, new[name], port, protocol)
            if proxy and (port, protocol) == (8080, "TCP"):
                assert not reached or (can_move and scraped)
            elif (port, protocol) == (proxy, "TCP"):
                assert (
                    not reached
                    or scraped
                    or reaches(before, was, old[name], port)
                    or not is_scraped_by_any(before, old[name])
                )
            elif name != "later" or not can_move:
                assert reached == reaches(before, was, old[name], port, protocol)


def is_scraped_by_any(policies, server):
    return any(passes(policies, "Ingress", server, client, server, 8080, "TCP") for client in CLIENTS)


UNMOVABLE = {"args": ["--metrics-port=8080"], "livenessProbe": {"httpGet": {"path": "/metrics", "port": "metrics"}}}


def test_a_port_that_is_closed_by_policy_keeps_its_probes_direct():
    assert "--network-policy" in refusal(workload(**UNMOVABLE))
    result = inject(workload(**UNMOVABLE), networkPolicy=True)
    assert containers(result)[0]["livenessProbe"] == {"httpGet": {"path": "/metrics", "port": 8080}}
    assert ([each.state for each in render.audit(result)], result.findings) == (["policy"], [])


@pytest.mark.parametrize(
    "on_host", [{"pod": {"hostNetwork": True}}, {"ports": [{"containerPort": 8080, "hostPort": 1}]}]
)
def test_no_policy_closes_a_host_port(on_host):
    assert "closes a port on the host" in refusal(workload(args=["--metrics-port=8080"], **on_host), networkPolicy=True)


def test_another_project_s_policy_is_neither_widened_nor_left_behind():
    def cilium(app, port):
        spec = {
            "endpointSelector": {"matchLabels": {"k8s:app": app}},
            "ingress": [{"toPorts": [{"ports": [{"port": port}]}]}],
        }
        return thing("cilium.io/v2", "CiliumNetworkPolicy", "theirs", spec=spec)

    assert "could widen" in refusal(workload(**UNMOVABLE), cilium("app", "80"), networkPolicy=True)
    assert "cannot be made to follow" in refusal(workload(), cilium("app", "8080"))
    assert inject(workload(**UNMOVABLE), cilium("other", "8080"), networkPolicy=True).changes


@pytest.mark.parametrize(
    ("rule", "warns"),
    [
        ({"to": PEER}, True),
        ({"ports": [{"port": 53}]}, True),
        ({"to": [{"ipBlock": {"cidr": "10.0.0.0/8"}}]}, False),
        ({}, False),
    ],
)
def test_egress_rules_must_leave_the_proxy_a_way_to_the_api_server(rule, warns):
    result = inject(workload(), policy({"app": "app"}, policyTypes=["Egress"], egress=[rule]))
    assert [each.check for each in result.findings] == (["policy-blocks-port"] if warns else [])


def pods(**labels):
    return {"podSelector": {"matchLabels": labels}}


def namespaces(**labels):
    return {"namespaceSelector": {"matchLabels": labels}}


APP = pods(app="app")
IN_NS = namespaces(**{"kubernetes.io/metadata.name": "ns"})
TO_THE_PROXY = [{"port": 8443, "protocol": "TCP"}]


@pytest.mark.parametrize(
    ("home", "to", "added"),
    [
        ("ns", [pods()], [APP]),
        ("ns", [pods(app="other")], []),
        ("ns", [{"ipBlock": {"cidr": "192.0.2.0/24"}}], []),
        ("far", [APP], []),
        ("far", [], [APP | IN_NS]),
        ("far", [IN_NS], [APP | IN_NS]),
        ("far", [APP | namespaces(team="a")], [APP | IN_NS]),
        ("far", [APP | namespaces(team="b")], []),
        ("far", [pods(app="other") | IN_NS], []),
    ],
)
def test_egress_follows_only_where_it_led_to_the_app(home, to, added):
    rule = {"to": to, "ports": [{"port": 8080}]}
    scraper = policy({"app": "prometheus"}, egress=[rule])
    scraper["metadata"]["namespace"] = home
    namespace = thing("v1", "Namespace", "ns", None, labels={"team": "a"})
    rules = one(inject(workload(), workload("other"), namespace, scraper), "NetworkPolicy")["spec"]["egress"]
    assert rules == [rule, *({"to": [peer], "ports": TO_THE_PROXY} for peer in added)]


def test_each_protected_workload_gets_its_own_egress_rule():
    scraper = policy({"app": "prometheus"}, egress=[{"to": [pods()], "ports": [{"port": 8080}]}])
    result = inject(workload(), workload("other"), scraper, protect=["app", "other"])
    assert one(result, "NetworkPolicy")["spec"]["egress"][1:] == [
        {"to": [pods(app=name)], "ports": TO_THE_PROXY} for name in ("app", "other")
    ]


def test_many_workloads_share_one_egress_rule_that_leads_to_no_other_pod():
    scraper = policy({"app": "prometheus"}, egress=[{"to": [pods()], "ports": [{"port": 8080}]}])
    protected = [f"app-{number}" for number in range(7)]
    result = inject(*map(workload, protected), workload("other"), scraper, protect=protected)
    policies = all_of(result, "NetworkPolicy")
    assert len(policies[0]["spec"]["egress"]) == 2

    client = {"namespace": "ns", "labels": {"app": "prometheus"}}
    for each in all_of(result, "Deployment"):
        server = {"namespace": "ns", "labels": pod_template(each)["metadata"]["labels"], "ports": {}}
        assert reaches(policies, client, server, 8443) == (each["metadata"]["name"] in protected)


def test_an_egress_rule_follows_a_port_s_name_that_the_proxy_does_not_take():
    scraper = policy({"app": "prometheus"}, egress=[{"to": [APP], "ports": [{"port": "metrics"}]}])
    result = inject(with_proxy(), scraper)
    assert one(result, "NetworkPolicy")["spec"]["egress"][1:] == [{"to": [APP], "ports": TO_THE_PROXY}]


def tcp(first, last=None):
    return {"protocol": "TCP", "port": first, **({"endPort": last} if last else {})}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"protocol": "TCP"}, [tcp(1, 8079), tcp(8081, 65535)]),
        (tcp(8078, 8082), [tcp(8078, 8079), tcp(8081, 8082), tcp(8443)]),
        (tcp(8079, 8081), [tcp(8079), tcp(8081), tcp(8443)]),
        (tcp(8080, 8081), [tcp(8081), tcp(8443)]),
        (tcp(8079, 8080), [tcp(8079), tcp(8443)]),
    ],
)
def test_closing_by_policy_cuts_only_that_port_out_of_the_workload_s_own_policy(before, after):
    own = policy({"app": "app"}, ingress=[{"from": PEER, "ports": [before]}])
    result = inject(workload(**UNMOVABLE, labels={"app": "app"}), own, networkPolicy=True)
    assert one(result, "NetworkPolicy")["spec"] == {**APP, "ingress": [{"from": PEER, "ports": after}]}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"ingress": [{"ports": [{"port": "${PORT}"}]}]}, "not settled until it is installed"),
        ({"podSelector": "app"}, "is malformed"),
        ({"podSelector": {"matchLabels": ["app"]}}, "is malformed"),
        ({"podSelector": {"matchExpressions": {"key": "app"}}}, "is malformed"),
    ],
)
def test_a_policy_that_cannot_be_read_is_not_used_to_close_a_port(spec, message):
    assert message in refusal(workload(**UNMOVABLE), policy({"app": "app"}, **spec), networkPolicy=True)


def test_no_policy_closes_a_port_that_the_proxy_could_not_reach():
    app = workload(**UNMOVABLE | {"args": ["--metrics-addr=192.0.2.1:8080"]})
    assert "only on the pod's address" in refusal(app, networkPolicy=True)


def test_a_proxied_port_that_a_policy_closes_is_left_so_unless_it_is_named():
    objects = with_proxy(args=["--metrics-port=8080"]), policy({"app": "app"}, ingress=[{"ports": [{"port": 8443}]}])
    result = render.inject(objects, "*")
    assert (containers(result)[0]["args"], one(result, "NetworkPolicy")) == (["--metrics-port=8080"], objects[1])
    assert "cannot move to loopback" in refusal(*objects)
    assert "cannot move to loopback" in refusal(objects[0], protect="*")


def test_an_egress_rule_follows_where_the_namespace_may_have_the_label():
    peer = {"namespaceSelector": {"matchLabels": {"team": "a"}}}
    client = policy({}, egress=[{"to": [peer], "ports": [{"port": 8080}]}])
    client["metadata"]["namespace"] = "other"
    _, added = one(inject(workload(), client), "NetworkPolicy")["spec"]["egress"]
    assert (added["to"][0]["namespaceSelector"]["matchLabels"]["team"], added["ports"][0]["port"]) == ("a", 8443)
