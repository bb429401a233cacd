import contextlib
import json
import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import render
from render.fields import same
from render.kube import stream
from render.system import files
from render.yamlio.scalars import plain
from render.yamlio.split import load_all
from render.yamlio.writer import dump
from tests import objects

HEAD = "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\n"

number_like = st.text("0123456789+-._eExXoObB:", min_size=1, max_size=8)
tricky = st.text(" \t\n\r-:#'\"\\{}[],&*!|>%@`=~?$<a0\x00\x85\xa0\u2028\ufeff\U0001f600", max_size=12)
strings = st.one_of(
    st.text(max_size=12),
    tricky,
    number_like,
    st.sampled_from(["y", "No", "null", "<<", "2024-01-02", "---", "x" * 1100]),
)
scalars = st.one_of(st.none(), st.booleans(), st.integers(-(2**53), 2**53), st.floats(-1e15, 1e15), strings)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(strings, inner, max_size=4), max_leaves=12
)


def read(text):
    return plain(next(load_all(text, "test.yaml"))[0])


def kubectl_reads(text):
    command = ["kubectl", "label", "--local", "-f", "-", "a=b", "-o", "json"]
    done = subprocess.run(command, input=(HEAD + text).encode(), capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["value"]


def test_measured_scalars(real):
    for line in (real / "yaml-scalars.tsv").read_text().splitlines()[1:]:
        text, meaning = line.split("\t")
        assert repr(read(f"value: {text}")["value"]) == repr(json.loads(meaning)), text


@settings(max_examples=15)
@given(
    texts=st.lists(number_like.filter(lambda text: text != "-" and not text.endswith(":")), min_size=60, max_size=60)
)
def test_plain_scalars_mean_what_they_mean_to_kubectl(needs, texts):
    needs("kubectl")
    text = "value:\n" + "".join(f"- {each}\n" for each in texts)
    assert read(text)["value"] == pytest.approx(kubectl_reads(text))


@settings(max_examples=15)
@given(data=st.lists(values, min_size=20, max_size=20))
def test_kubectl_reads_back_what_is_written(needs, data):
    needs("kubectl")
    assert same(kubectl_reads(dump({"value": data})), data)


@pytest.mark.parametrize(
    "text",
    [
        "base: &b {a: 2, c: 1}\nvalue: {a: 1, <<: *b, c: 3}",
        "x: &x {a: 1}\nz: &z {a: 2, b: 2}\nvalue: {<<: [*x, *z]}",
        "x: &x {a: 1}\nz: &z {b: 2}\nvalue:\n  <<: *x\n  <<: *z",
        "value: {on: 1, 0x10: 2, 1.5: 3, '<<': 4}",
        "value: [!!str 12, !!int '12', !!float 1, !!binary aGk=, !local 12, 0b-1]",
        "value: {a: 1, a: 2}",
        "value: |\n  no final newline",
    ],
)
def test_keys_merges_and_tags_as_in_kubectl(needs, text):
    needs("kubectl")
    assert same(read(text)["value"], kubectl_reads(text))


@settings(max_examples=500)
@given(values)
def test_written_yaml_reads_back_here_and_in_yaml_1_1(value):
    text = dump({"value": value})
    assert same(read(text), {"value": value})
    assert same(yaml.load(text, yaml.CSafeLoader), {"value": value})


@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from(
            [
                *"\n\n\n  :-#[]{},'\"|>?\t",
                "---",
                "...",
                "&a",
                "*a",
                "<<",
                "!!int",
                "a",
                "%YAML 1.1",
                HEAD,
                "kind: List",
                "items",
            ]
        ),
        max_size=25,
    )
)
def test_any_text_is_read_or_refused(pieces):
    with contextlib.suppress(render.RenderError):
        documents = stream.parse("".join(pieces), "fuzz.yaml")
        for keep_layout in (True, False):
            try:
                again = stream.parse(stream.to_yaml(documents, keep_layout=keep_layout), "again.yaml")
            except render.RenderError as error:
                pytest.fail(f"cannot read our own output: {error}")
            assert same([each.data for each in again], [each.data for each in documents])


def test_strings_that_other_readers_mistake_are_quoted():
    assert read("enum: [=]") == {"enum": ["="]}
    for text in ("=", "1e3", "25921e05", "08", "0o14", "y", "on", "1:30", "2024-01-01", "1_000", ".inf"):
        assert dump([text]) == f'- "{text}"\n'


def test_timestamps_stay_as_typed():
    data = read("a: 2024-01-02\nb: 2024-01-02T03:04:05Z\ncreationTimestamp: null")
    assert data == {"a": "2024-01-02", "b": "2024-01-02T03:04:05Z", "creationTimestamp": None}
    assert dump(data).endswith("creationTimestamp: null\n")


def test_an_edit_does_not_reach_an_alias():
    first, second = objects.workload("one"), objects.workload("two")
    second["spec"]["template"]["spec"] = first["spec"]["template"]["spec"]
    text = yaml.safe_dump({"apiVersion": "v1", "kind": "List", "items": [first, second]})
    assert "*id" in text
    result = render.inject(text, "one")
    assert [len(objects.containers(result, name)) for name in ("one", "two")] == [2, 1]
    assert "&" not in result.to_yaml()


def test_typed_lists_are_flattened():
    [role] = stream.parse(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleList\nitems:\n- metadata: {name: a}\n", "f"
    )
    assert (role.kind, role.position().line) == ("Role", 4)


def test_markers_inside_scalars_do_not_split():
    text = (
        f"# licence\n---\n---\n{HEAD}data: |\n  -----BEGIN-----\n  ---\n  more\n...\n--- # second\n{HEAD}---\n# end\n"
    )
    documents = stream.parse(text, "f")
    assert [each.position().line for each in documents] == [4, 13]
    assert documents[0].data["data"] == "-----BEGIN-----\n---\nmore\n"
    assert stream.to_yaml(documents, keep_layout=True) == text


def test_a_changed_document_keeps_placeholders_order_and_blocks():
    body = f"z: ${{N}}\nb: \"${{X:=1}}\"\na: '${{Y}}'\nlong: ${{{'V' * 200}:=a b}}\nscript: |\n  one \n  two\n"
    [document] = stream.parse(HEAD + body, "f")
    document.metadata["name"] = "changed"
    assert "changed" in document.to_yaml()
    assert document.to_yaml().endswith(body)


def test_crds_pass_through_unread(real):
    text = (real / "corpus" / "kyverno.yaml").read_text()
    result = render.inject(text, {"workload": "kyverno", "port": 8000, "keepBind": True})
    crds = [each for each in result.documents if each.kind == "CustomResourceDefinition"]
    assert crds
    assert all(each.deferred and each.to_yaml() in text for each in crds)


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "empty documents": lambda text: f"---\n\n---\n{text}---\n# nothing\n---".encode(),
    "json": lambda text: "\n".join(json.dumps(each, indent="\t") for each in yaml.safe_load_all(text)).encode(),
}


@pytest.mark.parametrize("save", SAVED_AS.values(), ids=SAVED_AS)
def test_however_the_files_were_saved(cli, tmp_path, save):
    clean = {
        "render.yaml": "bundle: bundle.yaml\nsources: [plain.yaml, t.yaml.j2]\nprotect: [app]\n",
        "bundle.yaml": "images: {kube-rbac-proxy: 'example.com/proxy:1'}\n",
        "values.yaml": "text: |-\n  caf\u00e9 \U0001f600\n  two\n",
        "plain.yaml": objects.stream(objects.workload(), objects.config_map(a="x\ny\n")),
        "t.yaml.j2": objects.stream(objects.config_map("t", a="{{ values.text }}")),
    }
    objects.write(tmp_path, clean)
    expected = cli("build", "--values", "values.yaml").out
    for name, text in clean.items():
        (tmp_path / name).write_bytes(save(text))
    run = cli("build", "--values", "values.yaml")
    assert "\U0001f600" in expected
    assert (run.status, render.diff(expected, run.out)) == (0, [])


def test_text_in_another_encoding_names_the_line():
    with pytest.raises(render.RenderError, match=r"f:2: is not valid UTF-8"):
        files.decode("a: 1\nb: caf\u00e9\n".encode("cp1252"), "f")
