"""Charts that make values anew on each run."""

import base64
import subprocess

import pytest
import yaml

import render
from tests.objects import git, one, snapshot_of, write

TEMPLATE = """
{{- $ca := genCA "shop" 1 }}
apiVersion: v1
kind: Secret
metadata: {name: shop}
data:
  admin: {{ randAlphaNum 16 | b64enc }}
  file: {{ printf "level: %s\\nsalt: %s\\n" .Values.level (randAlpha 9) | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop, annotations: {built: {{ now | date "15:04" | quote }}, at: "{{ now | unixEpoch }}"}}
data:
  shop.conf: |
    workers = {{ .Values.workers }}
    node = {{ uuidv4 }}
    port = 80
  ca.pem: {{ $ca.Cert | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: run-{{ randAlpha 5 | lower }}}
"""
CONFIG = "sources: [chart]\nnamespace: shop\nvalues: {workers: 4, level: info}\ntargets: {dev: , prod: }\n"


@pytest.fixture
def shop(needs, cli, tmp_path):
    needs("helm")
    chart = {"chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0", "chart/templates/all.yaml": TEMPLATE}
    return write(tmp_path, {**chart, "render.yaml": CONFIG})


@pytest.mark.parametrize("is_packed", [False, True])
def test_targets_share_no_password_and_the_build_warns_once(shop, cli, is_packed):
    if is_packed:
        subprocess.run(["helm", "package", "chart"], check=True, capture_output=True)
        write(shop, {"render.yaml": CONFIG.replace("[chart]", "[{helm: shop-1.0.0.tgz}]")})
    assert cli("build", "-o", "out").err.count("[chart-random]") == 1
    dev, prod = ((shop / "out" / name / "40-secret_shop_shop.yaml").read_text() for name in ("dev", "prod"))
    assert dev != prod


def test_golden_files_ignore_just_the_random_fields_and_lines(shop, cli):
    cli("test", "--update")
    recorded = snapshot_of("golden")
    assert cli("test").status == 0
    assert (cli("test", "--update").status, snapshot_of("golden")) == (0, recorded)
    assert b"workers = 4\n    <random>\n    port = 80" in recorded["dev/configmap_shop_shop.yaml"]
    assert "+ workers = 5" in cli("test", "--set", "workers=5").out


def test_a_review_sees_a_change_beside_a_random_line_in_a_secret(shop, cli):
    git("init", "-q"), git("add", "."), git("commit", "-qm", "Start")
    write(shop, {"render.yaml": CONFIG.replace("info", "debug")})
    assert {each.path for review in render.review("HEAD") for each in review.differences} == {"data.file"}


def test_two_builds_differ_only_in_what_a_diff_ignores(shop):
    first, second = render.build("dev"), render.build("dev")
    assert render.diff(first, second) == []
    assert len(base64.b64decode(one(first, "Secret")["data"]["admin"])) == 16
    assert one(first, "Secret")["data"]["admin"] != one(second, "Secret")["data"]["admin"]


SELDOM = r"""
apiVersion: v1
kind: ConfigMap
metadata: {name: now}
data:
  words: {{ "it is now, \"}} now" | quote }}  {{/* now, and it's randAlpha's turn */}}
  raw: {{ `now "ago"` | quote }}
  text: now and randAlpha 3
  field: "{{ .Values.now }} {{ $now := 1 }}{{ $now }}"
{{- if .Values.made }}
  key: {{ randAlpha 20 }}
{{- end }}
"""


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_call_that_is_not_reached_costs_no_second_run(shop, helm_runs, is_packed):
    write(shop, {"chart/templates/all.yaml": SELDOM, "chart/values.yaml": "now: then\nmade: false"})
    expected = subprocess.run(["helm", "template", "chart", "-n", "shop"], check=True, capture_output=True, text=True)
    subprocess.run(["helm", "package", "chart"], check=True, capture_output=True)
    sources, before = [{"helm": "shop-1.0.0.tgz" if is_packed else "chart"}], helm_runs()
    built = render.build(sources=sources)
    assert (one(built, "ConfigMap")["data"], helm_runs() - before) == (yaml.safe_load(expected.stdout)["data"], 1)
    assert [each.check for each in render.build(sources=sources, values={"made": True}).findings] == ["chart-random"]


@pytest.mark.parametrize(
    ("action", "defaults", "values"),
    [
        ('tpl "{{ randAlpha 20 }}" .', "", {}),
        ("tpl .Values.key .", 'key: "{{ randAlpha 20 }}"', {}),
        ("tpl .Values.key .", "key: a", {"key": "{{ randAlpha 20 }}"}),
        ('tpl (.Files.Get ".env") .', "", {}),
    ],
)
def test_a_call_in_a_text_for_tpl_is_still_found(shop, action, defaults, values):
    template = SELDOM.replace("  text:", "  key: {{ " + action + " }}\n  text:")
    write(shop, {"chart/templates/all.yaml": template, "chart/values.yaml": defaults})
    if ".env" in action:
        write(shop, {"chart/.env": "{{ randAlpha 20 }}"})
    assert [each.check for each in render.build(sources=["chart"], values=values).findings] == ["chart-random"]
