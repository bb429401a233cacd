import pytest

import render
from render.manifests import inputs
from tests.objects import TESTDATA, config_map, containers, one, service, snapshot_of, stream, thing, workload, write

TEMPLATE = stream(config_map(all="{{ values | to_json }}"))
ERRORS = sorted(TESTDATA.glob("errors/*/render.yaml"))


@pytest.mark.parametrize("project", ERRORS, ids=lambda path: path.parent.name)
def test_error_messages(cli, project, monkeypatch, tmp_path, request):
    """A case is a folder with a project that must not build, and the whole message in error.txt."""
    monkeypatch.chdir(project.parent)
    run = cli("build", "-o", tmp_path / "out")
    if request.config.option.update_snapshots:
        project.with_name("error.txt").write_text(run.err)
    assert run == (2, "", project.with_name("error.txt").read_text())
    assert list(tmp_path.iterdir()) == []


def test_the_stream_is_in_apply_order_and_keeps_untouched_documents(cli, tmp_path):
    untouched = "# A comment\napiVersion:   v1\nkind: Namespace\nmetadata: {name: 'ns'}  # here\n"
    hook = thing("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "hook", None)
    write(
        tmp_path,
        {
            "render.yaml": "sources: [all.yaml]\nprotect: [app]",
            "all.yaml": f"{stream(hook, workload())}---\n{untouched}",
        },
    )
    out = cli("build").out
    assert out.startswith(f"---\n{untouched}---\n")
    kinds = ["Namespace", "ClusterRole", "ClusterRole", "ClusterRoleBinding", "Service", "Deployment", hook["kind"]]
    assert [each.kind for each in inputs.read(out)] == kinds
    cli("build", "-o", "out")
    assert [each.kind for each in inputs.read(tmp_path / "out/default")] == kinds


def test_error_findings_stop_the_build(cli, tmp_path):
    config = "sources: [app.yaml]\ntargets: {good: , bad: {sources: [app.yaml, service.yaml]}}"
    write(tmp_path, {"render.yaml": config, "app.yaml": workload(), "service.yaml": service(target="nowhere")})
    assert cli("build", "bad")[:2] == cli("build", "-o", "out")[:2] == (1, "")
    assert not (tmp_path / "out").exists()
    assert cli("build", "bad", "--waive", "target-port-unknown:app").status == 0
    assert "-o DIR" in cli("build").err


def test_a_duplicate_key_is_an_error_in_a_template_and_a_warning_elsewhere(cli, tmp_path):
    text = stream(config_map(a="first")) + "  a: last\n"
    write(
        tmp_path,
        {"render.yaml": "targets: {own: {sources: [a.j2]}, theirs: {sources: [a.yaml]}}", "a.j2": text, "a.yaml": text},
    )
    assert cli("build", "own").err.startswith(
        "a.j2:8: error: ConfigMap ns/settings: `data.a` is set at line 7 and again at line 8"
    )
    result = render.build("theirs")
    assert (result.objects[0]["data"], result.findings[0].severity) == ({"a": "last"}, "warning")


def test_every_core_gives_the_same_bytes(cli, tmp_path):
    targets = "".join(f"  t{number}: {{values: {{n: {number}}}}}\n" for number in range(20))
    write(
        tmp_path,
        {
            "render.yaml": f"sources: [t.j2, app.yaml]\nprotect: [app]\ntargets:\n{targets}",
            "t.j2": TEMPLATE,
            "app.yaml": workload(),
        },
    )
    assert cli("build", "-o", "one", "-j", "1").status == cli("build", "-o", "many", "-j", "3").status == 0
    assert snapshot_of(tmp_path / "one") == snapshot_of(tmp_path / "many")
    write(tmp_path, {"t.j2": TEMPLATE + "# {{ 1 // (values.n - 13) }}"})
    assert (
        "t.j2:8: the expression failed: integer division or modulo by zero (target t13)"
        in cli("build", "-o", "many", "-j", "3").err
    )
    assert snapshot_of(tmp_path / "one") == snapshot_of(tmp_path / "many")


def test_a_placeholder_image_is_an_error_only_when_used(tmp_path):
    bundle = "images: {manager: 'example.com/m:1', later: <placeholder>}"
    write(
        tmp_path,
        {
            "render.yaml": "bundle: b.yaml\nsources: [a.j2]",
            "b.yaml": bundle,
            "a.j2": workload(image="{{ images[values.name] }}"),
        },
    )
    assert containers(render.build(project=tmp_path, values={"name": "manager"}))[0]["image"] == "example.com/m:1"
    with pytest.raises(render.RenderError, match=r"b\.yaml:1: the image `later` is '<placeholder>'"):
        render.build(project=tmp_path, values={"name": "later"})


def test_objects_are_plain_data(tmp_path):
    write(tmp_path, {"render.yaml": "sources: [a.yaml]", "a.yaml": config_map(a="${A}")})
    assert type(one(render.build(project=tmp_path), "ConfigMap")["data"]["a"]) is str
