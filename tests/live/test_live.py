import os
from pathlib import Path

import pytest

import render
from render.live.routes import is_prometheus_text
from tests import cluster, namespaces
from tests.conftest import unavailable
from tests.live.pods import run_inside
from tests.objects import workload
from tests.test_real_apps import DEBIAN


def test_against_a_real_server(needs):
    needs(*cluster.PROGRAMS)
    if why := namespaces.refusal():
        pytest.skip(why)
    if not DEBIAN.exists():
        unavailable("needs the known apps in .tools/apps; .ci/run installs them")
    done = run_inside("-m", "pytest", "-q", Path(__file__).with_name("in_a_namespace.py"), capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("body", "is_metrics"),
    [
        (b"# HELP a_total Things.\n", True),
        (b'a{b="c d"} 1.5e3 1700000000\nb NaN\n', True),
        (b"queue_depth 3", True),
        (b"a_total 1\n" * 819 + b"a_", True),
        (b"status 200", False),
        (b"# Title\nsome text\n", False),
        (b"404 page not found\n", False),
        (b"", False),
    ],
    ids=range(8),
)
def test_prometheus_text(body, is_metrics):
    assert is_prometheus_text(body) == is_metrics


@pytest.mark.parametrize(
    ("kubeconfig", "says"),
    [
        (None, "there is no kubeconfig"),
        ("users: [token: hunter2", "cannot read"),
        ("", "not complete"),
        ("a: b", "not complete"),
    ],
)
def test_a_kubeconfig_that_cannot_be_used(cli, tmp_path, monkeypatch, kubeconfig, says):
    monkeypatch.setenv("KUBECONFIG", os.fspath(tmp_path / "config"))
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    if kubeconfig is not None:
        (tmp_path / "config").write_text(kubeconfig)
    run = cli("audit", "--cluster")
    assert (run.status, says in run.err, "hunter2" in run.err) == (2, True, False)


@pytest.mark.parametrize("options", [{"cluster": True}, {"direct": True}, {"context": "a"}])
def test_options_for_a_cluster_do_not_go_with_files(options):
    with pytest.raises(render.RenderError, match="audit of a cluster"):
        render.audit(workload(), **options)
