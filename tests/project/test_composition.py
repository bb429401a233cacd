import json
import os

import pytest

import render
from render.reports import differences as reports
from tests.objects import all_of, config_map, git, one, stream, thing, workload, write

SHOW = stream(config_map(shown="{{ values | tojson }}"))


def shown(target):
    return json.loads(one(render.build(target), "ConfigMap", "settings")["data"]["shown"])


def test_bases_merge_maps_add_lists_and_count_once(cli, tmp_path):
    config = """
x-shared: &shared {region: none}
sources: [unused.yaml]
values: {<<: *shared, tier: top}
bases:
  common: {sources: [show.j2], values: {tier: common, size: {cpu: 1, memory: 1}}}
  eu: {extends: [common], sources: [eu.yaml], valuesFiles: [eu-values.yaml], values: {size: {cpu: 2}}}
  prod: {extends: common, values: {tier: prod}}
targets:
  prod-eu: {extends: [eu, prod], values: {size: {memory: 3}}}
  dev: {extends: [common]}
"""
    files = {"show.j2": SHOW, "eu.yaml": config_map("eu"), "eu-values.yaml": "region: eu\nsize: {cpu: 9}"}
    write(tmp_path, {"render.yaml": config, **files})
    assert shown("prod-*") == {"region": "eu", "tier": "prod", "size": {"cpu": 2, "memory": 3}}
    assert [each["metadata"]["name"] for each in render.build("prod-eu").objects] == ["settings", "eu"]
    assert [(each.path, each.file, each.line) for each in render.values("prod-eu")] == [
        ("region", "eu-values.yaml", 1),
        ("tier", "render.yaml", 8),
        ("size.cpu", "render.yaml", 7),
        ("size.memory", "render.yaml", 10),
    ]
    cli("build", "-o", "out")
    assert sorted(os.listdir("out")) == ["dev", "prod-eu"]


@pytest.mark.parametrize(
    ("config", "says"),
    [
        ("bases: {a: {extends: [b]}, b: {extends: [a]}}", "a -> b -> a"),
        ("bases: {common: }\ntargets: {t: {extends: [comon]}}", "did you mean 'common'"),
        ("targets: {a: , b: {extends: [a]}}", "a target cannot be extended"),
        ("include: [render.yaml]", "includes itself"),
        ("include: [gone/*.yaml]", "no file gone/*.yaml"),
        ("include: [other.yaml]\ntargets: {a: }", "already among the targets, at other.yaml:1"),
    ],
)
def test_mistakes_in_composing(cli, tmp_path, config, says):
    write(tmp_path, {"render.yaml": config, "other.yaml": "targets: {a: }"})
    run = cli("build")
    assert (run.status, says in run.err) == (2, True)


def test_deep_includes_and_bases_meet_a_limit(cli, tmp_path):
    write(tmp_path, {f"{number}.yaml": f"include: [{number + 1}.yaml]" for number in range(200)})
    write(tmp_path, {"render.yaml": "bases:\n" + "".join(f"  b{n}: {{extends: [b{n + 1}]}}\n" for n in range(200))})
    assert "limit of 128" in cli("build", "-f", "0.yaml").err
    assert "limit of 128" in cli("build").err


def test_an_included_file_has_its_own_folder_and_keeps_its_defaults_to_its_targets(cli, tmp_path):
    files = {
        "render.yaml": "include: [shared/all.yaml, 'regions/*.yaml']\nvalues: {b: top}\ntargets: {home: }",
        "shared/all.yaml": "sources: [show.j2]\nvalues: {a: all, b: all, c: all}",
        "shared/show.j2": SHOW,
        "regions/eu.yaml": "values: {c: eu}\ntargets: {eu: }",
    }
    write(tmp_path, files)
    assert (shown("home"), shown("eu")) == ({"a": "all", "b": "top", "c": "all"}, {"a": "all", "b": "top", "c": "eu"})


def test_values_hides_secrets(cli, tmp_path):
    write(tmp_path, {"render.yaml": "values: {db: {password: hunter2, host: a}}"})
    assert cli("values", "--set=n=1").out.split() == (
        "Value Is Set at db.password <masked> render.yaml:1 db.host a render.yaml:1 n 1 --set".split()
    )


def test_each_source_has_its_namespace_and_its_key_of_the_values(chart):
    config = """
sources:
  - {helm: chart, namespace: dns, valuesKey: dns, values: {tag: own}}
  - {path: map.yaml, namespace: a}
  - {path: map.yaml, namespace: kube-system}
  - map.yaml
  - space.yaml
namespace: home
createNamespace: true
targets: {plain: , newer: {values: {dns: {tag: '2'}}}}
"""
    write(chart, {"render.yaml": config, "map.yaml": config_map(), "space.yaml": thing("v1", "Namespace", "ns", None)})
    result = render.build("newer")
    assert (render.images(render.build("plain")), render.images(result)) == (
        ["example.com/app:own"],
        ["example.com/app:2"],
    )
    assert one(result, "Deployment")["metadata"]["namespace"] == "dns"
    assert [each["metadata"]["namespace"] for each in all_of(result, "ConfigMap", "settings")] == [
        "a",
        "kube-system",
        "home",
    ]
    assert sorted(each["metadata"]["name"] for each in all_of(result, "Namespace")) == ["a", "dns", "home"]
    with pytest.raises(render.RenderError, match=r"`dns\.tags`"):
        render.build("plain", values={"dns": {"tags": "2"}})


def commit():
    git("init", "-q"), git("add", "."), git("commit", "-qm", "Start")


def test_helm_runs_once_for_equal_inputs_and_a_review_builds_only_what_changed(chart, cli, helm_runs):
    config = "sources: [chart]\ntargets: {a: , b: , c: {values: {tag: c}}, d: {values: {tag: d}}}"
    write(chart, {"render.yaml": config})
    commit()
    assert "(targets a, b, c, d) [metrics-open]" in cli("build", "-o", ".out").err
    assert helm_runs() == 3

    before = helm_runs()
    assert (cli("diff", "--base=HEAD").status, helm_runs() - before) == (0, 0)
    write(chart, {"render.yaml": config.replace("tag: d", "tag: e"), "chart/values.yaml": "tag: '1'\n"})
    assert (cli("diff", "--base=HEAD").out.splitlines()[0], helm_runs() - before) == ("== d", 2)
    write(chart, {"render.yaml": config, "chart/values.yaml": "tag: '2'\n"})
    out = cli("diff", "--base=HEAD").out
    assert (out.splitlines()[0], out.count("containers[main].image")) == ("== a, b", 1)


@pytest.mark.parametrize(
    ("files", "changed"),
    [
        ({"in/a.j2": "{% include '../far/b.txt' %}"}, "far/b.txt"),
        ({"in/a.j2": "{% include 'far/' ~ 'b.txt' %}"}, "far/b.txt"),
        ({"in/a.j2": stream(config_map(a="{{ file(values.name) }}"))}, "far/b.txt"),
        ({"in/a.yaml": config_map("other")}, "in/new.yaml"),
    ],
)
def test_a_review_notices_a_change_to_any_file_that_a_target_reads(cli, tmp_path, files, changed):
    values = "values: {name: far/b.txt}" if "values" in str(files) else ""
    write(tmp_path, {"render.yaml": f"sources: [in]\n{values}", "far/b.txt": stream(config_map(a="1")), **files})
    commit()
    assert cli("diff", "--base=HEAD").status == 0
    write(tmp_path, {changed: stream(config_map(a="2"))})
    assert cli("diff", "--base=HEAD").status == 1


def test_markdown_fits_a_comment_and_says_what_it_left_out(cli, tmp_path):
    def side(letter):
        return stream(
            workload(image=f"a/b:{letter}"), *(config_map(f"c{n}", a=f"{letter}{n}\n" * 40 * n) for n in range(1, 30))
        )

    write(tmp_path, {"old.yaml": side("x"), "new.yaml": side("y")})
    out = cli("diff", "old.yaml", "new.yaml", "--format=markdown").out
    assert reports.LONGEST_MARKDOWN * 0.8 < len(out) < reports.LONGEST_MARKDOWN
    assert ("a/b:x -> a/b:y" in out, "Left out to fit a comment" in out.splitlines()[-1], out.count("```") % 2) == (
        True,
        True,
        0,
    )
