import base64
import hashlib
import json

import pytest
from hypothesis import given, settings

import render
from render.fields import same
from tests.objects import write
from tests.yamlio.test_yaml import strings, values

HEAD = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n"
HOSTILE = "x\": y\n# z\n- 'w' {{ 1 }}\n---\n\ufdd00\ufdd0"


@pytest.fixture
def build(tmp_path):
    def run(body, files=None, **values):
        write(tmp_path, {"render.yaml": "sources: [templates]", "templates/a.yaml.j2": HEAD + body, **(files or {})})
        [thing] = render.build(project=tmp_path, values=values).objects
        return {key: value for key, value in thing.items() if key not in ("apiVersion", "kind", "metadata")}

    return run


@given(value=values)
def test_a_whole_scalar_keeps_its_type(build, value):
    result = build("a: {{ values.v }}\nb: [{{ values.v }}]\nc:\n- {{ values.v }}  # note\n", v=value)
    assert same(result, {"a": value, "b": [value], "c": [value]})


@settings(max_examples=200)
@given(text=strings)
def test_anywhere_else_a_value_is_text(build, text):
    body = """\
{% macro pair(value) %}key: <{{ value }}>{% endmacro %}
{% set captured %}<{{ values.v }}>{% endset %}
plain: <{{ values.v }}>
double: "<{{ values.v }}>"
single: '<{{ values.v }}>'
block: |-
  <{{ values.v }}>
folded: >-
  <{{ values.v }}>
flow: {<{{ values.v }}>: [<{{ values.v }}>]}
macro:
  {{ pair(values.v) | trim | indent(2) }}
captured: {{ captured }}
filtered: {% filter default("") %}<{{ values.v }}>{% endfilter %}
joined: {{ "<" ~ values.v ~ ">" }}
# {{ values.v }}
{% include "_part.j2" %}
"""
    wrapped = f"<{text}>"
    simple = dict.fromkeys(
        ["plain", "double", "single", "block", "folded", "captured", "filtered", "joined", "included"], wrapped
    )
    result = build(body, {"templates/_part.j2": "included: <{{ values.v }}>"}, v=text)
    assert result == {**simple, "flow": {wrapped: [wrapped]}, "macro": {"key": wrapped}}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{{ values.v | safe }}", HOSTILE),
        ("{{ values.v | upper }}", HOSTILE.upper()),
        ("{% filter upper %}a: {{ values.v }}{% endfilter %}", f"A: {HOSTILE}".upper()),
        ("{% autoescape true %}{% set s %}{{ values.v }}{% endset %}{{ s }}{% endautoescape %}", HOSTILE),
        ("{% macro m() %}{{ caller() }}{% endmacro %}{% call m() %}{{ values.v }}{% endcall %}", HOSTILE),
        (
            "{% set s %}<{{ values.v }}>{% endset %}{{ s | b64encode }}",
            base64.b64encode(f"<{HOSTILE}>".encode()).decode(),
        ),
        (
            "{% set s %}<{{ values.v }}>{% endset %}{{ s | sha256 }}",
            hashlib.sha256(f"<{HOSTILE}>".encode()).hexdigest(),
        ),
        ("{% set s %}{{ values.v }}{% endset %}{{ s == values.v and s | length }}", len(HOSTILE)),
        ("{% set s %}k: {{ values.v }}{% endset %}{{ s | from_yaml }}", {"k": HOSTILE}),
        ("{{ values.v | b64encode | b64decode }}", HOSTILE),
        ("{{ {'k': [true, none]} | to_json }}", '{"k": [true, null]}'),
        ("{{ {'k': 'no'} | to_yaml }}", 'k: "no"\n'),
        ("{{ values.v | tojson }}", json.dumps(HOSTILE)),
        ("{{ '<' | e ~ '<' }}{{ '&' | safe + '&' }}{{ {'a': '<'} | tojson | shell_quote }}", '&lt;<&&\'{"a": "<"}\''),
        ("{% autoescape true %}{{ ['<', '>'] | join('&') | replace('&', '\"') }}{% endautoescape %}", '<">'),
        ("{{ '%03d' % 7 }}{{ 'a' | center(3) }}", "007 a "),
        ("--on={{ true }},{{ 'a' ~ false }},{{ [1, true] | join('+') }}", "--on=true,afalse,1+true"),
        ('"{{ 3 }}"', "3"),
        ("{{ 3 | quote }}", "3"),
        ("{% macro m() %}{a: 1.10}{% endmacro %}{{ m() | quote }}", "{a: 1.10}"),
        ("x{{ 'y' if false }}", "x"),
        ("{{ [{'a': {'b': 1}}, {'a': {'b': 2}}] | join(d=',', attribute='a.b') }}", "1,2"),
        ("|\n    {{ {'a': 1, 'b': 2} | toYaml | indent(4) }}", "a: 1\nb: 2\n"),
        ("{{ values.absent.deeper | default(7) }}", 7),
        ("{{ range(3) | map('string') }}", ["0", "1", "2"]),
        ("{{ target }}-{{ target.name }}", "default-default"),
        ("\n  <<: {{ {'a': 1} }}\n  b: 2", {"a": 1, "b": 2}),
        ("|\n    {{ 'one\\n two' | indent(4) }}", "one\n two\n"),
        ("|\n    top:{{ {'a': 1, 'b': 2} | to_yaml | trim | nindent(6) }}", "top:\n  a: 1\n  b: 2\n"),
        (
            "{% for i in [[1, [2]]] recursive %}[{{ loop(i) if i is iterable else i }}]"
            "{% if not loop.last %},{% endif %}{% endfor %}",
            [[1], [[2]]],
        ),
    ],
)
def test_expressions(build, body, expected):
    assert same(build(f"a: {body}\n", v=HOSTILE)["a"], expected)


def test_a_block_of_yaml_can_be_moved_and_inherited(build):
    files = {
        "templates/_labels.j2": "x: {{ values.v }}\nz: 1\n",
        "templates/_base.j2": "b:\n  {% block b %}c: 1{% endblock %}",
    }
    body = "a:\n  {% filter indent(2) %}{% include '_labels.j2' %}{% endfilter %}\n{% include '_child.j2' %}"
    files["templates/_child.j2"] = (
        "{% extends '_base.j2' %}{% block b %}{{ super() }}\n  d: {{ values.v }}{% endblock %}"
    )
    assert build(body, files, v=HOSTILE) == {"a": {"x": HOSTILE, "z": 1}, "b": {"c": 1, "d": HOSTILE}}


@pytest.mark.parametrize("body", ["x{{ none }}", "{{ 'x' ~ none }}", "{{ none | b64encode }}"])
def test_null_is_not_text(build, body):
    with pytest.raises(render.RenderError, match=r"j2:4: a null value"):
        build(f"a: {body}")


def test_a_file_is_a_value(build):
    assert build("a: {{ file('_d.json') }}", {"templates/_d.json": HOSTILE}) == {"a": HOSTILE}


def test_items_and_keys_are_the_users_data(build):
    body = "a: {{ values.items }}\nb: {{ values.keys | default('none') }}\nc: {{ values.items() | length }}"
    assert build(body, items=[1]) == {"a": [1], "b": "none", "c": 1}


def test_numbers_keep_their_spelling_in_text(cli, tmp_path):
    template = (
        HEAD + "tag: v{{ values.minor }}-{{ values.build | upper }}\nwhole: {{ values.minor }}\nset: {{ values.set }}\n"
    )
    write(tmp_path, {"render.yaml": "sources: [a.j2]\nvalues: {minor: 1.30, build: 007}", "a.j2": template})
    run = cli("build", "--set", "set.a=1.30", "--set", "set.b=no", "--set", "set.c=3", "--set", r"set.d\.e=[1, x]")
    assert run.out.endswith('tag: v1.30-007\nwhole: 1.3\nset:\n  a: "1.30"\n  b: "no"\n  c: 3\n  d.e:\n  - 1\n  - x\n')


def test_findings_point_at_the_line_that_wrote_the_field(tmp_path):
    main = "{% import '_m.j2' as m %}\n{% for i in range(3) %}\n# {{ values.v }}\n{% endfor %}\n"
    main += "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n  {{ m.spec() | trim | indent(2) }}\n  hostPID: 1\n"
    macro = "{% macro spec() %}\ncontainers: [{name: a, image: a}]\nhostNetwork: {{ values.v }}\n{% endmacro %}"
    write(tmp_path, {"render.yaml": "sources: [a.j2]", "a.j2": main, "_m.j2": macro})
    with pytest.raises(render.FindingsError) as raised:
        render.build(project=tmp_path, values={"v": "a\nb"})
    assert [(each.file, each.line) for each in raised.value.findings] == [
        (f"{tmp_path}/_m.j2", 3),
        (f"{tmp_path}/a.j2", 10),
    ]


@pytest.mark.parametrize(
    "body",
    [
        "{{ ''.__class__.__mro__ }}",
        "{{ values.get.__self__ }}",
        "{{ images._bundle }}",
        "{{ images | attr('_bundle') }}",
        "{{ fail.__globals__ }}",
        "{{ '{0.__class__}'.format(values) }}",
        "{{ range }}",
        "{% include '../../outside.txt' %}",
        "{% include values.outside %}",
        "{{ file(values.outside) }}",
        "{{ file.__closure__ }}",
        "{% include 'link.txt' %}",
        "{% import '../../outside.txt' as m %}",
    ],
)
def test_the_sandbox(tmp_path, body):
    write(tmp_path, {"outside.txt": "hidden", "p/render.yaml": "sources: [t]", "p/t/a.j2": f"{HEAD}a: {body}"})
    (tmp_path / "p/t/link.txt").symlink_to(tmp_path / "outside.txt")
    with pytest.raises(render.RenderError, match=r"a\.j2:4"):
        render.build(project=tmp_path / "p", values={"outside": str(tmp_path / "outside.txt")})


def test_a_template_cannot_change_the_callers_values(build):
    given_values = {"list": [1]}
    assert build("{% do values.list.append(2) %}a: {{ values.list }}", **given_values) == {"a": [1, 2]}
    assert given_values == {"list": [1]}
