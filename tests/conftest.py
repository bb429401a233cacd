import io
import json
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from render.cli import main
from tests import cluster as control
from tests.objects import stream, thing, workload, write

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def unavailable(why):
    (pytest.fail if os.environ.get("RENDER_NEEDS_PROGRAMS") else pytest.skip)(why)


@pytest.fixture(scope="session")
def needs():
    def check(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            unavailable(f"needs {', '.join(missing)} on PATH; .ci/run installs them from conda-forge")

    return check


@pytest.fixture(scope="session")
def real():
    """The folder of third-party releases."""
    if not os.environ.get("RENDER_REAL_DATA"):
        pytest.skip("needs RENDER_REAL_DATA, a folder of third-party releases; see docs/test-data.md")
    return Path(os.environ["RENDER_REAL_DATA"]).resolve()


@pytest.fixture(scope="module")
def cluster(needs, tmp_path_factory):
    """Each file gets a server of its own, so that none depends on what another left there."""
    needs(*control.PROGRAMS)
    with control.control_plane(tmp_path_factory.mktemp("cluster")) as running:
        yield running


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """This environment's `render` comes first on PATH, and nothing is read from or left in the user's home."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        for name in ("HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
            patch.setenv(name, str(home))
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
        patch.setenv("RENDER_DEBUG", "1")  # Or a traceback would pass for an error message.
        for name in ("NO_COLOR", "FORCE_COLOR", "RENDER_CACHE_DIR"):
            patch.delenv(name, raising=False)
        yield


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
        )
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run


CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    "chart/values.yaml": "tag: '1'\n",
    "chart/templates/app.yaml": stream(workload(namespace=None, image="example.com/app:{{ .Values.tag }}")),
    "chart/templates/map.json": json.dumps(thing("v1", "ConfigMap", "twice", "elsewhere")),
    "chart/templates/hook.yaml": stream(
        thing("v1", "ConfigMap", "twice", "elsewhere", annotations={"helm.sh/hook": "pre-install"})
    ),
}


@pytest.fixture
def chart(needs, cli, tmp_path):
    needs("helm")
    return write(tmp_path, CHART)


@pytest.fixture
def helm_runs(needs, tmp_path, monkeypatch):
    """Counts the charts that the real helm renders."""
    needs("helm")
    script = f'#!/bin/sh\ntest $1 = template && echo >> {tmp_path}/.runs\nexec {shutil.which("helm")} "$@"\n'
    write(tmp_path, {".bin/helm": script, ".runs": ""})
    (tmp_path / ".bin/helm").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/.bin{os.pathsep}{os.environ['PATH']}")
    return lambda: len((tmp_path / ".runs").read_text())
