"""Where the files cannot show that the port closes and the app still runs, `protect` refuses."""

import pytest

import render
from tests.objects import all_of, config_map, containers, monitor, one, policy, service, stream, thing, workload, write
from tests.protect.helpers import env, inject, refusal

EXPORTER = "quay.io/prometheus/node-exporter:v1.8.0"
FLAG = "--web.listen-address=127.0.0.1:9100"
UNMOVABLE = {"args": ["--metrics-port=8080"]}


def exporter(image=EXPORTER, args=None, **more):
    return workload(image=image, args=args, ports=None, **more)


@pytest.mark.parametrize(
    ("app", "says"),
    [
        (exporter("example.com/other/node-exporter:1.0"), "not the publisher's own image"),
        (exporter(command=["/start.sh"]), "may not be node-exporter itself"),
        (exporter(command=["tini", "--", "/bin/wrapper"]), "may not be node-exporter itself"),
    ],
)
def test_a_row_adds_nothing_to_another_s_image_or_program(app, says):
    assert says in refusal(app)


def test_but_it_rewrites_an_option_that_is_there_and_takes_the_user_s_word():
    other = "example.com/other/node-exporter:1.0"
    assert containers(inject(exporter(other, ["--web.listen-address=:9100"])))[0]["args"] == [FLAG]
    assert containers(inject(exporter(other), cmd=["run"]))[0]["args"] == ["run", FLAG]
    assert render.audit(exporter(command=["sleep", "1d"])) == []


@pytest.mark.parametrize(
    "line", [["--a=b", "@"], ["--a=b", "@", "--c", "true"], ["@", "--a=b", "operand"], ["--a=b", "@", "--", "x"]]
)
def test_a_flag_goes_before_the_word_at_which_a_parser_may_stop(line):
    given = [word for word in line if word != "@"]
    result = inject(exporter(args=given, command=["tini", "-g", "--", "/bin/node_exporter"]))
    assert containers(result)[0]["args"] == [FLAG if word == "@" else word for word in line]


def test_an_option_that_outranks_the_flag_counts():
    def audit(flag, **variables):
        args = ["manager", f"--prometheusHTTPServer={flag}"]
        return [
            each.state
            for each in render.audit(exporter("ghcr.io/kube-vip/kube-vip:v0.8.0", args, env=env(**variables)))
        ]

    assert (audit("127.0.0.1:2112", prometheus_server=":2112"), audit("127.0.0.1:2112")) == (["open"], ["loopback"])
    assert audit("") == []


def test_a_version_that_is_not_known_does_not_vouch_for_authentication():
    def speaker(tag):
        return exporter(f"quay.io/metallb/speaker{tag}", ["--port=9120"])

    assert [each.state for each in render.audit(speaker(":main"))] == ["own-auth"]
    assert "some versions" in refusal(speaker("@sha256:" + "0" * 64))


def test_an_option_for_the_metrics_certificate_shows_tls():
    assert "its own HTTPS" in refusal(workload(args=["--metrics-addr=:8080", "--metrics-tls-cert-file=/a"]))


@pytest.mark.parametrize("value", ["8080", "metrics"])
def test_a_load_balancer_s_health_check_is_a_caller(value):
    balancer = service(target=80, port_name="web", annotations={"example.com/load-balancer-healthcheck-port": value})
    assert "load balancer check port 8080" in refusal(workload(), balancer, networkPolicy=True)


def test_a_policy_cannot_close_what_the_proxy_could_not_reach():
    variables = [{"name": "IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}]
    assert "only on the pod's address" in refusal(workload(args=["--on=$(IP):8080"], env=variables), networkPolicy=True)


def test_a_mesh_s_tunnel_leads_round_a_policy():
    meshed = workload(**UNMOVABLE, annotations={"linkerd.io/inject": "enabled"})
    assert "through port 4143" in refusal(meshed, networkPolicy=True)
    ambient = thing("v1", "Namespace", "ns", None, labels={"istio.io/dataplane-mode": "ambient"})
    tunnel = policy({"app": "app"}, ingress=[{"ports": [{"port": 15008}]}])
    assert [render.audit([workload(), tunnel, *more])[0].state for more in ([], [ambient])] == ["policy", "open"]


def test_istio_s_agent_republishes_a_loopback_port():
    notes = {"prometheus.io/scrape": "true", "prometheus.io/port": "8080", "sidecar.istio.io/inject": "true"}
    app = workload(args=["--metrics-addr=127.0.0.1:8080"], annotations=notes)
    assert [each.state for each in render.audit(app)] == ["open"]
    assert "prometheus.istio.io/merge-metrics" in inject(app, protect="*").to_yaml()


def test_a_policy_that_may_select_other_pods_is_not_edited():
    wide = policy({"team": "a"}, ingress=[{"ports": [{"port": 8080}]}])
    app = workload()
    app["spec"]["template"]["metadata"]["labels"]["team"] = "a"
    result = inject(app, wide)
    assert (one(result, "NetworkPolicy", "policy"), len(all_of(result, "NetworkPolicy"))) == (wide, 2)


@pytest.mark.parametrize(
    "spec",
    [
        {"ingress": [{"destination": {"ports": ["8000:8100"]}}]},
        {"ingress": [{"ports": [{"portRange": {"start": 8000, "end": 8100}}]}]},
        {
            "egress": [
                {"toEndpoints": [{"matchLabels": {"any:app": "app"}}], "toPorts": [{"ports": [{"port": "8080"}]}]}
            ]
        },
    ],
)
def test_another_plugin_s_rule_for_the_port_cannot_follow(spec):
    assert "cannot be made to follow" in refusal(
        workload(), thing("example.com/v1", "NewNetworkPolicy", "a", spec=spec)
    )


def test_releases_that_are_protected_apart_take_different_ports_on_the_node():
    def release(name, port):
        app = workload(name, kind="DaemonSet", pod={"hostNetwork": True}, args=[f"--metrics-addr=:{port}"], ports=None)
        return inject(app, protect=name)

    assert [each for each in render.check([release("a", 9100), release("b", 9200)]) if each.severity == "error"] == []


@pytest.mark.parametrize(
    ("metadata", "says"),
    [
        ({"ownerReferences": [{"kind": "Shop", "name": "s", "controller": True}]}, "Shop s controls it"),
        ({"annotations": {"helm.sh/hook": "post-delete,pre-upgrade"}}, "a pre-upgrade hook"),
        ({"annotations": {"argocd.argoproj.io/hook": "PreSync"}}, "a PreSync hook"),
    ],
)
def test_what_would_be_undone_or_never_start_is_refused(metadata, says):
    app = workload()
    app["metadata"] |= metadata
    assert says in refusal(app)


def test_a_test_pod_with_the_app_s_labels_is_no_obstacle():
    test = workload(
        "test", kind="Pod", labels={"app": "app"}, annotations={"helm.sh/hook": "test"}, args=None, ports=None
    )
    assert one(inject(workload(), service(), monitor({"port": "metrics"}), test, protect="*"), "Pod") == test


def test_keep_going_closes_the_rest_and_leaves_what_it_cannot_untouched(cli):
    team = {"team": "a"}
    stuck = [
        workload("stuck", **UNMOVABLE, labels={"app": "stuck", **team}),
        workload("beside", labels={"app": "beside", **team}),
        service(selector=team),
    ]
    run = cli("inject", "--protect=*", "--keep-going", stdin=stream(*stuck, workload("fine")))
    assert (run.status, run.out.startswith(stream(*stuck)), "2 ports could not be" in run.err) == (1, True, True)
    assert [each.name for each in render.audit(run.out) if each.state == "proxied"] == ["fine"]
    assert cli("inject", "--protect=typo", "--keep-going", stdin=stream(*stuck)).status == 2


DENY = policy({}, "deny", policyTypes=["Ingress"])


def with_existing(tmp_path, existing, *objects, **options):
    write(tmp_path, {"dump.yaml": {"apiVersion": "v1", "kind": "List", "items": existing}})
    return render.inject(objects, "*", existing=tmp_path / "dump.yaml", network_policy=True, **options)


def test_with_a_default_deny_in_existing_only_the_proxy_is_admitted(tmp_path):
    result = with_existing(tmp_path, [DENY, config_map()], workload(**UNMOVABLE))
    assert one(result, "NetworkPolicy")["spec"]["ingress"] == [{"ports": [{"port": 8443, "protocol": "TCP"}]}]
    assert all_of(result, "ConfigMap") == []


def test_earlier_output_stops_undoing_a_deny_once_that_is_known(tmp_path):
    result = with_existing(tmp_path, [DENY], inject(workload(**UNMOVABLE), networkPolicy=True))
    assert one(result, "NetworkPolicy")["spec"]["ingress"] == [{"ports": [{"port": 8443, "protocol": "TCP"}]}]


def test_a_dump_that_holds_the_earlier_output_changes_nothing(tmp_path):
    objects = workload(**UNMOVABLE), workload("other", ports=None)
    first = with_existing(tmp_path, [DENY], *objects)
    pod = workload("app-1", kind="Pod", labels={"app": "app"})
    pod["metadata"]["ownerReferences"] = [{"kind": "ReplicaSet", "name": "app-0", "controller": True}]
    assert with_existing(tmp_path, [DENY, pod, *first.objects], *objects).to_yaml() == first.to_yaml()


def test_what_is_in_existing_is_never_changed(tmp_path):
    admits = policy({"app": "app"}, ingress=[{"ports": [{"port": 8080}]}])
    for existing, app in (([admits], workload(**UNMOVABLE)), ([service()], workload())):
        with pytest.raises(render.RenderError, match="is in `existing`"):
            with_existing(tmp_path, existing, app)
    calls = policy({"app": "scraper"}, "calls", policyTypes=["Egress"], egress=[{"ports": [{"port": 8080}]}])
    added = all_of(with_existing(tmp_path, [admits, calls], workload()), "NetworkPolicy")
    assert [(each["spec"]["policyTypes"], "8443" in str(each)) for each in added] == [
        (["Ingress"], True),
        (["Egress"], True),
    ]


def test_the_checks_read_existing_and_report_only_on_the_input(tmp_path):
    write(tmp_path, {"dump.yaml": stream(workload(), service("stray", selector={"a": "b"}))})
    assert [each.check for each in render.check(service())] == ["service-selects-nothing"]
    assert render.check(service(), existing=tmp_path / "dump.yaml") == []
