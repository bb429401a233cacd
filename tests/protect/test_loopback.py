import pytest

import render
from tests.objects import all_of, config_map, containers, monitor, one, service, workload
from tests.protect.helpers import env, inject, refusal, with_proxy


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"args": ["--metrics-bind-address", "0.0.0.0:8080"]}, {"args": ["--metrics-bind-address", "127.0.0.1:8080"]}),
        (
            {"args": None, "command": ["/app", "-metricsAddr=[::]:8080"]},
            {"command": ["/app", "-metricsAddr=127.0.0.1:8080"]},
        ),
        ({"args": ["--web.listen-address=:8080"]}, {"args": ["--web.listen-address=127.0.0.1:8080"]}),
        ({"args": ["--host=0.0.0.0", "--port=8080"]}, {"args": ["--host=127.0.0.1", "--port=8080"]}),
        (
            {"args": ["--host=::", "--port=9443", "--telemetry-host", "::", "--telemetry-port", "8080"]},
            {"args": ["--host=::", "--port=9443", "--telemetry-host", "127.0.0.1", "--telemetry-port", "8080"]},
        ),
        ({"args": ["--bind-address=0.0.0.0"]}, {"args": ["--bind-address=127.0.0.1"]}),
        ({"args": ["--metrics-host=0.0.0.0"]}, {"args": ["--metrics-host=127.0.0.1"]}),
        ({"args": None, "env": env(APP_METRICS_ADDR=":8080")}, {"env": env(APP_METRICS_ADDR="127.0.0.1:8080")}),
        (
            {"args": None, "env": env(METRICS_HOST="0.0.0.0", METRICS_PORT="8080")},
            {"env": env(METRICS_HOST="127.0.0.1", METRICS_PORT="8080")},
        ),
        ({"args": ["--metrics-addr=:$(P)"], "env": env(P="8080")}, {"args": ["--metrics-addr=127.0.0.1:8080"]}),
        (
            {
                "args": ["--metrics-addr=[$(IP)]:8080"],
                "env": [{"name": "IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
            },
            {"args": ["--metrics-addr=127.0.0.1:8080"]},
        ),
        ({"args": ["--metrics-addr=${ADDRESS:=:8080}"]}, {"args": ["--metrics-addr=127.0.0.1:8080"]}),
        (
            {"command": ["sh", "-ec"], "args": ["exec app \\\n --metrics-addr ':8080' --v=2"]},
            {"args": ["exec app \\\n --metrics-addr '127.0.0.1:8080' --v=2"]},
        ),
        (
            {"args": ["--metrics-addr=:8080", "--redis-address=localhost:8080"]},
            {"args": ["--metrics-addr=127.0.0.1:8080", "--redis-address=localhost:8080"]},
        ),
        (
            {"args": None, "envFrom": [{"configMapRef": {"name": "settings"}}]},
            {"env": env(METRICS_ADDR="127.0.0.1:8080")},
        ),
    ],
)
def test_the_app_moves_to_loopback(before, after):
    app = containers(inject(workload(**before), config_map(METRICS_ADDR=":8080")))[0]
    assert {key: app[key] for key in after} == after
    assert "ports" not in app


@pytest.mark.parametrize(
    "args", [None, ["--port=9443"], ["--metricsPort=8080"], ["--host=0.0.0.0", "--port=8080", "--health-port=8081"]]
)
def test_a_bind_that_cannot_be_moved_is_refused_with_both_ways_out(args):
    message = refusal(workload(args=args))
    assert all(word in message for word in ("bindArg", "--bind-arg", "keepBind", "--keep-bind"))


@pytest.mark.parametrize(
    ("given", "field", "expected"),
    [
        ("--serve=127.0.0.1:8080", "args", ["--serve=127.0.0.1:8080"]),
        (["--listen 127.0.0.1:9090", "--quiet"], "args", ["--listen=127.0.0.1:9090", "--quiet"]),
        ("BIND=127.0.0.1", "env", env(BIND="127.0.0.1")),
    ],
)
def test_bind_arg(given, field, expected):
    result = inject(workload(args=None), service(), bindArg=given, cmd=[])
    app, proxy = containers(result)
    assert app[field] == expected
    assert proxy["args"][1] == f"--upstream=http://127.0.0.1:{9090 if '9090' in str(given) else 8080}/"
    assert one(result, "Service")["spec"]["ports"][0]["targetPort"] == 8443


def test_a_bind_arg_that_leaves_the_port_open_is_refused():
    assert "not on loopback" in refusal(workload(), bindArg="--metrics-addr=:8080")
    assert "still leave port 8080 open" in refusal(workload(), bindArg="--other=127.0.0.1:8080")


def test_keep_bind_warns_of_the_open_port():
    result = inject(workload(), keepBind=True)
    assert containers(result)[0]["args"] == ["--metrics-addr=:8080"]
    assert [(each.check, each.severity) for each in result.findings] == [("proxy-bypass", "warning")]


@pytest.mark.parametrize(
    ("flag", "switch"),
    [("--metrics-bind-address", "--metrics-secure=false"), ("--diagnostics-address", "--insecure-diagnostics=true")],
)
def test_an_app_with_its_own_https_is_refused_until_told_how(flag, switch):
    objects = workload(args=[f"{flag}=:8443"], ports=None), service(target=8443)
    assert f"--bind-arg={flag}=127.0.0.1:8080" in refusal(*objects)
    assert "own HTTPS" in refusal(*objects, keepBind=True)
    app, proxy = containers(inject(*objects, protect="app:8443", bindArg=f"{flag}=127.0.0.1:8080"))
    assert app["args"] == [f"{flag}=127.0.0.1:8080", switch]
    assert proxy["args"][:2] == ["--secure-listen-address=:8443", "--upstream=http://127.0.0.1:8080/"]


def test_an_ipv6_loopback_is_kept_and_the_proxy_listens_on_both_families():
    result = inject(workload(args=["--metrics-addr=[::1]:8082"], ports=None))
    assert containers(result)[1]["args"][:2] == ["--secure-listen-address=:8443", "--upstream=http://[::1]:8082/"]
    assert one(result, "Service")["spec"]["ipFamilyPolicy"] == "PreferDualStack"


def test_one_binding_for_a_shared_account_and_none_across_namespaces():
    shared = {"serviceAccountName": "shared"}
    apps = [workload("a", pod=shared), workload("b", pod=shared), workload("a", namespace="other", pod=shared)]
    result = inject(*apps, protect=["a", "b"])
    subjects = [each["subjects"] for each in all_of(result, "ClusterRoleBinding")]
    assert subjects == [[{"kind": "ServiceAccount", "name": "shared", "namespace": each}] for each in ("ns", "other")]
    assert len({each["metadata"]["name"] for each in all_of(result, "ClusterRole")}) == 4


def test_the_node_s_loopback_and_health_ports_are_taken():
    on_host = {"kind": "DaemonSet", "pod": {"hostNetwork": True}}
    neighbour = with_proxy(
        "--proxy-endpoints-port=18081",
        upstream=18080,
        name="other",
        args=["--listen=127.0.0.1:18080"],
        ports=None,
        **on_host,
    )
    result = inject(workload(**on_host), neighbour)
    assert containers(result, "app", "DaemonSet")[1]["args"][0] == "--secure-listen-address=:18082"
    assert "DaemonSet ns/other on the node" in refusal(workload(**on_host), neighbour, listenPort=18080)


def test_a_host_flag_that_other_ports_may_share_is_not_moved():
    ports = [{"name": "metrics", "containerPort": 8080}, {"name": "grpc", "containerPort": 9000}]
    assert "other ports too" in refusal(workload(args=["--host=0.0.0.0", "--port=8080"], ports=ports))
    probed = workload(args=["--bind-address=0.0.0.0"], livenessProbe={"httpGet": {"port": 8081}})
    assert "other ports too" in refusal(probed)


@pytest.mark.parametrize(
    ("before", "ports", "after"),
    [
        ([":9100", ":9200"], [9100, 9200], ["127.0.0.1:9100", "127.0.0.1:9200"]),
        (["0.0.0.0:9100", "[::]:9100"], [9100], ["127.0.0.1:9100", "[::1]:9100"]),
    ],
)
def test_a_repeated_flag(before, ports, after):
    app = workload(args=[f"--web.listen-address={each}" for each in before], ports=None)
    args = containers(inject(app, protect=[f"app:{port}" for port in ports]))[0]["args"]
    assert args == [f"--web.listen-address={each}" for each in after]


def test_more_signs_of_an_app_s_own_https():
    secure = workload(args=["--metrics-addr=:8080", "--metrics-secure"])
    notes = {"prometheus.io/port": "8080", "prometheus.io/scheme": "https"}
    for app in (secure, workload(args=["--https-listen-address=:8080"]), workload(annotations=notes)):
        assert "own HTTPS" in refusal(app)
    assert containers(inject(secure, bindArg="--metrics-addr=127.0.0.1:8080"))[0]["args"][1] == "--metrics-secure=false"


def test_the_stand_in_of_a_refusal_is_not_taken_for_a_flag():
    assert "--bind-arg=--FLAG=127.0.0.1)" in refusal(workload(args=["--metrics-port=8080"]))
    assert "stands for a flag" in refusal(workload(args=None), bindArg="--FLAG=127.0.0.1")


def test_the_image_s_cmd_is_never_dropped():
    bare, flag = workload(args=None), "--listen=127.0.0.1:8080"
    assert "would drop the image's own CMD" in refusal(bare, bindArg=flag)
    assert containers(inject(bare, bindArg=flag, cmd=["serve"]))[0]["args"] == ["serve", flag]
    known = workload(image="prom/snmp-exporter:v0.26.0", args=None, ports=None)
    assert containers(inject(known))[0]["args"] == [
        "--config.file=/etc/snmp_exporter/snmp.yml",
        "--web.listen-address=127.0.0.1:9116",
    ]


@pytest.mark.parametrize(
    "given", ["--a.metrics.address=:8080/tcp", "--url=http://0.0.0.0:8080", "--on=0.0.0.0", "--quiet"]
)
def test_a_bind_arg_in_any_spelling_must_name_loopback(given):
    assert "would stay open" in refusal(workload(args=["--v=1"]), bindArg=given)


def test_an_address_keeps_its_suffix():
    result = inject(workload(args=["--entryPoints.metrics.address=:8080/tcp"]))
    assert (containers(result)[0]["args"], result.findings) == (
        ["--entryPoints.metrics.address=127.0.0.1:8080/tcp"],
        [],
    )


def test_metrics_that_kubebuilder_s_scaffold_had_off_come_on_in_plain_http():
    result = inject(
        workload(args=["--metrics-bind-address=0"], ports=None), bindArg="--metrics-bind-address=127.0.0.1:8080"
    )
    assert containers(result)[0]["args"] == ["--metrics-bind-address=127.0.0.1:8080", "--metrics-secure=false"]


def kyverno(version):
    return workload(image=f"m.example/kyverno/cleanup-controller:{version}", args=["--metricsPort=8000"], ports=None)


@pytest.mark.parametrize(("version", "message"), [("v1.15.2", "before 1.16"), ("latest", "only some versions")])
def test_an_option_that_this_version_may_lack_is_never_set(version, message):
    assert message in refusal(kyverno(version))
    assert "`bindArg` cannot work" in refusal(kyverno(version), bindArg="--metricsHost=127.0.0.1")


def test_a_known_app_gets_its_own_option_and_no_other():
    assert containers(inject(kyverno("v1.16.0")))[0]["args"] == ["--metricsPort=8000", "--metricsHost=127.0.0.1"]
    assert "known to take --metricsHost=127.0.0.1" in refusal(kyverno("v1.16.0"), bindArg="--host=127.0.0.1")


def declared(**ports):
    return [{"name": name, "containerPort": port} for name, port in ports.items()]


@pytest.mark.parametrize(
    ("args", "ports", "moved"),
    [
        (["--metrics-host=0.0.0.0"], declared(metrics=8080, grpc=9000), "--metrics-host=127.0.0.1"),
        (["--metrics-host=0.0.0.0"], [{"containerPort": 8080}], "--metrics-host=127.0.0.1"),
        (["--listen=:8080"], declared(metrics=8080, grpc=9000), "--listen=127.0.0.1:8080"),
        (["--host=0.0.0.0", "--port=8080", "--health-addr=:8081"], declared(metrics=8080), "--host=127.0.0.1"),
        (["--host=127.0.0.1", "--port=8080"], declared(metrics=8080, grpc=9000), "--host=127.0.0.1"),
    ],
)
def test_an_option_that_binds_only_this_port_is_moved(args, ports, moved):
    assert containers(inject(workload(args=args, ports=ports), protect="app:8080"))[0]["args"] == [moved, *args[1:]]


@pytest.mark.parametrize(
    "ports", [declared(web=8080), declared(web=8080, metrics=9090), [{"containerPort": 8080}, *declared(metrics=9090)]]
)
def test_the_metrics_host_is_not_taken_for_the_address_of_another_port(ports):
    assert "no recognised flag" in refusal(workload(args=["--metrics-host=0.0.0.0"], ports=ports), protect="app:8080")


def test_an_address_that_is_on_loopback_already_does_not_hide_a_later_one():
    app = workload(args=["--web.listen-address=127.0.0.1:8080", "--web.listen-address=[::]:8080"])
    assert containers(inject(app))[0]["args"] == [
        "--web.listen-address=127.0.0.1:8080",
        "--web.listen-address=[::1]:8080",
    ]


EXPORTER = {"image": "prom/node-exporter:v1.8.0", "ports": None}


def test_a_known_app_s_repeated_flag_moves_in_both_families():
    app = workload(**EXPORTER, args=["--web.listen-address=0.0.0.0:9100", "--web.listen-address=[::]:9100"])
    assert containers(inject(app))[0]["args"] == [
        "--web.listen-address=127.0.0.1:9100",
        "--web.listen-address=[::1]:9100",
    ]


def test_a_flag_is_not_added_to_a_shell_script():
    assert "runs a shell script" in refusal(workload(**EXPORTER, command=["sh", "-c"], args=["exec node_exporter"]))


def test_a_variable_whose_value_is_hidden_is_named_in_the_refusal():
    hidden = [
        {"name": name, "valueFrom": {"secretKeyRef": {"name": "s", "key": "k"}}} for name in ("TOKEN", "METRICS_HOST")
    ]
    assert "--bind-arg=METRICS_HOST=127.0.0.1" in refusal(workload(args=None, env=hidden))


@pytest.mark.parametrize(("args", "is_said"), [(["--web.config.file=/web.yaml"], True), ([], False)])
def test_a_web_config_file_is_pointed_out(args, is_said):
    assert (
        any("may turn on TLS" in note for note in inject(workload(args=[*args, "--web.listen-address=:8080"])).notes)
        == is_said
    )


@pytest.mark.parametrize("shared", [True, False])
def test_a_port_that_serves_more_than_metrics_is_pointed_out(shared):
    row = {"images": ["app"], "metrics": [{"port": 8080, "bind": ["--metrics-addr={host}:{port}"], "shared": shared}]}
    assert any("now need a token too" in note for note in render.inject(workload(), "app", apps=[row]).notes) == shared


@pytest.mark.parametrize(
    "objects",
    [
        [workload(livenessProbe={"httpGet": {"port": 8080, "scheme": "HTTPS"}})],
        [workload(), service(), monitor({"port": "metrics", "scheme": "https"})],
    ],
)
def test_a_caller_that_uses_https_shows_that_the_app_serves_it(objects):
    assert "own HTTPS" in refusal(*objects)


def test_an_existing_proxy_follows_the_app_to_another_port():
    result = render.inject(with_proxy(), {"workload": "app", "bindArg": "--metrics-addr=127.0.0.1:9090"})
    app, proxy = containers(result)
    assert (app["args"], proxy["args"][1]) == (["--metrics-addr=127.0.0.1:9090"], "--upstream=http://127.0.0.1:9090/")


def test_a_field_of_the_wrong_type_is_not_written_over():
    assert "`env` of main is" in refusal(workload(env={"A": "b"}))


@pytest.mark.parametrize(("pool", "port"), [("a", 18081), ("b", 18080)])
def test_a_port_on_the_node_is_free_where_the_pods_share_no_node(pool, port):
    def on_nodes(name, pool, **app):
        return workload(name, pod={"hostNetwork": True, "nodeSelector": {"pool": pool}}, **app)

    other = on_nodes("other", pool, args=None, ports=[{"containerPort": 18080}])
    assert containers(inject(on_nodes("app", "a"), other), "app")[1]["ports"][0]["containerPort"] == port
