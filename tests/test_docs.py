"""The manual runs. On each page, in order: a block with `title=FILE` is saved, and `python` and `console` run."""

import doctest
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

from render.options.keys import StepSettings
from render.project.file import Project
from scripts import reference
from tests.objects import write

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: title=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def install(folder):
    """What pip would record of the package in this folder: its entry points."""
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    groups = "".join(
        f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in entries.items())
        for group, entries in project["entry-points"].items()
    )
    write(
        folder / "package.dist-info", {"METADATA": f"Name: {project['name']}\nVersion: 1\n", "entry_points.txt": groups}
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(console|python)", page.read_text())], ids=lambda page: page.name
)
def test_examples(page, tmp_path, needs):
    needs(*re.findall(r"(?m)^\$ (kustomize|helm) ", page.read_text()))
    tmp_path /= "clone"  # The tutorial works beside it.
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    folder, environment = tmp_path, {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")}
    environment["PYTHONPATH"] = str(tmp_path)
    for language, title, body in BLOCK.findall(page.read_text()):
        if title:
            write(folder, {title: body})
            if title == "pyproject.toml":
                install(folder)
        elif language == "python":
            subprocess.run([sys.executable, "-c", body], cwd=folder, check=True)
        elif language == "yaml" and body.startswith(("sources:", "provider:")):
            assert Project(write(tmp_path / "shown", {"render.yaml": body})).names == ["default"]
        for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", body) if language == "console" else ():
            done = subprocess.run(
                ["bash", "-c", f"exec 2>&1; {command}\npwd"],
                cwd=folder,
                env=environment,
                capture_output=True,
                text=True,
            )
            *lines, where = done.stdout.splitlines(keepends=True)
            folder = Path(where.strip())
            assert doctest.OutputChecker().check_output(expected, "".join(lines), doctest.ELLIPSIS), (
                f"{command}\n{''.join(lines)}"
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"(?m)^#+ (.*)", (page.parent / path).read_text())
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_keys_of_a_config_file_are_all_listed():
    [listed] = re.findall(r"(?s)takes only these keys: (.*?)\. ", (ROOT / "docs/project.md").read_text())
    assert set(re.findall(r"`(\w+)`", listed)) == set(StepSettings.__struct_encode_fields__)


def test_generated_pages_are_current():
    assert {name: (ROOT / "docs" / name).read_text() for name in reference.pages()} == reference.pages()


def test_the_pre_commit_hooks_run(cli):
    cli("init")
    for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
        assert cli(*hook["entry"].split()[1:], *hook.get("args", ())).status == 0
