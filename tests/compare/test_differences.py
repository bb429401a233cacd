import json
from urllib.parse import quote

import pytest
from hypothesis import given

import render
from render.fields import same
from tests.objects import config_map, containers, git, secret, service, stream, thing, workload, write
from tests.yamlio.test_yaml import values


def lines(before, after, **options):
    return [str(each) for each in render.diff(before, after, **options)]


def env(*names):
    return [{"name": name, "value": "1"} for name in names]


@given(values, values)
def test_there_is_a_difference_exactly_when_the_values_differ(one, other):
    before, after = ({**thing("example.com/v1", "Thing", "a"), "value": each} for each in (one, other))
    assert render.diff(before, before) == []
    assert (render.diff(before, after) == []) == same(one, other)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"image": "v1"}, {"image": "v2"}, ["containers[main].image: v1 -> v2"]),
        (
            {"env": env("A", "B")},
            {"env": env("C", "B", "A")},
            ['containers[main].env[C]: added {"name": "C", "value": "1"}'],
        ),
        ({"args": ["a", "b", "c"]}, {"args": ["z", "a", "b", "c"]}, ["containers[main].args[0]: added z"]),
        (
            {"args": ["a", "b"]},
            {"args": ["b", "a"]},
            ["containers[main].args[0]: added b", "containers[main].args[1]: removed b"],
        ),
        ({"tty": 1}, {"tty": True}, ["containers[main].tty: 1 -> true"]),
        ({"tty": 1}, {"tty": "1"}, ['containers[main].tty: 1 -> "1"']),
        (
            {"ports": [{"containerPort": 2}]},
            {"ports": [{"containerPort": 1}, {"containerPort": 2}]},
            ['containers[main].ports[1/TCP]: added {"containerPort": 1}'],
        ),
        (
            {"pod": {"initContainers": [{"name": "a"}, {"name": "b"}]}},
            {"pod": {"initContainers": [{"name": "b"}, {"name": "a"}]}},
            ["initContainers (order): a, b -> b, a"],
        ),
        (
            {"env": [*env("A"), {"name": "B", "value": "$(A)"}]},
            {"env": [{"name": "B", "value": "$(A)"}, *env("A")]},
            ["containers[main].env (order): A, B -> B, A"],
        ),
        (
            {"annotations": {"a.b/c": "x"}},
            {"annotations": {}},
            ['spec.template.metadata.annotations["a.b/c"]: removed x'],
        ),
    ],
)
def test_fields(before, after, expected):
    assert lines(workload(**before), workload(**after)) == [f"Deployment ns/app: {line}" for line in expected]


def test_objects_pair_by_identity():
    def job(image):
        found = workload(kind="Job", image=image)
        found["metadata"] = {"generateName": "job-"}
        return found

    assert lines([job("a"), job("b"), service()], [config_map(), job("c"), job("a")]) == [
        "ConfigMap ns/settings: added",
        "Job job-*: containers[main].image: b -> c",
        "Service ns/app: removed",
    ]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda n: f"a: 1\nb: {n}\n",
        lambda n: json.dumps({"a": 1, "b": n}),
        lambda n: "data:," + quote(f"a: 1\nb: {n}\n"),
    ],
)
def test_documents_inside_strings_show_their_changed_lines(wrap):
    [difference] = render.diff(config_map(file=wrap(2)), config_map(file=wrap(3)))
    assert [line.replace('"', "").split() for line in difference.lines if line[0] != " "] == [
        ["-", "b:", "2"],
        ["+", "b:", "3"],
    ]


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_secret_values_never_appear(cli, tmp_path, form):
    before, after = (
        secret(same="hunter0", changed="hunter1\nhunter", gone="hunter2"),
        secret(same="hunter0", changed="hunter3"),
    )
    after["data"] = {"added": "hunter4"}
    after["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": '{"a": "hunter5"}'}
    write(tmp_path, {"a.yaml": before})
    run = cli("diff", "a.yaml", "-", "--format", form, stdin=stream(after))
    assert (run.status, run.err) == (1, "4 differences\n")
    assert "stringData.changed" in run.out
    assert "hunter" not in run.out


@pytest.mark.parametrize(
    "mask",
    [
        '**.labels["app.kubernetes.io/version"]',
        "spec.*.metadata.labels.app.kubernetes.io/version",
        r"Deployment/a*:**.app\.kubernetes\.io/*",
    ],
)
def test_masks(mask):
    before, after = (workload(image=each) for each in "12")
    for found, version in ((before, "1"), (after, "2")):
        found["spec"]["template"]["metadata"]["labels"]["app.kubernetes.io/version"] = version
    assert lines(before, after, mask=mask) == ['Deployment ns/app: containers[main].image: "1" -> "2"']
    assert lines(before, after, mask=[mask, "containers[main].image"]) == []
    assert len(lines(before, after, mask="Service:**.image")) == 2


def test_a_secret_inside_another_object_is_hidden_too():
    before, after = (
        {**thing("template.openshift.io/v1", "Template", "t"), "objects": [secret(a=each)]} for each in "xy"
    )
    assert lines(before, after) == ["Template ns/t: objects[0].stringData.a: <hidden> -> <hidden>"]


def test_markdown_cannot_be_escaped(cli, tmp_path):
    write(tmp_path, {"a.yaml": config_map("*a*", k="x\n"), "b.yaml": config_map("*a*", k="```\n# @all\n")})
    assert cli("diff", "a.yaml", "b.yaml", "--format=markdown").out == (
        "**ConfigMap ns/\\*a\\***\n\n````diff\n! data.k: changed\n- x\n+ ```\n+ # @all\n````\n"
    )


def test_against_a_git_revision(cli, tmp_path):
    write(tmp_path, {"sub/render.yaml": "sources: [../app.yaml]\ntargets: {prod: , old: }", "app.yaml": workload()})
    git("init"), git("add", "."), git("commit", "-m", "First")
    assert cli("diff", "--base", "HEAD", "-f", "sub") == (0, "", "0 differences\n")

    changed = workload(image="example.com/app:2", pod={"hostNetwork": True})
    write(tmp_path, {"sub/render.yaml": "sources: [../app.yaml]\ntargets: {prod: }", "app.yaml": changed})
    status = git("status", "--porcelain")
    run = cli("diff", "--base", "HEAD", "-f", "sub")
    assert run.status == 1
    assert run.out.startswith(
        "== prod\nImages:\n  ! example.com/app:1 -> example.com/app:2\n\n"
        "Host ports:\n  + opened 8080/TCP on worker nodes (app)\n\n"
        "Findings:\n  + new warning host-port-without-service: Deployment ns/app\n\n"
    )
    assert run.out.endswith(
        "== old\nImages:\n  - example.com/app:1\n\nMetrics:\n  - closed port 8080 of Deployment ns/app\n\n"
        "Findings:\n  - gone warning metrics-open: Deployment ns/app\n\nDeployment ns/app: removed\n"
    )
    assert git("status", "--porcelain") == status
    assert containers(render.build(project="sub"))[0]["image"] == "example.com/app:2"
    assert "no revision '--nope'" in cli("diff", "--base=--nope", "-f", "sub").err


def test_a_bundle_named_on_the_command_line_is_read_as_it_was_too(cli, tmp_path):
    write(
        tmp_path,
        {"render.yaml": "sources: [app.yaml]", "app.yaml": workload(), "b.yaml": "images: {a: 'example.com/app:2'}"},
    )
    git("init"), git("add", "."), git("commit", "-m", "First")
    write(tmp_path, {"b.yaml": "images: {a: 'example.com/app:3'}"})
    assert "example.com/app:2 -> example.com/app:3" in cli("diff", "--base", "HEAD", "--bundle", "b.yaml").out
