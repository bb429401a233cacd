import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import render
from render.manifests import inputs, output
from tests.objects import TESTDATA, config_map, secret, snapshot_of, stream, thing, workload, write


def test_only_files_that_render_wrote_are_removed(cli, tmp_path):
    sources = {f"m/{name}.yaml": config_map(name) for name in ("kept", "stale", "edited")}
    write(
        tmp_path,
        {"render.yaml": "sources: [m]\ntargets: {a: , b: }", "other.yaml": "sources: [m]\ntargets: {c: }", **sources},
    )
    cli("build", "-o", "out"), cli("build", "-f", "other.yaml", "-o", "out")
    write(
        tmp_path,
        {"out/a/40-configmap_ns_edited.yaml": "mine now", "out/a/mine.yaml": "mine", "out/a/deep/mine": "mine"},
    )
    for name in ("stale", "edited"):
        (tmp_path / f"m/{name}.yaml").unlink()
    write(tmp_path, {"render.yaml": "sources: [m]\ntargets: {a: }"})
    assert cli("build", "-o", "out").status == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a", "c"]
    kept = [".render-files", "40-configmap_ns_edited.yaml", "40-configmap_ns_kept.yaml", "deep/mine", "mine.yaml"]
    assert list(snapshot_of(tmp_path / "out/a")) == kept

    before = snapshot_of(tmp_path / "out")
    write(tmp_path, sources)
    assert "40-configmap_ns_edited.yaml is in the way" in cli("build", "-o", "out").err
    assert snapshot_of(tmp_path / "out") == before


def test_a_project_does_not_read_its_own_output(cli, tmp_path):
    write(tmp_path, {"render.yaml": "sources: [.]", "app.yaml": workload()})
    assert [
        cli(*command).status for command in (["build", "-o", "out"], ["test", "--update"], ["test"], ["build"])
    ] == [0] * 4


@given(st.lists(st.tuples(*[st.text("aA_-./~: \n\u00e9", max_size=4)] * 3), max_size=8))
def test_no_two_objects_share_a_file_and_none_leaves_the_folder(identities):
    documents = inputs.read([thing("v1", "K" + kind, name, namespace) for kind, namespace, name in identities])
    names = output.file_names(documents)
    assert len({name.casefold() for name in names}) == len(names)
    assert not any("/" in name or name.startswith(".") for name in names)


TWO = {"render.yaml": "sources: [a.yaml]\ntargets: {dev: , prod: }", "a.yaml": config_map("old")}


def test_a_copy_of_a_target_s_folder_survives(cli, tmp_path):
    write(tmp_path, TWO)
    cli("build", "-o", "out")
    shutil.copytree("out/prod", "out/backup")
    kept = snapshot_of("out/backup")
    write(tmp_path, {"render.yaml": "sources: [a.yaml]\ntargets: {dev: }"})
    assert cli("build", "-o", "out").status == 0
    assert (sorted(os.listdir("out")), snapshot_of("out/backup")) == (["backup", "dev"], kept)

    write(tmp_path, {"render.yaml": "sources: [a.yaml]\ntargets: {backup: }"})
    assert "is a copy of the output of the target `prod`" in cli("build", "-o", "out").err


def test_another_project_s_target_is_not_replaced_but_a_project_may_move(cli, tmp_path):
    write(tmp_path / "one", TWO), write(tmp_path / "other", {**TWO, "a.yaml": config_map("theirs")})
    cli("build", "-f", "one", "-o", "out")
    before = snapshot_of("out")
    assert "was written by one/render.yaml" in cli("build", "-f", "other", "-o", "out").err
    assert snapshot_of("out") == before

    os.rename("one", "moved")
    write("moved", {"render.yaml": "sources: [a.yaml]\ntargets: {dev: }"})
    run = cli("build", "-f", "moved", "-o", "out")
    assert (run.status, "out/prod does not say that this project wrote it" in run.err) == (0, True)
    assert sorted(os.listdir("out")) == ["dev", "prod"]


@pytest.mark.parametrize("source", ["out/base", "out/last/40-configmap_ns_b.yaml"])
def test_output_that_has_become_a_source_is_kept(cli, tmp_path, source):
    config = "targets: {base: {sources: [a.yaml]}, last: {sources: [b.yaml]}}"
    write(tmp_path, {"render.yaml": config, "a.yaml": config_map("a"), "b.yaml": config_map("b")})
    cli("build", "-o", "out")
    write(tmp_path, {"render.yaml": f"targets: {{last: {{sources: [{source}], namespace: new}}}}"})
    assert [cli("build", "-o", "out").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("sources", ["[.]", "['**/*.yaml']", "[prod]"])
def test_sources_inside_an_output_folder_stay_sources(cli, tmp_path, sources):
    write(
        tmp_path, {"p/render.yml": f"sources: {sources}\ntargets: {{prod: }}", "p/prod/mine.yaml": config_map("mine")}
    )
    for _ in range(2):
        assert cli("build", "-f", "p/render.yml", "-o", "p", "--force").err == "Wrote 1 object of 1 target to p\n"
    assert sorted(os.listdir("p/prod")) == [".render-files", "40-configmap_ns_mine.yaml", "mine.yaml"]


def test_a_source_is_never_taken_for_the_output_that_equals_it(cli, tmp_path):
    write(tmp_path, {"render.yaml": "sources: [default]", "default/40-configmap_ns_a.yaml": config_map("a")})
    assert "is a source, and would be replaced" in cli("build", "-o", ".").err


def test_another_project_s_output_can_be_a_source(cli, tmp_path):
    write(
        tmp_path,
        {"base/render.yaml": "sources: [a.yaml]", "base/a.yaml": config_map(), "render.yaml": "sources: [vendor]"},
    )
    cli("build", "-f", "base", "-o", "vendor")
    assert len(render.build().objects) == 1


def test_only_its_owner_may_read_a_file_with_a_secret(cli, tmp_path):
    nested = config_map("nested", **{"s.yaml": stream(secret(a="b"))})
    write(tmp_path, {"render.yaml": "sources: [a.yaml]", "a.yaml": stream(secret(a="b"), nested, config_map())})
    for _ in range(2):
        cli("build", "-o", "out")
        modes = {path.name: path.stat().st_mode & 0o077 for path in tmp_path.glob("out/default/*.yaml")}
        assert [name for name, mode in modes.items() if mode] == ["40-configmap_ns_settings.yaml"]
        (tmp_path / "out/default/40-secret_ns_keys.yaml").chmod(0o644)


def test_a_folder_of_format_1_is_taken_over_and_nothing_unproven_is_removed(cli, tmp_path):
    shutil.copytree(TESTDATA / "format-1", tmp_path, dirs_exist_ok=True)
    dev = snapshot_of("written/dev")
    write(tmp_path, {"render.yaml": "sources: [.]\ntargets: {prod: }", "objects.yaml": config_map("new")})
    run = cli("build", "-o", "written")
    assert (run.status, "written/dev does not say that this project wrote it" in run.err) == (0, True)
    assert list(snapshot_of("written/prod")) == [".render-files", "40-configmap_ns_new.yaml"]
    assert snapshot_of("written/dev") == dev


def test_a_dropped_object_s_file_goes_whatever_its_line_ends_and_an_edited_one_is_named(cli, tmp_path):
    write(tmp_path, {"render.yaml": "sources: [a.yaml]", "a.yaml": stream(*map(config_map, "abc"))})
    cli("build", "-o", "out")
    for path in (tmp_path / "out/default").iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n") + (b"# Mine." if "_c." in path.name else b""))
    write(tmp_path, {"a.yaml": config_map("a")})
    assert "40-configmap_ns_c.yaml is no longer built" in cli("build", "-o", "out").err
    assert sorted(os.listdir("out/default"))[1:] == ["40-configmap_ns_a.yaml", "40-configmap_ns_c.yaml"]
