"""Each file under testdata/checks marks the findings that it must give, and must give no others:

key: value  # error: check-id words from the message
"""

import json
import re

import pytest

import render
from render.checks import catalogue
from tests.objects import TESTDATA, service, stream, thing, workload, write

CASES = sorted((TESTDATA / "checks").glob("*.yaml"))
BROKEN = stream(workload(args=["--metrics-addr=127.0.0.1:8080"]), service(selector={"app": "apq"}))


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_case(case):
    marks = [
        (number, re.search(r"# (error|warning): (\S+) ?(.*)", line))
        for number, line in enumerate(case.read_text().splitlines(), 1)
    ]
    expected = [(number, *mark.groups()) for number, mark in marks if mark]
    findings = [each for each in render.check(case) if each.check != "metrics-open" or case.stem == each.check]
    # The objects are sketches, with only the fields that their case needs.
    findings = [each for each in findings if not (each.check == "schema" and "is missing" in each.message)]
    assert [(each.line, each.severity, each.check) for each in findings] == [each[:3] for each in expected]
    for finding, (*_, words) in zip(findings, expected, strict=True):
        assert words in finding.message
        assert finding.fix


@pytest.mark.parametrize(
    "check",  # No file can show that a chart is random: tests/project/test_random.py has that one.
    [each for each in catalogue.BUILT_IN if not each.is_on_request and each.id != "chart-random"],
    ids=lambda check: check.id,
)
def test_every_check_has_a_case_and_a_description(check):
    assert check.id in {each.check for each in render.check(TESTDATA / "checks" / f"{check.id}.yaml")}
    assert check.find.__doc__


def errors(path):
    return sorted((each.check, each.name) for each in render.check(path) if each.severity == "error")


def test_the_mco_incident(real):
    before = render.check(real / "mco/before.yaml")
    assert any(each.check == "host-port-without-service" and "9637" in each.message for each in before)
    assert errors(real / "mco/broken.yaml") == [
        ("cert-secret-shared", "kube-rbac-proxy"),
        ("service-selects-nothing", "kube-rbac-proxy"),
    ]
    assert errors(real / "mco/fixed.yaml") == []


def test_the_capc_proxy_variant(real):
    found = [check for check, _ in errors(real / "cloudstack/components-v0.6.1-upstream-proxy.yaml")]
    assert found == ["port-clash", "proxy-image-retired", "proxy-upstream-mismatch", "service-selects-nothing"]


def test_the_corpus_has_only_its_real_faults(real):
    found = {path.stem: errors(path) for path in (real / "corpus").glob("*.yaml")}
    assert {name: faults for name, faults in found.items() if faults} == {
        "kube-prometheus": [("proxy-bypass", "blackbox-exporter")] * 2,
        "kubebuilder-v3-proxy": [("proxy-image-retired", "project-v4-controller-manager")],
        "redis-operator": [("monitor-miswired", "redisoperator"), ("target-port-unknown", "redisoperator")],
    }


@pytest.mark.parametrize("name", ["", ":app", ":ns/app", ":Service/app", ":service/ns/app"])
def test_waivers(name):
    assert render.check(BROKEN, waive=f"service-selects-nothing{name}") == []


def test_a_waiver_for_something_else_waives_nothing_and_is_reported():
    found = render.check(BROKEN, waive="service-selects-nothing:other")
    assert [(each.check, each.severity) for each in found] == [
        ("waiver-unused", "warning"),
        ("service-selects-nothing", "error"),
    ]
    annotated = service(
        selector={"app": "apq"}, annotations={"manifest-render/waive": "service-selects-nothing, port-clash"}
    )
    assert [each.message for each in render.check([workload(), annotated], waive="metrics-open")] == [
        "`port-clash` waives nothing"
    ]
    with pytest.raises(render.RenderError, match="did you mean 'port-clash'"):
        render.check(BROKEN, waive="port-clsah")


def test_formats(cli, tmp_path):
    write(tmp_path, {"a, b.yaml": BROKEN.replace("apq", '"x\\n::error 100%"')})
    line = BROKEN.splitlines().index("  selector:", 20) + 1
    runs = {
        name: cli("check", "a, b.yaml", "--waive=schema", "--format", name)
        for name in ("text", "json", "sarif", "github")
    }
    assert {run.status for run in runs.values()} == {1}
    assert runs["text"].out.startswith(f"a, b.yaml:{line}: error: Service ns/app: ")
    [finding] = json.loads(runs["json"].out)["findings"]
    assert list(finding) == [
        "check",
        "severity",
        "kind",
        "namespace",
        "name",
        "file",
        "line",
        "message",
        "fix",
        "group",
        "port",
    ]
    [run] = json.loads(runs["sarif"].out)["runs"]
    location = {"artifactLocation": {"uri": "a%2C%20b.yaml"}, "region": {"startLine": line}}
    assert run["results"][0]["locations"] == [{"physicalLocation": location}]
    assert run["results"][0]["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    [annotation] = runs["github"].out.splitlines()
    assert annotation.startswith(f"::error file=a%2C b.yaml,line={line},title=service-selects-nothing::")
    assert "100%25" in annotation


def test_a_folder_may_hold_other_yaml_and_several_targets(cli, tmp_path):
    others = {
        "m/kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
        "m/values.yaml": "a: 1",
    }
    write(
        tmp_path,
        {
            "m/app.yaml": workload(args=None, ports=None),
            "render.yaml": "sources: [m/app.yaml]\ntargets: {a: , b: }",
            **others,
        },
    )
    assert cli("build", "-o", "out").status == 0
    skipped = "note: in m, these gave no objects: kustomization.yaml, values.yaml\n"
    assert [cli("check", folder).err for folder in ("m", "out")] == [
        f"{each}0 errors, 0 warnings\n" for each in (skipped, "")
    ]
    assert cli("check", "m/values.yaml").status == 2


@pytest.mark.parametrize(
    ("api_version", "cluster", "says"),
    [
        ("policy/v1beta1", "", "not served since Kubernetes 1.25"),
        ("policy/v1beta1", "v1.25.3-eks", "not served since Kubernetes 1.25"),
        ("policy/v1beta1", "1.24", None),
        ("policy/v1", "1.20", "came in 1.21"),
    ],
)
def test_an_api_version_must_be_served_by_the_cluster(cli, tmp_path, api_version, cluster, says):
    write(tmp_path, {"a.yaml": thing(api_version, "PodDisruptionBudget", "a"), "render.yaml": "sources: [a.yaml]"})
    for command in (["check", "a.yaml"], ["build"]):
        run = cli(*command, f"--kube-version={cluster}")
        assert (run.status, (says or "") in run.out + run.err) == (1 if says else 0, True)
