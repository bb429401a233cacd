import json
import subprocess

import pytest
import yaml

import render
from tests.objects import all_of, containers, one, pod_template, thing, workload, write


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def documents(text):
    return [each for each in yaml.safe_load_all(text) if each]


@pytest.mark.parametrize(("helm", "renderer"), [("helm", "render"), ("helm3", "render-inject")])
def test_as_a_post_renderer(needs, chart, cli, helm, renderer):
    needs(helm)
    if helm == "helm":
        installed = run(helm, "plugin", "install", cli("helm-plugin").out.strip())
        assert installed.returncode == 0, installed.stderr

    def template(*arguments):
        passed = [f"--post-renderer-args={each}" for each in (*arguments, "--namespace=apps", "--report=report.txt")]
        return run(helm, "template", "app", "chart", "--post-renderer", renderer, *passed)

    done = template("--protect=app")
    assert done.returncode == 0, done.stderr
    assert [each["name"] for each in containers(documents(done.stdout))] == ["main", "kube-rbac-proxy"]
    assert len(all_of(documents(done.stdout), "ConfigMap")) == 2
    assert "annotations" not in one(documents(done.stdout), "ClusterRoleBinding")["metadata"]
    assert "# Source: app/templates/app.yaml" in done.stdout
    assert "added kube-rbac-proxy" in (chart / "report.txt").read_text()

    for mistake, message in (("--protect=apq", "did you mean 'app'"), ("--protekt=app", "did you mean '--protect'")):
        assert template(mistake).returncode != 0
        assert message in (chart / "report.txt").read_text()


def function_config(workload):
    exec_render = {"config.kubernetes.io/function": "exec: {path: render-inject}"}
    return thing(
        "manifest-render/v1", "Inject", "protect", None, {"protect": [{"workload": workload}]}, annotations=exec_render
    )


def test_as_a_kustomize_function(needs, tmp_path):
    needs("kustomize")
    files = {"kustomization.yaml": "resources: [app.yaml]\ntransformers: [protect.yaml]", "app.yaml": workload()}
    command = ("kustomize", "build", "--enable-alpha-plugins", "--enable-exec", tmp_path)
    write(tmp_path, {**files, "protect.yaml": function_config("app")})
    done = run(*command)
    assert done.returncode == 0, done.stderr
    assert render.diff(done.stdout, render.inject(workload(), "app")) == []
    write(tmp_path, {"protect.yaml": function_config("apq")})
    assert "did you mean 'app'" in run(*command).stderr


def test_internal_annotations_pass_through_and_are_not_copied(cli):
    app, internal = workload(args=None), {"internal.config.kubernetes.io/id": "1"}
    app["metadata"]["annotations"] = internal
    request = {
        "apiVersion": "config.kubernetes.io/v1",
        "kind": "ResourceList",
        "items": [app],
        "functionConfig": function_config("app"),
    }
    answer = yaml.safe_load(cli("inject", "--keep-bind", stdin=json.dumps(request)).out)
    assert answer["kind"] == "ResourceList"
    assert [each["metadata"].get("annotations") for each in answer["items"]] == [internal, None, None, None, None]
    assert len(pod_template(answer["items"][0])["spec"]["containers"]) == 2
    assert [(each["severity"], each["resourceRef"]["kind"]) for each in answer["results"]] == [
        ("warning", "Deployment")
    ]


def test_a_resource_list_keeps_its_comments():
    items = yaml.safe_dump({"items": [workload()]}).replace("namespace: ns", "namespace: ns # kpt-set: ${space}")
    text = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n" + items
    assert "namespace: ns # kpt-set: ${space}" in render.inject(text, "app").to_yaml()
