import copy
import difflib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import render
from render.fields import everything, same
from render.yamlio.reader import Reader
from render.yamlio.rewrite import rewrite
from render.yamlio.source import Source
from tests.objects import build

TEXT = """\
# The operator.
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, namespace: 'ns'}

spec:
    selector: {matchLabels: {app: app}}
    template:
        metadata:
            labels:
                app: app   # Selected above.
        spec:
            containers:
                # The only one.
                - image: "example.com/app:1" # {"$imagepolicy": "flux-system:app"}
                  name: main
                  args:
                      - --metrics-addr=:8080  # Scraped.
                      -
                        --verbose
                  env:
                  - name: MOTD
                    value: |
                      héllo

                  - {name: EMPTY, value: }
                  resources:
"""


def read(text):
    return Reader().read(Source(text, ""))


def test_an_injection_reads_as_a_small_diff():
    result = render.inject(TEXT, "app", mirrors={"example.com": "mirror.example.com"})
    lines = list(difflib.ndiff(TEXT.splitlines(), result.documents[0].to_yaml().splitlines()))
    assert [line[1:].strip() for line in lines if line[0] == "-"] == [
        '- image: "example.com/app:1" # {"$imagepolicy": "flux-system:app"}',
        "- --metrics-addr=:8080  # Scraped.",
    ]
    assert '- image: "mirror.example.com/app:1" # {"$imagepolicy": "flux-system:app"}' in result.to_yaml()
    assert "- --metrics-addr=127.0.0.1:8080  # Scraped." in result.to_yaml()


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.sampled_from(["", "a", "no", "a: b", "x, y", "# z", "one\ntwo\n", "é"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("abc"), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.data())
def test_any_edit_reads_back_and_keeps_the_other_comments(data):
    edited = read(TEXT)
    for _ in range(data.draw(st.integers(1, 3))):
        fields = list(everything(edited["spec"])) or [(edited, "spec")]
        holder, key = fields[data.draw(st.integers(0, len(fields) - 1))]
        how, value = data.draw(st.sampled_from(["set", "remove", "add"])), copy.deepcopy(data.draw(VALUES))
        if how == "remove":
            del holder[key]
        elif how == "add" and isinstance(holder, list):
            holder.insert(key, value)
        else:
            holder["new" if how == "add" else key] = value
        edited.setdefault("spec", {})
    text = rewrite(TEXT, edited)
    assert same(read(text), edited)
    assert text.startswith(TEXT[: TEXT.index("spec:")])


@pytest.mark.parametrize("changed", ["a", "b"])
def test_an_alias_that_is_to_differ_from_its_anchor_is_written_out(changed):
    text = "apiVersion: v1\nkind: Thing\nmetadata: {name: a}\na: &shared {x: 1}\nb: *shared\n"
    result = render.inject(text, mirrors={"a.example": "b.example"})
    result.objects[0][changed]["x"] = 2
    assert read(result.to_yaml()) == result.objects[0]


@pytest.mark.parametrize("old", ["a: ${A}\n", "a: '${A}'\n", 'a: "x"\n', "a: [1]\n", "a: {b: 1}\n"])
@pytest.mark.parametrize("written", ["${A}", '"${A}"'])
def test_a_placeholder_keeps_the_quotes_of_the_patch_that_brings_it(tmp_path, old, written):
    patch = f"a:\n  b: {written}\n" if "{b" in old else f"a:\n- {written}\n" if "[" in old else f"a: {written}\n"
    files = {"in.yaml": "apiVersion: example.com/v1\nkind: Set\nmetadata: {name: a}\n" + old, "patch.yaml": patch}
    text = build(tmp_path, files=files, patches=[{"path": "patch.yaml", "target": {"kind": "Set"}}]).to_yaml()
    assert text.replace("'", '"').count('"${A}"') == written.count('"') // 2
