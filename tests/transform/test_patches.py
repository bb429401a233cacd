import subprocess

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import render
from render.settings import load
from render.yamlio.writer import dump
from tests.objects import TESTDATA, build, containers, one, stream, thing, workload, write
from tests.protect.helpers import env


def agrees_with_kustomize(folder, text, **config):
    kustomization = dump({"resources": ["in.yaml"], **config})
    project = dump({"sources": ["in.yaml"], "waive": ["schema", "name-invalid", "port-clash"], **config})
    write(folder, {"in.yaml": text, "kustomization.yaml": kustomization, "render.yaml": project})
    theirs = subprocess.run(["kustomize", "build", folder], capture_output=True, text=True, check=True).stdout
    ours = render.build(project=folder).objects
    assert [str(each) for each in render.diff(theirs, ours)] == []
    assert sorted(ours, key=identity) == sorted(yaml.safe_load_all(theirs), key=identity)


def identity(found):
    return found["kind"], found["metadata"]["name"]


@pytest.mark.parametrize("case", sorted(TESTDATA.glob("patches/case-*.yaml")), ids=lambda path: path.stem)
def test_the_same_result_as_kustomize(needs, tmp_path, case):
    needs("kustomize")
    config = load(case.read_text(), case.name)[0]
    for patch in config.get("patches", ()):
        patch["patch"] = dump(patch["patch"])
    agrees_with_kustomize(tmp_path, case.with_name("objects.yaml").read_text(), **config)


def named(item):
    return st.lists(item, max_size=3, unique_by=lambda each: each["name"])


name = st.sampled_from("abcd")
variable = st.fixed_dictionaries({"name": name, "value": name})
deletion = st.fixed_dictionaries({"name": name, "$patch": st.just("delete")})
container = st.fixed_dictionaries({"name": name}, optional={"env": named(variable), "args": st.lists(name, max_size=2)})
container_patch = st.fixed_dictionaries(
    {"name": name}, optional={"env": named(variable | deletion), "args": st.none() | st.lists(name, max_size=2)}
)


@settings(max_examples=40)
@given(base=named(container), change=named(container_patch | deletion))
def test_random_strategic_merges_agree_with_kustomize(needs, tmp_path, base, change):
    needs("kustomize")
    patch = dump(thing("v1", "Pod", "a", spec={"containers": change}))
    agrees_with_kustomize(
        tmp_path, stream(thing("v1", "Pod", "a", spec={"containers": base})), patches=[{"patch": patch}]
    )


def test_a_json_merge_patch_replaces_lists_and_a_patch_may_be_a_template(tmp_path):
    patch = "spec: {template: {spec: {containers: [{name: {{ values.name }}, image: a}]}}}"
    entry = {"path": "p.j2", "type": "merge", "target": {"kind": "Deployment"}}
    assert containers(build(tmp_path, workload(), files={"p.j2": patch}, values={"name": "only"}, patches=[entry])) == [
        {"name": "only", "image": "a"}
    ]


def test_a_port_with_its_protocol_left_out_is_still_patched(tmp_path):
    """kustomize drops this item of the patch without a word."""
    patch = {
        "spec": {
            "template": {
                "spec": {
                    "containers": [
                        {"name": "main", "ports": [{"containerPort": 8080, "protocol": "TCP", "name": "new"}]}
                    ]
                }
            }
        }
    }
    result = build(tmp_path, workload(), patches=[{"target": {"labels": {}}, "patch": patch}])
    assert containers(result)[0]["ports"] == [{"name": "new", "containerPort": 8080, "protocol": "TCP"}]


def test_an_inline_patch_reads_as_a_manifest_does(tmp_path):
    config = "sources: [in.yaml]\npatches:\n- target: {}\n  patch:\n"
    config += "    spec:\n      minReadySeconds: 010\n      replicas: ${N}\n"
    write(tmp_path, {"render.yaml": config, "in.yaml": workload()})
    assert render.build(project=tmp_path).to_yaml().endswith("  minReadySeconds: 8\n  replicas: ${N}\n")


def patched(tmp_path, spec, change, *more, **entry):
    patches = [{"target": {"kind": "Thing"}, "patch": {"spec": change}, **entry}]
    return one(build(tmp_path, thing("example.com/v1", "Thing", "a", spec=spec), *more, patches=patches), "Thing")[
        "spec"
    ]


def test_a_pod_spec_inside_a_custom_resource_merges_as_a_pod_s_does(tmp_path):
    spec = {"worker": {"containers": [{"name": "a", "image": "a:1", "env": env(A="1")}], "volumes": [{"name": "v"}]}}
    change = {"worker": {"containers": [{"name": "a", "env": env(B="2")}], "volumes": [{"name": "w"}]}}
    assert patched(tmp_path, spec, change)["worker"] == {
        "containers": [{"name": "a", "image": "a:1", "env": env(B="2", A="1")}],
        "volumes": [{"name": "w"}, {"name": "v"}],
    }
    assert patched(tmp_path, spec, change, type="merge") == change


def test_a_custom_list_merges_by_its_crd_s_keys(tmp_path):
    items = {"type": "array", "items": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    fields = {
        "keyed": {**items, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"]},
        "atomic": items,
    }
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": fields}}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    described = {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Thing", "plural": "things"},
        "versions": [version],
    }
    crd = thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", "things.example.com", None, described)
    old, new = [{"id": 1, "a": 1}, {"id": 2}], [{"id": 1, "b": 2}]
    result = patched(tmp_path, {"keyed": old, "atomic": old}, {"keyed": new, "atomic": new}, crd)
    assert result == {"keyed": [{"id": 1, "a": 1, "b": 2}, {"id": 2}], "atomic": new}
    with pytest.raises(render.RenderError, match="no merge key"):
        patched(tmp_path, {"atomic": old}, {"atomic": [{"id": 1, "$patch": "delete"}]}, crd)


def test_patches_reach_the_objects_that_protect_adds(tmp_path):
    def labelling(kind):
        return [{"target": {"kind": kind}, "patch": {"metadata": {"labels": {"release": "prom"}}}}]

    protect = [{"workload": "app", "monitor": True}]
    result = build(tmp_path, workload(), protect=protect, patches=labelling("ServiceMonitor"))
    assert one(result, "ServiceMonitor")["metadata"]["labels"]["release"] == "prom"
    with pytest.raises(render.RenderError, match="matches no object"):
        build(tmp_path, workload(), protect=protect, patches=labelling("Certificate"))


def test_a_crd_s_own_keys_win_over_a_pod_spec_s_and_one_with_a_default_may_be_left_out(tmp_path):
    fields = {name: {"type": "string"} for name in ("id", "zone", "size")}
    keyed = {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id", "zone"]}
    listed = {"type": "array", "items": {"type": "object", "properties": fields}, **keyed}
    schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": {"containers": listed}}}}
    versions = [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}]
    spec = {"group": "example.com", "names": {"kind": "Ship", "plural": "ships"}, "scope": "Namespaced"}
    crd = thing("apiextensions.k8s.io/v1", "CustomResourceDefinition", "ships.example.com", None, spec)
    crd["spec"]["versions"] = versions
    ship = thing(
        "example.com/v1", "Ship", "s", spec={"containers": [{"id": "a", "zone": "x"}, {"id": "b", "zone": "x"}]}
    )
    patch = thing("example.com/v1", "Ship", "s", spec={"containers": [{"id": "b", "size": "big"}]})
    result = build(tmp_path, crd, ship, patches=[{"patch": patch}])
    assert one(result, "Ship")["spec"]["containers"] == [
        {"id": "a", "zone": "x"},
        {"id": "b", "zone": "x", "size": "big"},
    ]
