import os
import random
import resource
import signal
import subprocess
import sys

import pytest

import render
from render.fields import clone
from render.limits import MAX_BYTES
from render.manifests import inputs
from render.yamlio.split import load_all
from render.yamlio.writer import dump
from tests.objects import TESTDATA, config_map, monitor, policy, service, snapshot_of, stream, workload, write

HEAD = "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n"
JUNK = [
    None,
    "",
    "text",
    "${X}",
    "${X:=1}",
    "\u00b2",
    "a/b:c",
    0,
    -1,
    70000,
    1.5,
    True,
    [],
    [None],
    ["a"],
    [[1]],
    [{}],
    {},
    {"a": None},
    {"name": {}},
]
ROUNDS = int(os.environ.get("RENDER_FUZZ_ROUNDS", "40"))


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def mutated(data, chance):
    data = clone(data)
    for holder, key in chance.sample(list(places(data)), chance.choice((1, 1, 3))):
        if isinstance(holder, dict) and chance.random() < 0.15:
            del holder[key]
        else:
            holder[key] = clone(chance.choice(JUNK))
    return data


def wired():
    probe = {"httpGet": {"path": "/healthz", "port": "metrics"}}
    app = workload(
        livenessProbe=probe,
        env=[{"name": "A", "value": "b"}],
        annotations={"prometheus.io/scrape": "true"},
        pod={"volumes": [{"name": "v"}]},
    )
    rule = {"ports": [{"port": 8080}]}
    return [
        app,
        service(),
        monitor({"port": "metrics"}),
        monitor({"port": "metrics"}, kind="PodMonitor"),
        policy({"app": "app"}, ingress=[rule], egress=[rule]),
    ]


def release(path, *kinds):
    skipped = (
        "CustomResourceDefinition",
        "Role",
        "ClusterRole",
        "RoleBinding",
        "PrometheusRule",
        "ConfigMap",
        "Namespace",
    )
    return [each.data for each in inputs.read(path) if each.kind not in skipped]


@pytest.fixture(params=["wired", "protected", "checks", "mco", "kube-prometheus", "kubebuilder"])
def sample(request):
    """Manifests, and a workload in them to protect."""
    if request.param == "wired":
        return wired(), "app"
    if request.param == "protected":
        return render.inject(wired(), {"workload": "app", "tls": "cert-manager"}).objects, "app"
    if request.param == "checks":
        return [
            each.data for name in ("schema", "port-clash") for each in inputs.read(TESTDATA / f"checks/{name}.yaml")
        ], "first:9100"
    path, name = {
        "mco": ("mco/fixed.yaml", "machine-config-daemon:8797"),
        "kube-prometheus": ("corpus/kube-prometheus.yaml", "blackbox-exporter"),
        "kubebuilder": ("corpus/kubebuilder-v3-proxy.yaml", "project-v4-controller-manager"),
    }[request.param]
    return release(request.getfixturevalue("real") / path), name


def test_a_field_of_the_wrong_shape_never_gives_a_traceback(cli, tmp_path, sample):
    objects, name = sample
    patch = {"target": {}, "patch": {"metadata": {"labels": {"a": "b"}}}}
    project = {
        "sources": ["bad.yaml"],
        "namespace": "moved",
        "protect": [name],
        "mirrors": {"quay.io": "m.example"},
        "patches": [patch],
        "mask": ["**.x"],
    }
    write(tmp_path, {"good.yaml": "---\n".join(map(dump, objects)), "render.yaml": dump(project)})
    commands = (
        ["check", "bad.yaml", "--format=sarif"],
        ["matrix", "bad.yaml", "--all"],
        ["matrix", "bad.yaml", "--all", "--format=mermaid"],
        ["images", "bad.yaml"],
        ["diff", "good.yaml", "bad.yaml"],
        ["inject", "bad.yaml", "--protect", name, "--tls=cert-manager", "--monitor"],
        ["inject", "bad.yaml", "--protect", name, "--tls=openshift", "--bind-arg=--metrics-addr=127.0.0.1:7000"],
        ["build", "-o", "out"],
        ["test", "--update"],
    )
    for seed in range(ROUNDS):
        write(tmp_path, {"bad.yaml": "---\n".join(map(dump, mutated(objects, random.Random(seed))))})
        for command in commands:
            run = cli(*command)
            assert run.status == 0 or run.out or run.err, (seed, command)


EVERY_SETTING = {
    "sources": ["app.yaml", {"path": "app.j2"}],
    "bundle": "bundle.yaml",
    "targets": {
        "a": {
            "values": {"a": 1},
            "namespace": "a",
            "waive": ["schema:a"],
            "mask": ["a.b"],
            "images": {"example.com/app": "app"},
        }
    },
    "mirrors": {"quay.io": "m.example"},
    "protect": [
        {
            "workload": "app",
            "port": 8080,
            "bindArg": ["--metrics-addr=127.0.0.1:1"],
            "resourceAttributes": {"resource": "a"},
        }
    ],
    "patches": [
        {
            "target": {"kind": "Deployment", "labelSelector": "!a"},
            "patch": [{"op": "copy", "from": "/kind", "path": "/spec/a"}],
        },
        {
            "patch": {
                "kind": "Deployment",
                "metadata": {"name": "app"},
                "spec": {"template": {"spec": {"containers": [{"name": "main"}]}}},
            }
        },
    ],
}


@pytest.mark.parametrize(
    "victim",
    [
        "render.yaml",
        "bundle.yaml",
        "bundles.yaml",
        "cluster-full/cluster.yaml",
        "eksd-1-30.yaml",
        "mco-custom/render.yaml",
    ],
)
def test_settings_of_the_wrong_shape_never_give_a_traceback(cli, tmp_path, victim):
    write(
        tmp_path,
        {
            name: content.decode()
            for name, content in snapshot_of(TESTDATA / "providers").items()
            if "golden" not in name
        },
    )
    bundle = {"name": "a", "images": {"app": "example.com/app:2", "kube-rbac-proxy": "p:1"}}
    write(
        tmp_path,
        {
            "render.yaml": dump(EVERY_SETTING),
            "bundle.yaml": dump(bundle),
            "app.yaml": workload(),
            "app.j2": config_map(),
        },
    )
    projects = (
        ["."]
        if victim in ("render.yaml", "bundle.yaml")
        else ["mco-custom"]
        if "mco" in victim
        else ["cluster-full", "cloudstack-components"]
    )
    assert [cli("build", "-f", each, "-o", "out", "--offline").status for each in projects] == [0] * len(projects)
    good = [data for data, _ in load_all((tmp_path / victim).read_text(), victim)]
    for seed in range(ROUNDS * 2):
        write(tmp_path, {victim: "---\n".join(map(dump, mutated(good, random.Random(seed))))})
        for project in projects:
            run = cli("build", "-f", project, "-o", "out", "--offline")
            assert run.err, (seed, project)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
DEEP_ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(2000))
CRD = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\n"
BOMBS = {
    "brackets": ("a.yaml", HEAD + "a: " + "[" * 1_000_000, "nested deeper"),
    "brackets in a CRD": ("a.yaml", CRD + "a: " + "[" * 1_000_000, "nested deeper"),
    "dashes": ("a.yaml", CRD + "a:\n" + "- " * 1_000_000, "nested deeper"),
    "json": ("a.yaml", '{"a":' * 1_000_000, "nested deeper"),
    "aliases": ("a.yaml", HEAD + LAUGHS, "aliases expand"),
    "aliases in a CRD": ("a.yaml", CRD + LAUGHS, "aliases expand"),
    "aliases of a long string": ("a.yaml", f"{HEAD}a: &a {'x' * 1_000_000}\nb: [{'*a,' * 100_000}]", "aliases expand"),
    "deep aliases": ("a.yaml", HEAD + DEEP_ALIASES, "nested deeper"),
    "an alias in itself": ("a.yaml", HEAD + "a: &a [*a]", "no finished anchor"),
    "size": ("a.yaml", None, "larger than"),
    "includes": ("a.j2", "{% include 'a.j2' %}", "recurses without end"),
    "macros": ("a.j2", "{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}", "recurses without end"),
    "loops": ("a.j2", "{% for a in range(99999) %}{% for b in range(99999) %}x{% endfor %}{% endfor %}", "limit"),
    "multiplying": ("a.j2", "{{ 'a' * 10**10 }}", "limit"),
    "powers": ("a.j2", "{{ 9 ** (9 ** 9) }}", "limit"),
    "doubling": (
        "a.j2",
        "{% set n = namespace(s='a') %}{% for i in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
        "limit",
    ),
    "shared lists": (
        "a.j2",
        "{% set n = namespace(s=[]) %}{% for i in range(99) %}{% set n.s = [n.s, n.s] %}{% endfor %}{{ n.s }}",
        "limit",
    ),
    "long values in a loop": (
        "a.j2",
        "{% set s = 'a' * 999999 %}{% for i in range(9999) %}{{ [s] }}{% endfor %}",
        "limit",
    ),
}


def limited(limit, value):
    def apply():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(limit, (value, value))

    return apply


@pytest.mark.parametrize("case", BOMBS)
def test_past_a_limit(tmp_path, case):
    name, text, message = BOMBS[case]
    write(tmp_path, {"render.yaml": f"sources: [{name}]", name: text or "#" * (MAX_BYTES + 1)})
    done = subprocess.run(
        ["render", "build"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=limited(resource.RLIMIT_AS, 2 << 30),
        timeout=60,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: {name}")
    assert message in done.stderr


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
