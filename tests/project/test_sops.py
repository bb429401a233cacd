"""With the real sops and age."""

import base64
import json
import shutil
import subprocess
from pathlib import Path

import pytest

import render
from tests.objects import git, one, secret, snapshot_of, stream, write

PASSWORD = "Vq7ktr0ZmW41"
TEMPLATE = """
apiVersion: v1
kind: Secret
metadata: {name: app}
data: {hash: {{ sha256sum .Values.word | b64enc }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  zone: {{ .Values.zone }}
  seen: {{ if .Values.shows }}"a {{ .Values.word }} {{ .Values.pin }}"{{ else }}b{{ end }}
{{- if .Values.fails }}{{ fail .Values.word }}{{ end }}
"""


def new_key(name):
    subprocess.run(["age-keygen", "-o", name], check=True, capture_output=True)
    return subprocess.run(["age-keygen", "-y", name], check=True, capture_output=True, text=True).stdout.strip()


def sops(*arguments):
    return subprocess.run(["sops", *arguments], check=True, capture_output=True, text=True).stdout


@pytest.fixture(autouse=True)
def shop(needs, cli, tmp_path, monkeypatch):
    needs("helm", "sops", "age-keygen")
    monkeypatch.setenv("SOPS_AGE_KEY_FILE", str(tmp_path / "key"))
    files = {
        ".sops.yaml": f"creation_rules: [{{age: {new_key('key')}}}]",
        "app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0",
        "app/templates/a.yaml": TEMPLATE,
        "a.sops.yaml": f"word: {PASSWORD}\npin: 48151623\nzone: europe",
        "render.yaml": "sources: [{helm: app, valuesFiles: [a.sops.yaml]}]\nnamespace: shop\n",
    }
    write(tmp_path, files), sops("encrypt", "-i", "--encrypted-regex=word|pin", "a.sops.yaml"), git("init")


def test_a_decrypted_value_reaches_the_objects_and_nothing_else(cli):
    assert one(render.build(values={"shows": True}), "ConfigMap")["data"]["seen"] == f"a {PASSWORD} 48151623"
    git("add", "."), git("commit", "-m", "a")
    write(Path(), {"render.yaml": Path("render.yaml").read_text() + "values: {shows: true}"})
    runs = [cli(*words.split()) for words in ("test --update", "values", "diff --base=HEAD", "build --set=fails=true")]
    assert [run.status for run in runs] == [0, 0, 1, 2]
    said = "".join(run.out + run.err for run in runs) + b"".join(snapshot_of("golden").values()).decode()
    assert (PASSWORD in said, "48151623" in said, "zone: europe" in said) == (False, False, True)


@pytest.mark.parametrize("text", ["[OUTPUT]\n  Name splunk\n  Id WORD\n  Host a", "a {{ .Release.Name }} WORD"])
def test_a_value_is_still_known_after_a_chart_has_indented_it_and_filled_it_in(cli, text):
    template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: |{{ tpl .Values.word . | nindent 4 }}"
    write(
        Path(), {"app/templates/a.yaml": template, "a.sops.yaml": json.dumps({"word": text.replace("WORD", PASSWORD)})}
    )
    sops("encrypt", "-i", "a.sops.yaml")
    assert "would hold a decrypted value" in cli("build", "-o", "out").err
    assert cli("test", "--update").status == 0
    assert PASSWORD.encode() not in b"".join(snapshot_of("golden").values())


def test_it_is_written_only_where_git_ignores_it(cli):
    assert "git would track it" in cli("build", "-o", "out").err
    assert not Path("out").exists()
    write(Path(), {".gitignore": "out/"})
    assert cli("build", "-o", "out").status == 0


def test_secrets_are_encrypted_and_left_alone_while_they_and_their_readers_are_the_same(cli):
    write(Path(), {"render.yaml": Path("render.yaml").read_text() + "encrypt: sops"})
    path = Path("out/default/40-secret_shop_app.yaml")
    assert cli("build", "-o", "out").status == 0
    first = snapshot_of("out")
    hashed = one(render.build(), "Secret")["data"]["hash"]
    assert (hashed in path.read_text(), hashed in sops("decrypt", path), "kind: Secret" in path.read_text()) == (
        False,
        True,
        True,
    )
    assert (cli("build", "-o", "out").status, snapshot_of("out"), cli("check", "out").status) == (0, first, 0)
    assert "configmap_shop_app.yaml would hold a decrypted value" in cli("build", "-o", "out", "--set=shows=true").err

    write(Path(), {".sops.yaml": f"creation_rules: [{{age: {(other := new_key('other'))}}}]"})
    assert (cli("build", "-o", "out").status, other in path.read_text()) == (0, True)


def test_with_no_key_the_build_stops(cli):
    Path("key").unlink()
    run = cli("build")
    assert (run.status, run.out, "a.sops.yaml: cannot decrypt it with SOPS" in run.err) == (2, "", True)


def test_an_encrypted_secret_passes_through_untouched(cli):
    write(Path(), {"s.yaml": stream(secret(a=base64.b64encode(b"a").decode()))})
    text = sops("encrypt", "--encrypted-regex=stringData", "s.yaml")
    write(Path(), {"s.yaml": text, "p.yaml": {**secret(), "type": "a/b"}})
    result = render.build(sources="s.yaml", namespace="far", kube_version="1.34")
    assert (result.to_yaml().removeprefix("---\n"), "cannot be moved to far" in result.notes[0]) == (text, True)
    assert "would spoil its MAC" in cli("build", "--source=s.yaml", "--patch=p.yaml").err


def test_an_encrypted_target_is_left_alone_until_its_secret_or_its_readers_change(tmp_path):
    def is_built():
        return not render.write("out")[0].is_unchanged

    write(Path(), {"render.yaml": Path("render.yaml").read_text() + "encrypt: sops\n"})
    assert (is_built(), is_built()) == (True, False)
    sops("set", "a.sops.yaml", '["word"]', '"Xk29fjeiw7Qp"')
    assert (is_built(), is_built()) == (True, False)
    write(Path(), {".sops.yaml": f"creation_rules: [{{age: {new_key('other')}}}]"})
    assert (is_built(), is_built()) == (True, False)


def test_a_decrypted_value_that_a_template_writes_is_not_digested():
    template = stream(secret(k="{{ values.word }}"))
    write(Path(), {"a.j2": template, "render.yaml": "sources: [a.j2]\nvaluesFiles: [a.sops.yaml]\nencrypt: sops\n"})
    render.write("out")
    assert "fingerprint" not in Path("out/default/.render-files").read_text()


def test_a_copy_in_a_folder_with_other_readers_is_encrypted_again():
    rules = f"creation_rules: [{{path_regex: ^live/, age: {new_key('other')}}}, {{age: {new_key('third')}}}]"
    write(Path(), {"render.yaml": Path("render.yaml").read_text() + "encrypt: sops\n", ".sops.yaml": rules})
    render.write("out"), shutil.copytree("out", "live")
    assert [render.write(each)[0].is_unchanged for each in ("out", "live")] == [True, False]
