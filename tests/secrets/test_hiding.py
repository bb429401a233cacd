import base64
import json
import os

import pytest

import render
from tests.objects import config_map, secret, snapshot_of, stream, thing, workload, write


def b64(text):
    return base64.b64encode(text.encode()).decode()


def key(value):
    return f"-----BEGIN EC PRIVATE KEY-----\n{value}\n-----END EC PRIVATE KEY-----\n"


def node_file(path, value):
    file = {"path": path, "contents": {"source": f"data:,{value}"}}
    return thing(
        "machineconfiguration.openshift.io/v1", "MachineConfig", "m", None, {"config": {"storage": {"files": [file]}}}
    )


HEAD = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\n"
PLACES = {
    "in a custom resource": lambda value: thing("example.com/v1", "Set", "a", spec={"items": [secret(p=value)]}),
    "as YAML in a ConfigMap": lambda value: config_map(a=stream(config_map(), secret(p=value))),
    "as JSON in an annotation": lambda value: thing(
        "v1", "ServiceAccount", "a", annotations={"was": json.dumps(secret(p=value))}
    ),
    "in a script": lambda value: config_map(a=f"kubectl apply -f - <<EOF\n{HEAD}stringData: {{p: {value}}}\nEOF\n"),
    "run together in a ConfigMap": lambda value: config_map(
        a=f"{HEAD}data: {{p: {value}}}\nkind: Thing\nmetadata: {{}}\n"
    ),
    "run together": lambda value: f"{HEAD}data: {{p: {value}}}\n{stream(config_map()).replace('data: {}', '')}",
    "in base64": lambda value: {**config_map(), "binaryData": {"a": b64(stream(secret(p=value)))}},
    "commented out": lambda value: stream(config_map()) + f"# kind: Secret\n# data: {{p: {value}}}\n",
    "a token annotation": lambda value: thing(
        "v1", "Secret", "a", annotations={"openshift.io/token-secret.value": value}
    ),
    "a pull secret on a node": lambda value: node_file("/var/lib/kubelet/config.json", value),
    "registry credentials": lambda value: config_map(a=json.dumps({"auths": {"example.com": {"auth": value}}})),
    "a private key": lambda value: thing("route.openshift.io/v1", "Route", "a", spec={"tls": {"key": key(value)}}),
    "no space after the colon": lambda value: f"{HEAD}stringData: {{password:{value}}}\n",
    "a comma in a value": lambda value: f"{HEAD}stringData: {{password: a,{value}}}\n",
    "no colon": lambda value: f"{HEAD}stringData: {{password {value}}}\n",
    "indented too far": lambda value: f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n  data: {{p: {value}}}\n",
    "a kubeconfig's token": lambda value: config_map(a=f"users:\n- name: a\n  user:\n    token: {value}\n"),
    "registry credentials as YAML": lambda value: config_map(a=f"auths:\n  example.com:\n    auth: {value}\n"),
    "a variable": lambda value: workload(args=None, ports=None, env=[{"name": "DB_PASSWORD", "value": value}]),
    "a command": lambda value: config_map(a=f"kubectl create secret generic a --from-literal=password={value}"),
    "a patch for one": lambda value: thing(
        "example.com/v1", "Set", "a", spec={"target": {"kind": "Secret"}, "patch": f"- {{op: add, value: {value}}}"}
    ),
    "a bootstrap token": lambda value: thing("example.com/v1", "Join", "a", spec={"bootstrapToken": {"token": value}}),
    "a misspelt field": lambda value: f"{HEAD}stringdata: {{password: {value}}}\n",
    "a field of a custom resource": lambda value: thing(
        "example.com/v1", "Db", "a", spec={"a": {"rootPassword": value}}
    ),
    "a URL": lambda value: config_map(a=f"postgres://shop:{value}@db:5432/shop"),
    "a flag": lambda value: workload(args=[f"--db-password={value}", "--token", value], ports=None),
    "a line of a config file": lambda value: config_map(a=f"[db]\nhost = db\npassword = {value}\n"),
    "the last applied configuration": lambda value: thing(
        "v1", "ServiceAccount", "a", annotations={"last": json.dumps(workload(env=[{"name": "PASS", "value": value}]))}
    ),
    "a Secret, and an innocent name": lambda value: stream(
        secret(a=value), config_map(b=f"-p{value}", c=b64(value)), workload(args=["login", value], ports=None)
    ),
    "a URL in a Secret, and an innocent name": lambda value: stream(
        {**thing("v1", "Secret", "a"), "data": {"url": b64(f"amqp://shop:{value}@queue")}}, config_map(b=value)
    ),
    "a Secret, and a comment": lambda value: stream(secret(a=value), config_map()) + f"# It was {value}.\n",
}


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_reaches_no_golden_file_report_or_message(cli, tmp_path, place):
    write(
        tmp_path,
        {"render.yaml": "sources: [a.yaml]\nwaive: [schema, name-invalid]", "old.yaml": PLACES[place]("hunter1")},
    )
    shown = []
    for value in ("hunter1", "hunter2"):
        write(tmp_path, {"a.yaml": PLACES[place](value)})
        shown += cli("test", "--junit", "reports/junit.xml"), cli("test", "--update")
        shown += cli("check", "a.yaml", "--format=sarif"), cli("diff", "old.yaml", "a.yaml", "--format=json")
        shown += snapshot_of("golden"), snapshot_of("reports")
    assert "hunter" not in str(shown)
    assert b64(stream(secret(p="hunter2")))[-40:] not in str(shown)
    if place not in ("run together", "commented out"):
        assert cli("test").out.endswith("1 passed, 0 failed\n")
        assert cli("diff", "old.yaml", "a.yaml").status == 1


def test_other_changes_beside_a_secret_in_text_still_show():
    old, new = (config_map(a=stream(config_map(level=level), secret(p="hunter2"))) for level in ("info", "debug"))
    [difference] = render.diff(old, new)
    assert "+   level: debug" in difference.lines


def test_references_and_certificates_are_not_secrets(cli, tmp_path):
    spec = {"ref": {"kind": "Secret", "name": "a"}, "ca": b64("-----BEGIN CERTIFICATE-----\n" + "A" * 64)}
    write(tmp_path, {"render.yaml": "sources: [a.yaml]", "a.yaml": thing("example.com/v1", "Thing", "a", spec=spec)})
    cli("test", "--update")
    assert render.diff("golden/default", "a.yaml") == []


def test_a_mistyped_key_in_settings_is_cut_short(cli, tmp_path):
    for text in ("{password:hunter2}", "{sources: [a.yaml], values: {password:hunter2}}"):
        write(tmp_path, {"render.yaml": text, "a.yaml": config_map()})
        assert "`password:...`" in cli("build").err


@pytest.mark.parametrize("line", ["grep client-key-data config", "grep -e '-----BEGIN PRIVATE KEY-----' tls.key"])
def test_a_script_that_only_speaks_of_secrets_is_not_hidden(line):
    [difference] = render.diff(*(config_map(a=f"{line}\nexit {status}\n") for status in (0, 1)))
    assert "+ exit 1" in difference.lines


def test_a_private_key_in_base64_is_cut_out_of_a_script():
    old, new = (config_map(a=f"echo {b64(key(value * 30))} | base64 -d\n") for value in "AB")
    [difference] = render.diff(old, new)
    assert "LS0t" not in str(difference)


SHOP = {
    "render.yaml": "sources: [shop.yaml.j2]\nvalues: {word: hunter2-x, pin: 48151623, level: critical, app: shop-api}",
    "shop.yaml.j2": stream(
        secret(all="{{ values.word }}/{{ values.pin }}/{{ values.level }}/{{ values.app }}"),
        config_map("shop-api", a="{{ values.word }}", b="{{ values.level }}", c="{{ values.app }}"),
    )
    + "---\napiVersion: example.com/v1\nkind: Lock\nmetadata: {name: a}\nspec: {code: {{ values.pin }}}\n",
}


def test_a_value_that_reaches_a_part_of_a_secret_is_hidden_unless_it_is_common(cli, tmp_path):
    write(tmp_path, SHOP)
    assert [each.value for each in render.values()] == ["<masked>", "<masked>", "critical", "shop-api"]
    cli("test", "--update"), cli("build", "-o", "out")
    recorded = str(snapshot_of("golden"))
    assert [word in recorded for word in ("hunter", "48151623", "b: critical", "c: shop-api")] == [0, 0, 1, 1]
    assert os.stat("out/default/40-configmap_ns_shop-api.yaml").st_mode & 0o077 == 0


def test_values_hides_what_may_be_a_secret_if_the_target_does_not_render(cli, tmp_path):
    write(tmp_path, {**SHOP, "shop.yaml.j2": SHOP["shop.yaml.j2"] + "{{ fail('no') }}"})
    run = cli("values")
    assert ("hunter" in run.out, "does not render" in run.err) == (False, True)


def test_a_template_s_own_error_keeps_its_cause_and_loses_the_password(cli, tmp_path):
    template = "{{ fail(values.password ~ ' is too short') }}"
    write(tmp_path, {"render.yaml": "sources: [a.j2]\nvalues: {password: hunter2}", "a.j2": template})
    assert "<masked> is too short" in cli("build").err


def test_an_old_golden_file_does_not_show_the_old_password_in_a_report(cli, tmp_path):
    write(tmp_path, {"render.yaml": "sources: [a.yaml]", "a.yaml": config_map(a="-p hunter1")})
    cli("test", "--update")
    write(tmp_path, {"a.yaml": stream(config_map(a="-p hunter2"), secret(a="hunter2"))})
    run = cli("test")
    assert (run.status, "hunter" in run.out) == (1, False)


def test_the_name_of_a_secret_is_no_secret():
    old, new = ([secret(), thing("example.com/v1", "Db", "a", spec={"secret": name})] for name in ("keys", "more"))
    new.append({**secret(), "metadata": {"name": "more"}})
    assert "spec.secret: keys -> more" in str([str(each) for each in render.diff(old, new)])


def golden_text(cli, tmp_path, *objects):
    write(tmp_path, {"in.yaml": stream(*objects), "render.yaml": "sources: [in.yaml]"})
    assert cli("test", "--update").status == 0
    return b"".join(snapshot_of("golden").values()).decode()


@pytest.mark.parametrize("before", ["", "a", "me:", "user:", "some:"])
def test_a_secret_is_found_in_base64_wherever_it_starts(cli, tmp_path, before):
    encoded = b64(f"{before}Vq7ktr0ZmW41 and so on")
    assert encoded[8:16] not in golden_text(cli, tmp_path, secret(p="Vq7ktr0ZmW41"), config_map(a=f"x {encoded}"))


@pytest.mark.parametrize(
    "text",
    [
        "<password>Vq7ktr0Z</password>",
        '<add key="dbPassword" value="Vq7ktr0Z"/>',
        "<name>fs.s3a.secret.key</name>\n<value>Vq7ktr0Z</value>",
        "requirepass Vq7ktr0Z",
        "masterauth Vq7ktr0Z",
        "    HTTP_Passwd  Vq7ktr0Z",
        "bindPW: Vq7ktr0Z",
        "# password: Vq7ktr0Z",
        "file: |\n  password: |\n    a\n    Vq7ktr0Z",
        "password:\n  Vq7ktr0Z",
        "passwords:\n- a\n- Vq7ktr0Z",
        "CREATE ROLE a PASSWORD 'Vq7ktr0Z';",
        "CREATE USER a IDENTIFIED BY 'Vq7ktr0Z';",
        "url = https://Vq7ktr0ZVq7ktr0ZVq7ktr0Z@example.com/a",
    ],
)
def test_a_named_password_in_a_config_file_is_cut_out(cli, tmp_path, text):
    recorded = golden_text(cli, tmp_path, config_map(a=f"first: kept\n{text}\nlast: kept\n"))
    assert ("Vq7ktr0Z" in recorded, recorded.count(": kept")) == (False, 2)


@pytest.mark.parametrize(
    ("name", "value", "is_shown"),
    [
        ("server", "https://k8s.eu-west-1.example.com:6443", True),
        ("url", "git@example.com:Shop/deploy.git", True),
        ("project", "storefront", True),
        ("url", "https://example.com/services/T01/x7Gq2LmZp0Rw", False),
        ("url", "postgres://shop:letmein@db", False),
        ("webhookUrl", "https://example.com/in/plain", False),
        ("other", "plain.words", False),
    ],
)
def test_an_address_beside_a_secret_is_not_one(cli, tmp_path, name, value, is_shown):
    assert (value in golden_text(cli, tmp_path, secret(**{name: value}), config_map(a=value))) == is_shown
