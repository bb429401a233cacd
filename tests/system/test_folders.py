import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import render
from render.system import folders
from tests.objects import config_map, limited, snapshot_of, stream, write


@pytest.fixture(params=[["build", "-o", "golden"], ["test", "--update"]], ids=["build", "test"])
def writer(request, cli, tmp_path):
    """A command that rewrites two folders, their old and new contents, and a file of the user's in each."""
    template = stream(*(config_map(f"m{number}", a="{{ values.v }}") for number in range(3)))
    write(
        tmp_path,
        {
            "render.yaml": "sources: [a.j2]\ntargets: {a: , b: }",
            "a.j2": template,
            "golden/a/mine.txt": "a",
            "golden/b/mine.txt": "b",
        },
    )
    states = {}
    for value in ("new" * 999, "old"):
        assert cli(*request.param, f"--set=v={value}").status == 0
        states[value[:3]] = {name: snapshot_of(tmp_path / "golden" / name) for name in "ab"}
    return request.param, states


def state_of(folder, states):
    return [next(key for key in states if states[key][name] == snapshot_of(folder / "golden" / name)) for name in "ab"]


KILL_AT = """
import os, sys
from render.cli import run
left = int(sys.argv.pop(1))
def hook(event, arguments):
    global left
    if event.startswith(("os.", "ctypes.", "open")) and "golden" in str(arguments) and (left := left - 1) < 0:
        os.kill(os.getpid(), 9)
sys.addaudithook(hook)
run()
"""


def test_a_kill_at_any_step_leaves_each_folder_whole(cli, tmp_path, writer):
    command, states = writer
    seen = set()
    for step in range(0, 999, 3):
        done = subprocess.run(
            [sys.executable, "-c", KILL_AT, str(step), *command, "--set=v=" + "new" * 999], capture_output=True
        )
        seen.update(state_of(tmp_path, states))
        assert cli(*command, "--set=v=old").status == 0
        assert sorted(path.name for path in (tmp_path / "golden").iterdir()) == ["a", "b"]
        if done.returncode == 0:
            break
    assert step > 20
    assert seen == {"old", "new"}


def test_a_full_disk_changes_nothing(tmp_path, writer):
    command, states = writer
    done = subprocess.run(
        ["render", *command, "--set=v=" + "new" * 999],
        capture_output=True,
        text=True,
        preexec_fn=limited(resource.RLIMIT_FSIZE, 1000),
    )
    assert (done.returncode, done.stderr[:22]) == (2, "error: cannot write to")
    assert state_of(tmp_path, states) == ["old", "old"]


def test_writers_at_once_take_turns(tmp_path, writer):
    command, states = writer
    running = [
        subprocess.Popen(["render", *command, f"--set=v={value}"], stderr=subprocess.DEVNULL)
        for value in ("new" * 999, "old") * 3
    ]
    assert [each.wait() for each in running] == [0] * 6
    assert len(set(state_of(tmp_path, states))) == 1


def staged_pair(root):
    return [folders.stage(root, name, {"ours": b"new"}, ["ours"]) for name in "ab"]


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "out", {"a/ours": "old", "b/ours": "old", "a/mine": "mine"})


def test_a_failure_at_the_second_folder_takes_back_the_first(root, monkeypatch):
    before, swap = snapshot_of(root), folders._swap

    def failing(staged, live):
        if live.name == "b":
            raise PermissionError(13, "Permission denied")
        swap(staged, live)

    monkeypatch.setattr(folders, "_swap", failing)
    with pytest.raises(render.RenderError, match="b: Permission denied"), folders.transaction(root) as staged:
        staged += staged_pair(root)
    assert snapshot_of(root) == before


def test_files_saved_at_the_last_moment_survive(root, monkeypatch):
    swap = folders._swap

    def saving(staged, live):
        write(live, {"late/note": "late", "draft": "saved again"})
        (live / "draft").replace(live / "mine")
        swap(staged, live)

    monkeypatch.setattr(folders, "_swap", saving)
    with folders.transaction(root) as staged:
        staged += staged_pair(root)
    assert snapshot_of(root / "a") == {"late/note": b"late", "mine": b"saved again", "ours": b"new"}


def test_one_of_our_files_that_is_edited_during_the_run_is_not_lost(root):
    with pytest.raises(render.RenderError, match="in the way"), folders.transaction(root) as staged:
        staged += staged_pair(root)
        write(root, {"b/ours": "edited"})
    assert snapshot_of(root) == {"a/mine": b"mine", "a/ours": b"old", "b/ours": b"edited"}


@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_shell_that_stands_in_the_output_sees_the_new_files(root, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(folders, "_exchange", lambda one, other: False)
    monkeypatch.chdir(root / "a")
    with folders.transaction(Path("..")) as staged:
        staged += staged_pair(Path(".."))
    assert snapshot_of(".") == {"mine": b"mine", "ours": b"new"}
    assert sorted(os.listdir("..")) == ["a", "b"]
