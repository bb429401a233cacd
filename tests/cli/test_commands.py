import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
import yaml

import render
from render.cli.commands import COMMANDS
from tests.objects import containers, service, stream, workload, write


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_examples(cli, command):
    run = cli(command, "--help")
    assert run.status == 0
    assert f"render {command}" in run.out.partition("examples:")[2]


def test_version_and_mistakes(cli):
    assert (
        subprocess.check_output([sys.executable, "-m", "render", "--version"], text=True)
        == f"render {render.__version__}\n"
    )
    assert cli("biuld") == (2, "", "error: there is no command `biuld`\n  fix: did you mean 'build'?\n")
    assert cli().status == cli("check").status == cli("diff", "a").status == 2


def test_init_builds_and_tests_at_once_and_overwrites_nothing(cli):
    assert cli("init", "new").status == 0
    assert cli("build", "-f", "new")[::2] == (0, "")
    assert cli("test", "-f", "new").out == "1 passed, 0 failed\n"
    assert "already exists" in cli("init", "new").err
    assert "there is no target `prd`" in cli("build", "prd", "-f", "new").err


def test_options_between_two_protects_go_with_the_one_before(cli):
    def listening(*options):
        run = cli("inject", *options, stdin=stream(workload("a", args=None), workload("b")))
        found = list(yaml.safe_load_all(run.out))
        return [
            (containers(found, name)[0].get("args"), containers(found, name)[1]["ports"][0]["containerPort"])
            for name in "ab"
        ]

    assert listening(
        "--protect",
        "a",
        "--bind-arg",
        "--x=127.0.0.1:8080",
        "--cmd",
        "--serve",
        "--protect",
        "b",
        "--listen-port",
        "9000",
    ) == [
        (["--serve", "--x=127.0.0.1:8080"], 8443),
        (["--metrics-addr=127.0.0.1:8080"], 9000),
    ]
    assert listening("--protect=a", "--protect=b", "--keep-bind", "--listen-port=9000") == [
        (None, 9000),
        (["--metrics-addr=:8080"], 9000),
    ]


@pytest.mark.parametrize(
    "config", ["[{workload: app, listenPort: 9000}]", "protect: [{workload: app, listenPort: 9000}]"]
)
def test_inject_from_a_config_file(cli, tmp_path, config):
    write(tmp_path, {"c.yaml": config, "app.yaml": workload()})
    run = cli("inject", "app.yaml", "--config", "c.yaml", "--tls", "openshift", "--mirror", "quay.io=m.example")
    assert all(each in run.out for each in ("address=:9000", "serving-cert-secret-name", "image: m.example/brancz"))
    assert "Deployment ns/app: added kube-rbac-proxy on :9000" in run.err


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(["render", "build", "--provider", "mco"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def on_a_terminal(*command, **environment):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        ["render", *command], stdout=theirs, stderr=theirs, env={**os.environ, "TERM": "xterm", **environment}
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_colour_and_progress_only_on_a_terminal(cli, tmp_path):
    targets = {"sources": ["ok.yaml"], "targets": {f"t{number}": None for number in range(12)}}
    write(
        tmp_path,
        {
            "a.yaml": stream(workload(), service(target="x")),
            "ok.yaml": workload(args=None, ports=None),
            "render.yaml": json.dumps(targets),
        },
    )
    assert "\x1b[31merror\x1b[0m" in on_a_terminal("check", "a.yaml")
    assert "\x1b" not in on_a_terminal("check", "a.yaml", NO_COLOR="1") + cli("check", "a.yaml").out
    assert "100%" in on_a_terminal("build", "-o", "out")
    assert cli("build", "-o", "out", "--force").err == "Wrote 12 objects of 12 targets to out\n"


def test_completion(cli):
    script = (
        cli("completion", "bash").out
        + 'COMP_WORDS=(render inject --prot); COMP_CWORD=2; _shtab_render; echo "${COMPREPLY[@]}"'
    )
    assert subprocess.check_output(["bash", "-c", script], text=True) == "--protect\n"


def test_commands_import_only_what_they_need(tmp_path):
    write(tmp_path, {"app.yaml": workload()})

    def imported(*command):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "render", *command], capture_output=True, text=True, check=True
        )
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    heavy = {"pytest", "syrupy", "deepdiff", "rich", "importlib.metadata", "urllib.request"}
    assert imported("build", "--provider", "mco") & {"jinja2", *heavy} == {"jinja2"}
    assert not imported("inject", tmp_path / "app.yaml", "--protect", "app") & {"jinja2", *heavy}


@pytest.mark.parametrize("redirection", ["--report /dev/full", ">/dev/full", ">&-", ">/dev/full 2>/dev/full"])
def test_a_failed_write_is_exit_2_and_no_traceback(tmp_path, redirection):
    write(tmp_path, {"a.yaml": workload()})
    done = subprocess.run(
        f"render inject a.yaml --protect app {redirection}", shell=True, cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, done.stdout, b"Traceback" in done.stderr) == (2, b"", False)
