import pytest

import render
from render.manifests import inputs
from tests.objects import config_map, stream, write


def test_linked_folders_are_read_and_each_file_once(cli, tmp_path):
    write(tmp_path, {"m/a.yaml": config_map("a"), "common/b.yaml": config_map("b")})
    (tmp_path / "m/common").symlink_to("../common")
    (tmp_path / "m/loop").symlink_to(".")
    write(tmp_path, {"render.yaml": "sources: [m, 'common/**', m/a.yaml]"})
    assert [each["metadata"]["name"] for each in render.build().objects] == ["a", "b"]
    assert len(inputs.read("m")) == 2
    (tmp_path / "m/gone").symlink_to("../nowhere")
    assert "the link m/gone leads nowhere" in cli("build").err


@pytest.mark.parametrize(
    "files",
    [
        {"m/a.yaml": "", "m/b.yaml": config_map()},
        {"m/a.yaml.j2": " \n", "m/b.yaml": config_map()},
        {"m/a.yaml": "# nothing\n"},
        {"m/a.yaml.j2": "{% if false %}a{% endif %}"},
    ],
)
def test_an_empty_source_is_an_error(cli, tmp_path, files):
    write(tmp_path, {"render.yaml": "sources: [m]", **files})
    assert cli("build", "-o", "out").status == 2


def test_a_file_that_is_commented_out_and_a_template_that_is_switched_off_are_not(cli, tmp_path):
    files = {"m/a.yaml": "# kind: Pod\n", "m/b.j2": "{% if false %}a{% endif %}", "m/c.yaml": config_map()}
    assert len(render.build(project=write(tmp_path, {"render.yaml": "sources: [m]", **files})).objects) == 1


@pytest.mark.parametrize(
    "text",
    [
        "Error: chart not found\n",
        "apiversion: v1\nKind: ConfigMap\n",
        stream(config_map("lost")) + "apiVersion: v1\nkind: List\nitems: []\n",
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a.b.c}\nspec: [*gone]\n",
    ],
)
def test_a_spoilt_file_in_a_folder_is_not_passed_over(cli, tmp_path, text):
    write(tmp_path, {"render.yaml": "sources: [in]", "in/good.yaml": config_map(), "in/spoilt.yaml": text})
    run = cli("build")
    assert (run.status, "in/spoilt.yaml" in run.err) == (2, True)
