"""`build -o` leaves alone the targets that have not changed."""

import os
import random
import shutil
from pathlib import Path

import pytest

import render
from render.system import plugins
from render.yamlio.writer import dump
from tests.objects import secret, snapshot_of, stream, thing, workload, write

KINDS_OF_CHANGE = 16


def built(**options):
    return [each.target for each in render.write("out", **options) if not each.is_unchanged]


def edit(path, old, new):
    Path(path).write_text(Path(path).read_text().replace(old, new))


class Shop:
    """A project, and changes to it and to its output."""

    def __init__(self, chance):
        self.chance = chance
        self.targets = {name: {"values": {"tag": "1"}} for name in "abc"}
        self.top = {"sources": ["chart", "in"], "values": {"size": 1}}
        self.files = {
            "in/a.yaml.j2": stream(workload("own", image="example.com/own:{{ values.size }}")) + "{% include '_b' %}",
            "in/_b": "",
        }

    def save(self):
        write(Path(), {**self.files, "render.yaml": dump({**self.top, "targets": self.targets})})

    def change(self, which):
        pick, word = self.chance.choice, f"w{self.chance.randrange(3)}"
        target, written = self.targets[pick(sorted(self.targets))], sorted(Path("out").rglob("*.yaml"))
        listed = pick(written)
        changes = [
            lambda: target["values"].update(tag=word),
            lambda: target["values"].update({word: 1}),
            lambda: target.update(namespace=word),
            lambda: target.update(protect=pick([[], ["own"]])),
            lambda: target.update(mirrors={"example.com": f"{word}.test"}),
            lambda: target.update(layout="sources") if "layout" not in target else target.pop("layout"),
            lambda: target.update(waive=[{"check": "metrics-open", "until": pick(["2001-01-01", "2999-01-01"])}]),
            lambda: self.top["values"].update(size=word),
            lambda: self.targets.update({word: {"values": {}}}),
            lambda: self.targets.pop(word, None),
            lambda: self.files.update({"in/_b": "---\n" + stream(secret(k=word))}),
            lambda: self.files.update({"chart/values.yaml": f"tag: {word}"}),
            lambda: listed.write_text(listed.read_text() + "# edited\n"),
            listed.unlink,
            lambda: (listed.unlink(), edit(Path(*listed.parts[:2], ".render-files"), f"{listed.name}\n", "gone\n")),
            lambda: [path.chmod(0o644) for path in written],
        ]
        assert len(changes) == KINDS_OF_CHANGE
        changes[which]()


@pytest.mark.parametrize("seed", range(3))
def test_the_result_is_always_that_of_a_fresh_build(chart, seed):
    shop = Shop(random.Random(seed))
    shop.save(), built()
    spared = 0
    for which in shop.chance.sample(range(KINDS_OF_CHANGE), KINDS_OF_CHANGE):
        shop.change(which), shop.save()
        shutil.rmtree("twin", ignore_errors=True), shutil.copytree("out", "twin")
        spared += len(shop.targets) - len(built())
        render.write("twin", force=True)
        assert snapshot_of("out") == snapshot_of("twin")
        assert [path.stat().st_mode for path in sorted(Path("out").rglob("*"))] == [
            path.stat().st_mode for path in sorted(Path("twin").rglob("*"))
        ]
    assert spared


@pytest.fixture
def two(chart):
    write(chart, {"render.yaml": "sources: [chart]\ntargets: {a: {values: {tag: one}}, b: {values: {tag: two}}}\n"})
    assert built() == ["a", "b"]


def test_only_what_changed_is_built_and_said(two, cli):
    edit("render.yaml", "two", "three")
    assert cli("build", "-o", "out").err.splitlines()[-2:] == [
        "Wrote 2 objects of 1 target to out",
        "1 target unchanged in out; --force shows their warnings and notes again (2)",
    ]
    assert (built(), built(force=True)) == ([], ["a", "b"])


def test_a_clone_elsewhere_is_unchanged_too(two, tmp_path_factory):
    clone = shutil.copytree(Path(), tmp_path_factory.mktemp("far") / "clone")
    assert all(each.is_unchanged for each in render.write(clone / "out", project=clone))


def test_random_keys_stay(two):
    write(
        Path(),
        {"chart/templates/key.yaml": stream(secret(k="{{ randAlpha 20 }}"))},
    )
    built()
    before = snapshot_of("out")
    assert (built(), snapshot_of("out") == before) == ([], True)
    assert (built(force=True), snapshot_of("out") == before) == (["a", "b"], False)


def test_another_version_of_ours_or_of_helm_builds_again(two, monkeypatch, tmp_path):
    monkeypatch.setattr("render.jobs.unchanged.__version__", "99")
    assert built() == ["a", "b"]
    script = f'#!/bin/sh\ntest "$1" = version && echo v9 && exit\nexec {shutil.which("helm")} "$@"\n'
    write(tmp_path, {".bin/helm": script}), (tmp_path / ".bin/helm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/.bin{os.pathsep}{os.environ['PATH']}")
    assert (built(), built()) == (["a", "b"], [])


def test_a_new_or_edited_plug_in_builds_again(two, monkeypatch, tmp_path):
    files = {
        "own_check.py": "from render.checks import Check\nCHECK = Check('own', lambda wiring: [])\n",
        "own-1.dist-info/METADATA": "Name: own\nVersion: 1\n",
        "own-1.dist-info/entry_points.txt": "[render.checks]\nown = own_check:CHECK\n",
    }
    monkeypatch.syspath_prepend(write(tmp_path / "site", files))
    monkeypatch.setattr(plugins, "entry_points", plugins.entry_points.__wrapped__)
    assert (built(), built()) == (["a", "b"], [])
    edit("site/own_check.py", "[]", "()")
    assert built() == ["a", "b"]


def test_a_waiver_that_ends_builds_again(two, monkeypatch):
    options = {"deny": "metrics-open", "waive": {"check": "metrics-open", "until": "2999-01-01"}}
    assert (built(**options), built(**options)) == (["a", "b"], [])
    monkeypatch.setattr("render.wiring.waivers.Waiver.has_ended", True)
    with pytest.raises(render.FindingsError, match="metrics-open"):
        built(**options)


def test_a_misspelt_value_is_still_an_error(cli):
    write(Path(), {"a.j2": stream(workload(image="a:{{ values.version }}"))})
    write(Path(), {"render.yaml": "sources: [a.j2]\ntargets: {a: {values: {version: 1}}, b: {values: {version: 2}}}\n"})
    built()
    edit("render.yaml", "targets:", "values: {versoin: 3}\ntargets:")
    with pytest.raises(render.RenderError, match="did you mean 'version'"):
        built()


def test_a_password_that_the_files_do_not_show_is_not_digested(two):
    write(
        Path(),
        {"chart/templates/a.yaml": stream(secret(k="{{ sha256sum .Values.password }}"))},
    )
    options = {"values": {"password": "hunter2hunter2"}}
    assert (built(**options), built(**options)) == (["a", "b"], ["a", "b"])
    assert "fingerprint" not in Path("out/a/.render-files").read_text()
    edit("chart/templates/a.yaml", "sha256sum ", "")
    assert (built(**options), built(**options)) == (["a", "b"], [])


def test_a_value_from_the_caller_that_a_chart_hashes_is_not_digested(two):
    write(Path(), {"chart/templates/a.yaml": stream(secret(k="{{ sha256sum .Values.word }}"))})
    assert [built(values={"word": "Zq8x1"}) for _ in range(2)] == [["a", "b"]] * 2
    write(Path(), {"chart/values.yaml": "word: a"})
    assert [built(values={"tag": "shown"}) for _ in range(2)] == [["a", "b"], []]


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("a.bak", False),
        ("deep/a.bak", False),
        ("notes/a", False),
        ("top/a.md", False),
        ("top/b/a.md", True),
        ("b/notes", True),
    ],
)
def test_only_the_files_that_helm_reads_count(two, path, counts):
    names = stream(
        thing("v1", "ConfigMap", "names") | {"data": {"all": "{{ range $name, $_ := .Files }}{{ $name }} {{ end }}"}}
    )
    write(Path("chart"), {".helmignore": "# Notes.\n*.bak\nnotes/\n/top/*.md\n", "templates/names.yaml": names})
    built()
    write(Path("chart"), {path: "a"}), Path("chart/empty").mkdir()
    assert bool(built()) is counts
    assert (path in render.build("a").to_yaml()) is counts
