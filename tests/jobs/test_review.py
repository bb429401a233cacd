"""`diff --base` skips only what it has proved equal, and its old side reads only the old revision."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import render
from tests.objects import config_map, git, stream, workload, write

# For each file, its versions. The first is the committed one.
VERSIONS = {
    "apps/web/app.yaml.j2": ['{% include "_part.j2" %}', '{% include "_" ~ "part.j2" %}', '{% include "_other.j2" %}'],
    "_part.j2": [
        stream(config_map(text='{{ file("../../conf/text") }}', version="v{{ values.version }}")),
        stream(config_map(text="fixed", version="v{{ values.version }}", image="{{ images.app }}")),
    ],
    "_other.j2": [stream(config_map(version="w{{ values.version }}"))],
    "conf/text": ["one", "two"],
    "conf/unread": ["one", "two"],
    "values.yaml": ["version: 1.10", "version: 1.1", "version: '1.10'", "version: 1.10 # A comment."],
    "apps/plain.yaml": [stream(workload()), stream(workload(image="example.com/app:0.5")), stream(workload("other"))],
    "bundle.yaml": ["images: {app: 'example.com/app:2'}", "images: {app: 'example.com/app:3'}"],
    "patch.yaml": ["metadata: {labels: {a: b}}", "metadata: {labels: {a: c}}"],
    "render.yaml": [
        "sources: [apps]\nvaluesFiles: [values.yaml]\nbundle: bundle.yaml\n" + more
        for more in ("patches: [{path: patch.yaml, target: {kind: ConfigMap}}]", "", "namespace: moved")
    ],
}


def commit(*folder):
    for step in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Change"]):
        git(*(["-C", *folder] if folder else []), *step)


@settings(max_examples=40)
@given(st.dictionaries(st.sampled_from(sorted(VERSIONS)), st.integers(0, 11), max_size=2))
def test_a_review_equals_the_difference_of_two_full_builds(tmp_path_factory, changes):
    folder = write(tmp_path_factory.mktemp("project"), {name: texts[0] for name, texts in VERSIONS.items()})
    commit(str(folder))
    before = render.build(project=folder)
    write(folder, {name: VERSIONS[name][index % len(VERSIONS[name])] for name, index in changes.items()})
    [review] = render.review("HEAD", project=folder)
    assert review.differences == render.diff(before, render.build(project=folder))


@pytest.mark.parametrize("source", ["link.yaml", "linked/c.yaml", "{here}/real/c.yaml", "{here}/real/*.yaml"])
def test_an_absolute_path_or_link_into_the_repository_is_read_as_it_was(cli, tmp_path, source):
    write(tmp_path, {"real/c.yaml": config_map(a="old"), "render.yaml": f"sources: ['{source.format(here=tmp_path)}']"})
    Path("link.yaml").symlink_to(tmp_path / "real/c.yaml"), Path("linked").symlink_to(tmp_path / "real")
    commit()
    write(tmp_path, {"real/c.yaml": config_map(a="new")})
    assert "old -> new" in cli("diff", "--base=HEAD").out


@pytest.mark.parametrize("source", ["links", "../outside/c.yaml", "{here}/outside"])
def test_a_file_outside_the_repository_is_refused(cli, tmp_path, monkeypatch, source):
    files = {"outside/c.yaml": config_map(), "repo/render.yaml": f"sources: ['{source.format(here=tmp_path)}']"}
    write(tmp_path, {**files, "repo/links/own.yaml": config_map("own")})
    monkeypatch.chdir("repo")
    Path("links/c.yaml").symlink_to(tmp_path / "outside/c.yaml")
    commit()
    run = cli("diff", "--base=HEAD")
    assert (run.status, "the repository" in run.err) == (2, True)


def test_a_submodule_is_included_or_named(cli, tmp_path, monkeypatch):
    write(tmp_path, {"up/a.yaml": config_map("a"), "up/b.yaml": config_map("b")})
    write(tmp_path, {"repo/render.yaml": "sources: [m]", "repo/m/own.yaml": config_map("own")})
    commit("up")
    monkeypatch.chdir("repo")
    git("init", "-q"), git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../up", "m/up.io")
    commit()
    assert cli("diff", "--base=HEAD").status == 0
    os.remove("m/up.io/b.yaml"), commit("m/up.io")
    assert "ConfigMap ns/b: removed" in cli("diff", "--base=HEAD").out

    shutil.rmtree("m/up.io"), shutil.rmtree(".git/modules")
    assert "the submodule m/up.io lacks the commit" in cli("diff", "--base=HEAD").err


def test_inside_a_hook_of_a_second_work_tree(cli, tmp_path, monkeypatch):
    write(tmp_path, {"first/deploy/render.yaml": "sources: [c.yaml]", "first/deploy/c.yaml": config_map()})
    commit("first"), git("-C", "first", "worktree", "add", "-q", "../second")
    monkeypatch.chdir("second")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "first/.git/worktrees/second"))
    assert cli("diff", "--base=HEAD", "-f", "deploy").status == 0


def test_an_error_in_the_base_says_so(cli):
    write(Path(), {"render.yaml": "sources: [a.j2]", "a.j2": "{{ fail('broken') }}"})
    git("init", "-q"), git("add", "."), git("commit", "-qm", "Start")
    write(Path(), {"a.j2": stream(workload())})
    assert "This is in HEAD, which must build too" in cli("diff", "--base=HEAD").err
