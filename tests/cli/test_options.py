"""The command line, --config and the library take the same options."""

import pytest
from msgspec import structs

import render
from render.cli import flags
from render.options import commands
from render.options.keys import TargetSettings
from tests.objects import thing, workload, write

TAKEN = {name: each for name, each in vars(commands).items() if name.endswith("Options")}


def test_each_option_is_a_key_of_the_project_file_and_has_a_flag():
    taken = {name for each in TAKEN.values() for name in each.__annotations__}
    assert taken - {field.name for field in structs.fields(TargetSettings)} == {"config"}
    assert taken ^ flags.OPTIONS.keys() == {"apps", "values"}


def test_the_three_ways_give_one_result(cli, tmp_path):
    patch = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "app"}, "spec": {"replicas": 3}}
    config = "sources: [in.yaml]\nnamespace: far\nmirrors: {example.com: example.org}\npatches: [patch.yaml]\n"
    write(tmp_path, {"in.yaml": workload(), "patch.yaml": patch, "options.yaml": config})
    text = render.build(
        sources="in.yaml", namespace="far", mirrors={"example.com": "example.org"}, patches="patch.yaml"
    ).to_yaml()
    assert all(part in text for part in ("namespace: far", "example.org/app", "replicas: 3"))
    by_flags = cli("build", "--source=in.yaml", "-n", "far", "--mirror=example.com=example.org", "--patch=patch.yaml")
    assert by_flags.out == cli("build", "--config=options.yaml").out == text


@pytest.mark.parametrize(
    "command", ["images in.yaml --deny=schema", "diff in.yaml in.yaml --deny=schema", "matrix in.yaml --waive=schema"]
)
def test_a_command_refuses_an_option_that_it_would_ignore(cli, tmp_path, command):
    write(tmp_path, {"in.yaml": workload()})
    run = cli(*command.split())
    assert (run.status, command.split()[-1].partition("=")[0] in run.err) == (2, True)


def test_so_does_a_function():
    with pytest.raises(render.RenderError, match="there is no option `deny` here"):
        render.audit(workload(), deny="schema")


def test_masks_and_image_fields_share_one_grammar():
    def backup(image):
        return thing("example.com/v1", "Backup", "a", spec={"steps": [{"name": "a", "agent": image}]})

    for path in ("Backup:spec.steps[*].agent", "Backup:spec.steps[a].agent"):
        assert render.images(backup("example.com/a:1"), image_fields=path) == ["example.com/a:1"]
        assert render.diff(backup("a:1"), backup("a:2"), mask=path) == []
    with pytest.raises(render.RenderError):
        render.images(backup("a:1"), image_fields="Backup:spec.steps[")
    with pytest.raises(render.RenderError):
        render.diff(backup("a:1"), backup("a:2"), mask="Backup:spec.steps[")
