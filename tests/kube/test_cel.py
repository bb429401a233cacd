import subprocess
import sys

import pytest

import render
from tests.objects import stream, thing

FIELDS = {
    "least": {"type": "integer", "default": 2},
    "most": {"type": "integer"},
    "zone-name": {"type": "string"},
    "wait": {"type": "string", "format": "duration"},
    "items": {"type": "array", "items": {"type": "integer"}},
}


def pool(rule, **spec):
    schema = {"type": "object", "properties": FIELDS, "x-kubernetes-validations": [{"rule": rule, "message": "Wrong"}]}
    version = {"name": "v1", "served": True, "storage": True}
    version["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"spec": schema}}}
    crd = thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", "pools.example.com", None)
    names = {"kind": "Pool", "plural": "pools"}
    crd["spec"] = {"group": "example.com", "scope": "Cluster", "names": names, "versions": [version]}
    return [crd, {**thing("example.com/v1", "Pool", "a", None), "spec": spec}]


@pytest.mark.parametrize(
    ("rule", "good", "bad"),
    [
        ("self.least <= self.most", {"most": 2}, {"most": 1}),
        ("self.zone__dash__name.lowerAscii().startsWith('eu')", {"zone-name": "EU1"}, {"zone-name": "us"}),
        ("self.zone__dash__name.find('[a-z]+') == 'eu'", {"zone-name": "1eu1"}, {"zone-name": "1us"}),
        ("!(has(self.zone__dash__name) && has(self.most))", {"zone-name": "${A}"}, {"zone-name": "${A}", "most": 1}),
        ("self.?most.orValue(0) < 5", {}, {"most": 5}),
    ],
)
def test_a_rule_sees_defaults_and_escaped_names(rule, good, bad):
    assert render.check(pool(rule, **good)) == []
    [finding] = render.check(pool(rule, **bad))
    assert (finding.check, finding.severity, "Wrong" in finding.message) == ("schema", "error", True)


@pytest.mark.parametrize(
    "rule",
    [
        "quantity('1').isGreaterThan(quantity('2'))",
        "self.wait > duration('1h')",
        "self.items.all(a, self.items.all(b, self.items.all(c, true))) == false",
    ],
)
def test_a_rule_that_cannot_be_evaluated_is_counted_and_not_guessed(cli, tmp_path, rule):
    (tmp_path / "in.yaml").write_text(stream(*pool(rule, wait="1m", items=[1] * 500)))
    run = cli("check", "in.yaml")
    assert (run.status, "1 of the CRDs' CEL rules could not be evaluated" in run.out + run.err) == (0, True)


def test_a_transition_rule_marks_a_difference_and_no_new_object():
    rule = "self.most >= oldSelf.most"
    assert render.check(pool(rule, most=1)) == []
    marks = [[each.immutable for each in render.diff(pool(rule, most=2), pool(rule, most=most))] for most in (1, 3)]
    assert marks == [[True], [False]]


def test_the_runtime_is_not_imported_without_a_rule():
    code = f"import render, sys; render.check({pool('true')[:1]}); sys.exit('cel_expr_python' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
