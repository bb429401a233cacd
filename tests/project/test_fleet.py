"""Named sources, computed values, locked charts, and output for GitOps tools."""

import functools
import json
import re
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import re2

import render
from benchmarks.registry import serving
from tests.objects import TESTDATA, all_of, config_map, git, one, snapshot_of, stream, thing, workload, write

ECHO = """
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, labels: {version: "{{ .Chart.Version }}"}}
data: {mode: {{ .Values.mode | quote }}, host: {{ .Values.host | quote }}}
"""
MANUAL = (TESTDATA / "../../docs/fleet.md").read_text()


def chart(version="1.0.0", name="app", template=ECHO, more=""):
    files = {"Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: {version}\n{more}", "templates/a.yaml": template}
    return write(Path(name), files | {"values.yaml": "mode: default\nhost: none"})


def helm(*arguments):
    subprocess.run(["helm", *arguments], check=True, capture_output=True)


def publish(version, template=ECHO):
    helm("package", chart(version, template=template), "-d", "www"), helm("repo", "index", "www")
    shutil.rmtree("app")


def project(text, **files):
    write(Path(), {"render.yaml": text, **files})


def data(target=None, **options):
    return one(render.build(target, **options), "ConfigMap")["data"]


def commit():
    git("init"), git("add", "."), git("commit", "-m", "a")


@pytest.fixture(autouse=True)
def with_helm(needs, cli, monkeypatch, tmp_path_factory):
    needs("helm")
    monkeypatch.setenv("RENDER_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def repository(cli):
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            server.asked.append(self.path)

    publish("1.0.0"), publish("1.1.0")
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=Path("www").resolve()))
    server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


def fleet(repository, more=""):
    project(f"""{more}
bases:
  platform: {{sources: [{{name: dns, helm: app, repo: "{repository.url}", version: 1.0.0}}, a.yaml]}}
targets:
  canary: {{extends: [platform], sources: [{{name: dns, version: 1.1.0}}]}}
  edge: {{extends: [platform], sources: [{{name: dns, enabled: false}}]}}
  prod: {{extends: [platform]}}
  prod-2: {{extends: [platform], sources: [{{name: dns, values: {{mode: two}}}}]}}
""", **{"a.yaml": thing("v1", "ServiceAccount", "a"), ".gitignore": "www\n"})  # fmt: skip


def test_a_later_entry_changes_a_source_and_each_chart_is_fetched_once(repository, cli):
    fleet(repository)
    assert cli("build", "-o", "out").status == 0
    assert sorted(path for path in repository.asked if path.endswith(".tgz")) == ["/app-1.0.0.tgz", "/app-1.1.0.tgz"]
    labels = {
        name: [each["metadata"]["labels"] for each in all_of(render.build(name), "ConfigMap")]
        for name in ("canary", "edge", "prod")
    }
    assert labels == {"canary": [{"version": "1.1.0"}], "edge": [], "prod": [{"version": "1.0.0"}]}
    assert "did you mean 'mode'" in cli("build", "prod", "--set=moed=a").err


def test_a_name_that_matches_nothing_is_an_error(cli):
    project("sources: [{name: dns, path: a.yaml}, {name: dnss, enabled: false}]")
    assert "no earlier source is named `dnss`\n  fix: did you mean 'dns'" in cli("build").err


def test_a_republished_chart_is_refused_until_it_is_accepted(repository, cli, monkeypatch, tmp_path):
    fleet(repository)
    assert "and 2 charts" in cli("lock").err
    publish("1.0.0", ECHO.replace("{mode:", "{new: a, mode:"))
    assert "new" not in data("prod")
    monkeypatch.setenv("RENDER_CACHE_DIR", str(tmp_path / "empty"))
    assert "has changed since it was locked" in cli("build", "prod").err
    assert [line[0] for line in render.lock(update="dns").changes] == ["!"]
    assert "new" in data("prod")


def test_a_range_stays_at_its_locked_version_and_a_chart_that_is_not_locked_is_refused(repository, cli):
    project(f"sources: [{{helm: app, repo: '{repository.url}', version: '>=1.0.0 <2'}}]")
    render.lock(), publish("1.2.0")
    assert one(render.build(), "ConfigMap")["metadata"]["labels"] == {"version": "1.1.0"}
    project(f"sources: [{{helm: app, repo: '{repository.url}', version: 1.2.0}}]")
    assert "render.lock lacks the chart" in cli("build").err
    write(Path(), {"render.lock": "# Written by `render lock`, format 1. One image a line.\n"})
    assert "is not locked" in render.build().notes[0]


def test_a_fresh_clone_builds_offline_from_vendor(repository, cli, monkeypatch, tmp_path):
    fleet(repository, "vendor: vendor")
    write(tmp_path, {"vendor/mine-1.0.0-0123456789ab.tgz": "mine"})
    render.lock(), commit()
    expected = render.build("canary").to_yaml()
    git("clone", ".", "clone"), repository.shutdown()
    monkeypatch.setenv("RENDER_CACHE_DIR", str(tmp_path / "empty"))
    assert render.build("canary", project="clone", offline=True).to_yaml() == expected

    project(Path("render.yaml").read_text().replace("1.1.0", "1.0.0"))
    render.lock(offline=True)
    [kept, _] = sorted(Path("vendor").iterdir())
    assert [each.target for each in render.review("HEAD", offline=True) if each.differences] == ["canary"]
    kept.write_bytes(b"edited")
    assert "is not the chart that render.lock names" in cli("build", "prod").err


def test_a_chart_in_an_oci_registry_is_locked(needs):
    needs("crane")
    publish("1.0.0")
    with serving() as host:
        helm("push", "www/app-1.0.0.tgz", f"oci://{host}/charts", "--plain-http")
        project(f"sources: [{{helm: 'oci://{host}/charts/app', version: 1.0.0}}]")
        assert list(render.lock().charts) == [(f"oci://{host}/charts/app", "1.0.0")]
    assert data(offline=True)["mode"] == "default"


def test_a_review_supplies_the_dependencies_that_git_ignores(repository):
    chart(name="near")
    far = f"{{name: app, version: 1.0.0, repository: '{repository.url}'}}"
    chart(name="top", more=f"dependencies: [{far}, {{name: near, version: 1.0.0, repository: 'file://../near'}}]")
    project("sources: [top]\nwaive: [duplicate-object]", **{".gitignore": "charts/\nwww"})
    helm("dependency", "update", "top"), commit()
    assert render.review("HEAD", offline=True)[0].differences == []
    chart(name="near", template=ECHO.replace("{mode:", "{new: a, mode:")), helm("dependency", "update", "top")
    assert [each.path for each in render.review("HEAD")[0].differences] == ["data.new"]


def test_a_local_chart_must_have_the_version_that_is_asked_for(cli):
    chart(), project("sources: [{helm: app, version: 2.0.0}]")
    assert "asks for version 2.0.0, and app is 1.0.0" in cli("build").err


@pytest.mark.parametrize("key", ["", "dns"])
def test_values_have_one_order_with_or_without_a_key(key):
    def given(mode):
        return f"{{dns: {{mode: {mode}}}}}" if key else f"{{mode: {mode}}}"

    chart()
    project(f"""
values: {given("top")}
bases:
  plain: {{sources: [{{name: dns, helm: app, valuesKey: "{key}"}}]}}
  filed: {{extends: plain, sources: [{{name: dns, valuesFiles: [a.yaml]}}]}}
targets:
  top: {{extends: plain}}
  file: {{extends: filed}}
  source: {{extends: filed, sources: [{{name: dns, values: {{mode: source}}}}]}}
  target: {{extends: filed, sources: [{{name: dns, values: {{mode: source}}}}], values: {given("target")}}}
""", **{"a.yaml": "mode: file"})  # fmt: skip
    assert all(data(name)["mode"] == name for name in ("top", "file", "source", "target"))
    assert [(each.value, each.file) for each in render.values("file") if each.source == "dns"] == [("file", "a.yaml")]


@pytest.mark.parametrize(
    "config", ["sources: [app]\nvaluesFiles: [a.j2]", "sources: [{helm: app, values: {}, valuesFiles: [a.j2]}]"]
)
def test_a_template_of_values_sees_the_target_and_a_value_is_never_syntax(config):
    chart(), project(config + "\ntargets: {prod: }", **{"a.j2": "host: {{ target.name }}.{{ values.zone }}"})
    assert data(values={"zone": "a\nmode: b"}) == {"host": "prod.a\nmode: b", "mode": "default"}


def test_each_source_gets_a_folder_with_all_that_was_added_for_it(cli):
    crd = thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", "as.example.com", None)
    chart(template=ECHO + "---\n" + stream(crd))
    sources = "[{name: shop, path: a.yaml, namespace: shop}, {helm: app, namespace: dns}]"
    project(f"layout: sources\ncreateNamespace: true\nprotect: ['*']\nsources: {sources}", **{"a.yaml": workload()})
    assert cli("build", "-o", "out").status == 0
    written = snapshot_of("out/default")
    assert {path.partition("/")[0] for path in written} == {".render-files", "app", "shop"}
    assert {"shop/10-namespace_shop.yaml", "shop/50-service_shop_app-metrics.yaml"} < written.keys()
    kept = sorted(path.split("/")[1][:2] for path, text in written.items() if b"Prune=false" in text)
    assert kept == ["10", "10", "15"]
    project(f"layout: sources\nsources: {sources[:-1]}, {{name: shop, enabled: false}}]")
    assert (cli("build", "-o", "out").status, Path("out/default/shop").exists()) == (0, False)


def test_what_a_chart_says_to_helm_is_said_to_other_tools_too():
    def noted(found, **annotations):
        found["metadata"]["annotations"] = {
            f"helm.sh/{key.replace('_', '-')}": value for key, value in annotations.items()
        }
        return found

    def build(image):
        job = noted(workload(kind="Job", image=image, args=None, ports=None), hook="pre-upgrade")
        chart(
            template=stream(
                job, noted(config_map(a="hook"), hook="pre-install"), noted(config_map(a="own"), resource_policy="keep")
            )
        )
        return render.build(sources="app")

    found = one(result := build("a:1"), "ConfigMap")
    assert (found["data"], found["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"]) == (
        {"a": "own"},
        "disabled",
    )
    assert [each.immutable for each in render.diff(result, build("a:2"))] == [True]


def test_a_change_that_many_objects_share_is_one_line(cli):
    def release(version):
        return stream(*(thing("v1", "ServiceAccount", name, labels={"version": version}) for name in "abcde"))

    write(Path(), {"a.yaml": release("1"), "b.yaml": release("2"), "c.yaml": stream(*map(workload, "abc"))})
    assert cli("diff", "a.yaml", "b.yaml").out.count("\n") == 1
    assert len(json.loads(cli("diff", "a.yaml", "b.yaml", "--format=json").out)["differences"]) == 5
    warned = cli("build", "--source=c.yaml").err
    assert (warned.count("[metrics-open]"), "Deployment ns/c:8080" in warned) == (1, True)


def test_a_kustomization_may_have_charts(needs):
    needs("kustomize")
    shutil.move(
        chart(),
        write(Path("k"), {"kustomization.yaml": "helmCharts: [{name: app, releaseName: r}]", "charts/.keep": ""})
        / "charts",
    )
    assert data(sources="k", offline=True)["mode"] == "default"


def recipe(title):
    return re.search(rf"(?s)```\w+ title={re.escape(title)}\n(.*?)```", MANUAL)[1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            '- {name: dns, helm: external-dns, repo: "https://example.com/c", version: 1.15.0, valuesKey: a}',
            ("external-dns", "1.15.0"),
        ),
        ("- helm: cert-manager\n  repo: https://example.com/c\n  version: 'v1.2.3'\n", ("cert-manager", "v1.2.3")),
        ("- {helm: oci://example.com/charts/app, version: 2.0.0-rc.1}", ("example.com/charts/app", "2.0.0-rc.1")),
        ("- {name: dns, version: 1.16.0}\n- {helm: ./chart, version: 1.0.0}", None),
    ],
)
def test_the_manual_s_renovate_rule(text, expected):
    patterns = [
        pattern for each in json.loads(recipe("renovate.json"))["customManagers"] for pattern in each["matchStrings"]
    ]
    found = [(each["depName"], each["currentValue"]) for pattern in patterns for each in re2.finditer(pattern, text)]
    assert found == ([expected] if expected else [])


def test_the_manual_s_way_to_publish_a_rendered_branch_runs_again_and_again(tmp_path):
    git("init", "--bare", "origin.git"), git("clone", "origin.git", "work")
    for number, name in enumerate(("a", "b", "b")):
        work = write(
            tmp_path / "work", {"render.yaml": "sources: [in.yaml]", "in.yaml": config_map(name), "run": str(number)}
        )
        git("-C", work, "add", "render.yaml", "in.yaml", "run"), git("-C", work, "commit", "-m", "a")
        subprocess.run(["sh", "-c", recipe("publish.sh")], cwd=work, check=True, capture_output=True)
        listed = git("-C", "origin.git", "ls-tree", "-r", "--name-only", "rendered").split()
        assert listed == ["out/default/.render-files", f"out/default/40-configmap_ns_{name}.yaml"]
