import pytest
import yaml

import render
from render.kube.stream import parse
from render.manifests import inputs
from tests.objects import config_map, service, stream, workload, write

CRD = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata:\n  name: a.example.com\nspec:\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (stream(service()) + stream(config_map()), "two objects run together"),
        (stream(service()) + CRD, "two objects run together"),
        ("kind: List\nitems:\n- kind: A\n  metadata: {}\n  kind: B\n  metadata: {}\n  apiVersion: v1\n", "with `- `"),
        (CRD + "  group: {{ .Values.group }}\n", "a key is a map"),
        (CRD + "  versions:\n  - {{ .Values.version }}\n", "a key is a map"),
        (CRD + "  group: *group\n", "no finished anchor"),
        (CRD + "  group: !!int a\n", "tagged"),
        (CRD + "  <<: a\n", "`<<` is given"),
        ("\n", "holds no objects"),
        ('{"kind": "\\ud800"}', "half of a character"),
    ],
)
def test_broken_text_is_refused_by_a_build_as_by_a_check(cli, tmp_path, text, message):
    write(tmp_path, {"render.yaml": "sources: [a.yaml]", "a.yaml": text})
    for run in (cli("build"), cli("check", "a.yaml")):
        assert (run.status, message in run.err) == (2, True)


def test_a_marker_may_have_a_comment_with_no_space():
    assert len(inputs.read(f"{stream(service())}---# next\n{stream(config_map())}")) == 2


def test_helm_s_status_lines_are_skipped_and_line_numbers_kept():
    status = f"Pulled: example.com/charts/a:1\nDigest: sha256:{'c' * 64}\n"
    text = f"{status}---\n{stream(config_map())}{status}---\n{stream(workload())}"
    assert render.diff(text, [config_map(), workload()]) == []
    assert inputs.read(text)[0].position().line == 4
    assert "Pulled" not in render.inject(text, "app").to_yaml()


def test_an_edit_to_the_header_of_an_unread_crd_is_kept():
    [document] = inputs.read(CRD + "  group: example.com\n")
    document.metadata["labels"] = {"a": "b"}
    assert yaml.safe_load(document.to_yaml()) == yaml.safe_load(
        CRD.replace("spec:", "  labels: {a: b}\nspec: {group: example.com}")
    )


@pytest.mark.parametrize(
    "order", [("kind", "metadata", "spec"), ("metadata", "spec", "kind"), ("spec", "kind", "metadata")]
)
@pytest.mark.parametrize("new_version", [False, True])
def test_an_edit_to_a_crd_s_header_leaves_the_rest_as_it_was(order, new_version):
    fields = {
        "kind": "kind: CustomResourceDefinition\n",
        "metadata": "metadata:\n  name: a.example.com  # Why.\n# Between.\n",
        "spec": "spec:\n  group:   'example.com'\n",
    }
    text = "".join(fields[key] for key in order) + "apiVersion: apiextensions.k8s.io/v1\n"
    [crd] = parse(text, "a.yaml")
    crd.metadata["labels"] = {"a": "b"}
    expected = text.replace("# Why.\n", "# Why.\n  labels:\n    a: b\n")
    if new_version:
        crd._data["apiVersion"], expected = "apiextensions.k8s.io/v2", expected.replace("/v1", "/v2")
    assert (crd.to_yaml(), crd.deferred) == (expected, not new_version)
