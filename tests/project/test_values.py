import pytest

from render.manifests import inputs
from tests.objects import config_map, stream, write

TEMPLATE = stream(config_map(all="{{ values | to_json }}"))


def test_values_merge_in_order(cli, tmp_path):
    config = "sources: [t.j2]\nvalues: {m: {a: 1, b: 1, c: 1, d: 1}, l: [1]}\n"
    config += "targets:\n  prod:\n    values: {m: {b: 2, c: 2, d: 2}, l: [2]}"
    write(tmp_path, {"p/render.yaml": config, "p/t.j2": TEMPLATE, "v.yaml": "m: {c: 3, d: 3}"})
    run = cli("build", "-f", "p/render.yaml", "--set", "m.d=4", "--values", "v.yaml", "prod")
    assert inputs.read(run.out)[0].data["data"]["all"] == '{"m": {"a": 1, "b": 2, "c": 3, "d": 4}, "l": [2]}'


def test_a_shared_value_that_a_provider_lacks_is_no_error(cli, tmp_path):
    write(
        tmp_path,
        {"render.yaml": "values: {replicas: 2}\ntargets: {a: {sources: [t.j2]}, b: {provider: mco}}", "t.j2": TEMPLATE},
    )
    assert cli("build", "-o", "out").status == 0
    assert "did you mean 'logLevel'" in cli("build", "b", "--set", "loglevel=1").err


READER = {
    "t.j2": stream(config_map(a="{{ values.image.tag | default(1) }}"))
    + "{% if false %}{% include '_more.j2' %}{% endif %}",
    "_more.j2": "{{ values.get('rare') }}",
    "plain.yaml": config_map(),
}


@pytest.mark.parametrize(
    ("config", "options", "message"),
    [
        ("sources: [plain.yaml]\nvalues: {a: 1}", [], "render.yaml:2: no source reads the value `a`"),
        ("sources: [t.j2]", ["--set=other=1"], "no source reads the value `other`"),
        ("sources: [t.j2]\nvalues: {image: {tags: 2}}", [], "`image.tags`\n  fix: did you mean 'tag'?"),
        ("values: {a: 1}\ntargets: {one: {sources: [plain.yaml]}, two: {provider: mco}}", [], "the value `a`"),
    ],
)
def test_a_value_that_no_source_reads_is_an_error(cli, tmp_path, config, options, message):
    write(tmp_path, {"render.yaml": config, **READER})
    run = cli("build", "-o", "out", *options)
    assert (run.status, message in run.err, (tmp_path / "out").exists()) == (2, True, False)


def test_a_value_counts_as_read_in_any_branch_and_by_any_target_that_gets_it(cli, tmp_path):
    config = "values: {rare: 1}\ntargets: {one: {sources: [plain.yaml]}, two: {sources: [t.j2], values: {old: 1}}}"
    write(tmp_path, {"render.yaml": config, **READER})
    assert cli("build", "one").err == ""
    assert cli("build", "-o", "out", "--set=image.tag=2").err.startswith(
        "note: render.yaml:2: no source reads the value `old`"
    )


def test_a_shared_value_that_is_left_over_is_named_once(cli, tmp_path):
    write(tmp_path, {"render.yaml": "sources: [t.j2]\nvalues: {old: 1}\ntargets: {one: , two: }", **READER})
    assert cli("build", "-o", "out").err.count("no source reads the value `old`") == 1
