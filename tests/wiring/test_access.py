"""The one evaluator of RBAC."""

import pytest

import render
from render.manifests import inputs
from render.wiring.access import Access, Right
from render.wiring.pods import Subject
from tests.objects import stream, thing, write

APP = Subject("ServiceAccount", "ns", "app")
READS = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}


def role(name, *rules, selects=None, **labels):
    found = {**thing("rbac.authorization.k8s.io/v1", "ClusterRole", name, None, labels=labels), "rules": list(rules)}
    return found | ({"aggregationRule": {"clusterRoleSelectors": [{"matchLabels": selects}]}} if selects else {})


def binding(name, subject=None):
    subjects = [subject or {"kind": "ServiceAccount", "name": "app", "namespace": "ns"}]
    found = thing("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "app", None)
    return {**found, "roleRef": {"kind": "ClusterRole", "name": name}, "subjects": subjects}


def may_read(*objects, name=""):
    return Access(inputs.read(objects)).allows(APP, Right("get", "", "secrets", name))


@pytest.mark.parametrize(("name", "is_allowed"), [("mine", True), ("other", False), ("", False)])
def test_resource_names_limit_a_rule(name, is_allowed):
    assert may_read(role("a", {**READS, "resourceNames": ["mine"]}), binding("a"), name=name) is is_allowed


def test_an_aggregated_role_has_the_rules_that_it_selects_in_place_of_its_own():
    top = role("top", selects={"to": "top"})
    assert may_read(top, role("part", READS, to="top"), binding("top"))
    assert may_read(top, role("mid", selects={"to": "mid"}, to="top"), role("part", READS, to="mid"), binding("top"))
    assert not may_read(top, role("part", READS, to="other"), binding("top"))
    assert not may_read({**top, "rules": [READS]}, binding("top"))


def test_an_account_is_the_same_when_it_is_spelt_as_a_user():
    assert may_read(role("a", READS), binding("a", {"kind": "User", "name": "system:serviceaccount:ns:app"}))


def gained(cli, tmp_path, before, after):
    write(tmp_path, {"a.yaml": stream(*before), "b.yaml": stream(*after)})
    run = cli("diff", "a.yaml", "b.yaml")
    return [line.strip() for line in (run.out + run.err).splitlines() if "may now" in line or "now has" in line]


def test_a_dropped_resource_name_is_a_gain_and_an_added_one_is_not(cli, tmp_path):
    narrow, wide = ([role("a", rule), binding("a")] for rule in ({**READS, "resourceNames": ["mine"]}, READS))
    assert gained(cli, tmp_path, narrow, wide) == ["+ ServiceAccount ns/app may now get secrets cluster-wide"]
    assert gained(cli, tmp_path, wide, narrow) == []


def test_a_label_gains_something_only_where_a_role_selects_it(cli, tmp_path):
    label = {"example.com/aggregate-to-top": "true"}
    assert gained(cli, tmp_path, [role("part", **label)], [role("part", READS, **label)]) == []
    top = [role("top", selects=label), binding("top")]
    assert len(gained(cli, tmp_path, [*top, role("part", **label)], [*top, role("part", READS, **label)])) == 1


def test_a_removed_object_is_named_with_its_group():
    ours, theirs = (thing(f"{group}/v1", "Cluster", "prod") for group in ("a.example.com", "b.example.com"))
    [difference] = render.diff([ours, theirs], [ours])
    assert (difference.group, str(difference)) == ("b.example.com", "Cluster.b.example.com ns/prod: removed")
