import json
import os
import shutil
import subprocess

import pytest

import render
from tests.objects import all_of, config_map, containers, one, stream, thing, workload, write


@pytest.mark.parametrize("source", ["chart", "{helm: chart, release: app}", "{helm: chart, values: {tag: '2'}}"])
def test_a_chart_as_a_source(chart, source):
    values = "" if "values" in source else "values: {tag: '2'}"
    write(chart, {"render.yaml": f"sources: [{source}]\nnamespace: apps\nprotect: [app]\n{values}"})
    result = render.build()
    assert containers(result)[0]["image"] == "example.com/app:2"
    assert (
        one(result, "ClusterRoleBinding")["subjects"][0]["namespace"]
        == one(result, "Deployment")["metadata"]["namespace"]
        == "apps"
    )
    assert {each["metadata"]["namespace"] for each in all_of(result, "ConfigMap")} == {"elsewhere"}


def test_helm_s_complaint_is_passed_on(chart, cli):
    write(chart, {"render.yaml": "sources:\n- helm: chart", "chart/templates/bad.yaml": "{{ fail `no good` }}"})
    assert cli("build").err.startswith(
        "error: render.yaml:2: helm failed: Error: execution error at (app/templates/bad.yaml:1:3): no good"
    )


def test_a_kustomization_as_a_source(needs, tmp_path):
    needs("kustomize")
    files = {"k/kustomization.yaml": "resources: [app.yaml]\nnamePrefix: my-", "k/app.yaml": workload()}
    write(tmp_path, {"render.yaml": "sources: [{kustomize: k}]\nprotect: [my-app]", **files})
    assert len(containers(render.build(project=tmp_path), "my-app")) == 2


SHOW = {
    "chart/templates/show.yaml": stream(
        thing("v1", "ConfigMap", "show", None)
        | {"data": {"a": "{{ .Release.Name }} {{ .Release.Namespace }} {{ .Values.tag }}"}}
    )
}


def shown(target=None, **options):
    return one(render.build(target, **options), "ConfigMap", "show")["data"]["a"].split()


def test_the_name_comes_from_the_chart_and_nothing_from_the_kubeconfig(chart, monkeypatch):
    context = {"current-context": "c", "contexts": [{"name": "c", "context": {"namespace": "mine", "cluster": "c"}}]}
    write(chart, {**SHOW, "render.yaml": "sources: [chart]", "kubeconfig": json.dumps(context)})
    monkeypatch.setenv("KUBECONFIG", str(chart / "kubeconfig"))
    monkeypatch.setenv("HELM_NAMESPACE", "theirs")
    assert shown() == ["app", "default", "1"]
    subprocess.run(["helm", "package", "chart"], check=True, capture_output=True)
    write(chart, {"render.yaml": "sources: [{helm: app-1.0.0.tgz}]"})
    assert shown() == ["app", "default", "1"]


def test_the_more_specific_layer_of_values_wins(chart):
    source = "sources: [{helm: chart, valuesFiles: [file.yaml]}]"
    config = (
        f"{source}\nvalues: {{tag: top}}\ntargets:\n  a:\n  b: {{{source}}}\n  c: {{{source}, values: {{tag: own}}}}"
    )
    write(chart, {**SHOW, "render.yaml": config, "file.yaml": "tag: file"})
    assert [shown(target)[2] for target in "abc"] == ["top", "file", "own"]
    assert shown("b", values={"tag": "caller"})[2] == "caller"


def test_values_that_the_chart_does_not_get_or_never_mentions_are_errors(chart, cli):
    write(chart, {"render.yaml": "sources: [{helm: chart, values: {tag: '2'}}]", "all.yaml": "sources: [chart]"})
    assert "no source reads the value `tag`" in cli("build", "--set=tag=3").err
    assert "did you mean 'tag'" in cli("build", "-f", "all.yaml", "--set=tags=3").err


@pytest.mark.parametrize(
    ("hooks", "is_kept"),
    [
        ("pre-delete", False),
        ("post-delete, pre-rollback", False),
        ("pre-delete,post-install", True),
        ("pre-upgrade", True),
    ],
)
def test_hooks_that_an_install_would_not_run_are_left_out(chart, hooks, is_kept):
    hook = thing("v1", "ConfigMap", "hook", annotations={"helm.sh/hook": hooks})
    write(chart, {"render.yaml": "sources: [chart]", "chart/templates/more.yaml": hook})
    assert bool(all_of(render.build(), "ConfigMap", "hook")) == is_kept


@pytest.mark.parametrize(
    ("template", "password"),
    [
        ("a: {{ .Values.password }}", "*hunter2"),
        ("{{ fail (printf `bad %s` .Values.password) }}", "hunter2"),
        ("{{ fail (b64enc .Values.password) }}", "hunter2"),
        ("a: {{ .Values.password }}", "{{hunter2: b}}"),
    ],
)
def test_helm_s_complaint_shows_no_value(chart, cli, template, password):
    config = f"sources: [chart]\nvalues: {json.dumps({'password': password})}"
    write(chart, {"render.yaml": config, "chart/templates/bad.yaml": template})
    run = cli("build")
    assert (run.status, "bad.yaml" in run.err) == (2, True)
    assert "hunter2" not in run.err and "aHVudGVyMg" not in run.err


def test_a_misspelt_key_is_an_error_at_any_depth_but_a_free_form_map_takes_any(chart, cli):
    template = "{{ $all := .Values }}# {{ .Values.server.replicaCount }} {{ toJson .Values.server.labels }}"
    own = "sources: [{helm: chart, values: {server: {replicaCuont: 2}}}]"
    write(chart, {"render.yaml": "sources: [chart]", "own.yaml": own, "chart/templates/more.yaml": template})
    assert "did you mean 'replicaCount'" in cli("build", "--set=server.replicaCuont=2").err
    assert "did you mean 'replicaCount'" in cli("build", "-f", "own.yaml").err
    assert cli("build", "--set=server.labels.team=a").status == 0


@pytest.mark.parametrize(
    ("call", "value"),
    [
        ("tpl .Values.tag .", "a{{hunter2}}b"),
        ("fail (upper .Values.tag)", "hunter2"),
        ("fail .Values.tag", "hunter2.txt!"),
    ],
)
def test_a_value_is_kept_out_of_helm_s_error_in_the_form_that_the_chart_gave_it(chart, cli, call, value):
    write(chart, {"render.yaml": "sources: [chart]", "chart/templates/bad.yaml": f"{{{{ {call} }}}}"})
    run = cli("build", f"--set=tag={value}")
    assert ("helm failed" in run.err, "hunter" in run.err.lower()) == (True, False)


@pytest.mark.parametrize("helm", ["helm", "helm3"])
def test_a_long_whole_number_reaches_the_chart_whole(chart, cli, needs, monkeypatch, helm):
    needs(helm)
    (chart / "bin").mkdir(), (chart / "bin/helm").symlink_to(shutil.which(helm))
    monkeypatch.setenv("PATH", f"{chart}/bin{os.pathsep}{os.environ['PATH']}")
    shown = '{{ .Values.tag }} {{ .Values.password }} {{ range index .Values "a.b" }}{{ .id }}{{ .name }} {{ end }}'
    config = "sources: [chart]\nvalues: {password: 48151623, a.b: [{id: 1, name: x}, {id: 1000660000, name: z}]}"
    write(chart, {"render.yaml": config, "chart/templates/numbers.yaml": stream(config_map("numbers", shown=shown))})
    assert "20270104 48151623 1x 1000660000z" in " ".join(cli("build", "--set", "tag=20270104").out.split())


def test_a_missing_values_file_is_named_with_its_cause(chart, cli):
    write(chart, {"render.yaml": "sources: [{helm: chart, valuesFiles: ['{{ target }}.yaml']}]"})
    assert "{{ target }}.yaml: No such file or directory\n  fix: paths are not templates" in cli("build").err


@pytest.mark.parametrize(
    "kustomization",
    [
        "resources: ['http://127.0.0.1:9/a.yaml']",
        "components: ['127.0.0.1:9/shop.git//base']",
        "patches: [{path: 'http://127.0.0.1:9/a.yaml'}]",
        "configMapGenerator: [{name: a, files: ['a=http://127.0.0.1:9/a']}]",
        "transformers: [plugin.yaml]",
    ],
)
def test_offline_kustomize_is_not_run_on_what_it_would_download(cli, tmp_path, kustomization):
    files = {"top/kustomization.yaml": "resources: [../base]", "base/kustomization.yaml": kustomization}
    plugin = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: a}\npath: http://127.0.0.1:9/a.yaml"
    write(tmp_path, {**files, "base/plugin.yaml": plugin, "render.yaml": "sources: [top]"})
    assert "kustomize would download it" in cli("build", "--offline").err
