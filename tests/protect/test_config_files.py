"""An address in a mounted ConfigMap is rewritten, and nothing else in the file."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import render
from render.kube import config_files
from render.yamlio.writer import dump
from tests.objects import config_map, containers, one, workload
from tests.protect.helpers import inject, refusal

MOUNTS = {
    "args": None,
    "volumeMounts": [{"name": "conf", "mountPath": "/etc/app"}],
    "pod": {"volumes": [{"name": "conf", "configMap": {"name": "settings"}}]},
}
POD_IP = [{"name": "IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}]


@pytest.mark.parametrize(
    ("file", "text", "old", "new"),
    [
        ("a.yaml", "# é\nmetrics:\n  bindAddress: @  # here\ndb: {addr: 'db:8080'}\n", ":8080", "127.0.0.1:8080"),
        ("a.yaml", "api: {host: 0.0.0.0, port: 80}\nmetrics: {host: '@', port: 8080}\n", "0.0.0.0", "127.0.0.1"),
        (
            "a.yaml",
            "service:\r\n  telemetry:\r\n    metrics:\r\n      address: @\r\n",
            "${env:IP}:8080",
            "127.0.0.1:8080",
        ),
        ("a.json", '{"log": 1, "prometheus": {"listen": "@"}}', "[::]:8080", "127.0.0.1:8080"),
        ("a.toml", '[api]\nlisten = ":80"\n[[outputs.prom]]\n  listen = "@" # x\n', ":8080", "127.0.0.1:8080"),
        ("a.conf", "name = x\nmetrics.listen_url=@\n", "http://0.0.0.0:8080/m", "http://127.0.0.1:8080/m"),
        ("a.yaml", "metrics: {addr: '@'}\nscrape: {targets: ['@']}", "${IP}:8080", "127.0.0.1:8080"),
        ("a.cfg", "frontend stats\n  bind @\n", "*:8080", "127.0.0.1:8080"),
        ("Corefile", ".:53 {\n  prometheus @\n}\nlocal:53 {\n  prometheus @\n}\n", ":8080", "127.0.0.1:8080"),
    ],
)
def test_only_the_value_changes(file, text, old, new):
    result = inject(workload(**MOUNTS, env=POD_IP), config_map(**{file: text.replace("@", old)}))
    assert one(result, "ConfigMap")["data"] == {file: text.replace("@", new)}
    assert [each.state for each in render.audit(result)] == ["proxied"]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("upstream: {addr: 'db:8080'}", "no recognised"),
        ("metrics: {addr: ':8080'}\nscrape: ['${IP}:8080']", "on the pod's own address"),
        ("metrics: {addr: ':8080'}\nother: bind :::8080 v6only", "line 2 of a.yaml"),
        ("metrics: {port: 8080}", "sets the port but not the address"),
        ("web: {host: 0.0.0.0, port: 8080, adminPort: 81}", "other ports too"),
        ("metrics: {addr: ':8080', tls: {certFile: /a}}", "its own HTTPS"),
    ],
)
def test_what_the_file_does_not_settle_is_refused(text, says):
    ports = [{"name": "metrics", "containerPort": 8080}, {"containerPort": 81}]
    assert says in refusal(workload(**MOUNTS, ports=ports, env=POD_IP), config_map(**{"a.yaml": text}))


def test_a_port_that_takes_data_in_is_not_for_metrics_alone():
    objects = workload(**MOUNTS), config_map(a="sources: {app_metrics: {address: '0.0.0.0:8080'}}")
    assert "may serve more than metrics" in refusal(*objects, protect="*")


def test_an_option_and_a_file_both_move_and_a_file_that_is_not_read_stays():
    app = workload(**MOUNTS | {"args": ["--config=/etc/app/a.yaml", "--metrics-addr=:8080"]})
    text = "metrics: {addr: '%s:8080'}"
    result = inject(app, config_map(**{"a.yaml": text % "", "example.yaml": text % ""}))
    assert one(result, "ConfigMap")["data"] == {"a.yaml": text % "127.0.0.1", "example.yaml": text % ""}
    assert containers(result)[0]["args"][1] == "--metrics-addr=127.0.0.1:8080"


def test_each_address_family_keeps_a_loopback_address():
    result = inject(workload(**MOUNTS), config_map(a="server {\n  listen 0.0.0.0:8080;\n  listen [::]:8080;\n}"))
    assert one(result, "ConfigMap")["data"]["a"] == "server {\n  listen 127.0.0.1:8080;\n  listen [::1]:8080;\n}"


def test_tls_that_is_switched_off_does_not_count():
    inject(workload(**MOUNTS), config_map(a="metrics: {addr: ':8080', tls: {enabled: false, certFile: /a}}"))


def test_a_file_that_others_mount_moves_only_with_them_all():
    objects = workload("a", **MOUNTS), workload("b", **MOUNTS), config_map(a="metrics_addr = :8080")
    assert "Deployment ns/b mounts ConfigMap ns/settings too" in refusal(*objects, protect="a")
    assert one(inject(*objects, protect="*"), "ConfigMap")["data"]["a"] == "metrics_addr = 127.0.0.1:8080"
    assert "is immutable" in refusal(objects[0], {**objects[2], "immutable": True}, protect="a")


def test_an_argument_in_url_form_keeps_its_form():
    result = inject(workload(args=["--listen-metrics-urls=http://0.0.0.0:8080", "--metrics-url=http://localhost:9"]))
    assert containers(result)[0]["args"][0] == "--listen-metrics-urls=http://127.0.0.1:8080"


TEXTS = st.text("ab :#'\"é\n-", max_size=6)


@given(st.dictionaries(TEXTS, st.recursive(TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner))))
def test_each_value_stands_where_it_is_said_to(data):
    text = dump(data)
    for value in config_files.read("a.yaml", text):
        node = data
        for step in value.path:
            node = node[int(step) if isinstance(node, list) else step]
        assert node == value.text == text[value.start : value.start + len(node)]
