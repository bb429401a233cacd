import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import render
from render.image import reference
from render.image.mirrors import Mirrors
from render.kube.ignition import encode
from render.manifests import inputs
from render.settings import load
from render.yamlio.writer import dump
from tests.objects import TESTDATA, config_map, containers, one, stream, thing, workload, write

DIGEST = "@sha256:" + "a" * 64


def build(folder, *objects, files=None, **config):
    write(
        folder, {"render.yaml": dump({"sources": ["in.yaml"], **config}), "in.yaml": stream(*objects), **(files or {})}
    )
    return render.build(project=folder)


def agrees_with_kustomize(folder, text, **config):
    kustomization = dump({"resources": ["in.yaml"], **config})
    project = dump({"sources": ["in.yaml"], "waive": ["schema", "name-invalid", "port-clash"], **config})
    write(folder, {"in.yaml": text, "kustomization.yaml": kustomization, "render.yaml": project})
    theirs = subprocess.run(["kustomize", "build", folder], capture_output=True, text=True, check=True).stdout
    ours = render.build(project=folder).objects
    assert [str(each) for each in render.diff(theirs, ours)] == []
    assert sorted(ours, key=identity) == sorted(render.Result(inputs.read(theirs), []).objects, key=identity)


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
    patch = "spec: {template: {spec: {containers: [{name: {{ values.name }}}]}}}"
    entry = {"path": "p.j2", "type": "merge", "target": {"kind": "Deployment"}}
    assert containers(build(tmp_path, workload(), files={"p.j2": patch}, values={"name": "only"}, patches=[entry])) == [
        {"name": "only"}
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


def test_namespace_leaves_no_trace_of_the_old_one(real, tmp_path):
    text = (real / "corpus/kubebuilder-v4.yaml").read_text()
    write(tmp_path, {"render.yaml": "sources: [in.yaml]\nnamespace: moved", "in.yaml": text})
    assert render.diff(render.build(project=tmp_path), text.replace("project-v4-system", "moved")) == []


@pytest.mark.parametrize(
    ("text", "parts", "repository"),
    [
        ("nginx", ("", "nginx", "", ""), "docker.io/library/nginx"),
        ("index.docker.io/a/b:1", ("index.docker.io", "a/b", "1", ""), "docker.io/a/b"),
        ("host:5000/a:1" + DIGEST, ("host:5000", "a", "1", DIGEST[1:]), "host:5000/a"),
        ("host:5000", ("", "host", "5000", ""), "docker.io/library/host"),
        ("[::1]:5000/a" + DIGEST, ("[::1]:5000", "a", "", DIGEST[1:]), "[::1]:5000/a"),
    ],
)
def test_fault_25_references(text, parts, repository):
    assert (reference.parse(text), reference.parse(text).repository) == (parts, repository)


@given(st.text("a1.:/@-_A ", max_size=14))
def test_a_reference_loses_nothing(text):
    if image := reference.parse(text):
        assert (image.registry and image.registry + "/") + image.path + image.version == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("nginx:1", "m.example/hub/library/nginx:1"),
        ("quay.io/a/b:1" + DIGEST, "m.example/quay/a/b:1" + DIGEST),
        ("quay.io/team/b:1", "m.example/b:1"),
        ("quay.io/teams/b:1", "m.example/quay/teams/b:1"),
        ("quay.io.example/b:1", "quay.io.example/b:1"),
    ],
)
def test_fault_25_mirrors(before, after):
    mirror = Mirrors({"docker.io": "m.example/hub", "quay.io/": "m.example/quay", "quay.io/team": "m.example"})
    assert mirror(before) == mirror(after) == after


def everywhere(image):
    pod = {
        "initContainers": [{"name": "init", "image": image}],
        "volumes": [{"name": "v", "image": {"reference": image}}],
    }
    decoys = [
        "--redis=redis:6379",
        "--class=example.com/app",
        "--url=https://example.com/app:1",
        "--image-pull-policy=always",
        "--image-cache=redis:6379",
    ]
    app = workload(
        image=image,
        args=[f"--operand={image}", "--operand", image, *decoys],
        env=[{"name": "RELATED_IMAGE_X", "value": image}],
        pod=pod,
    )
    file = {
        "path": "/etc/kubernetes/manifests/a.yaml",
        "contents": {"source": encode(dump(workload("static", kind="Pod", image=image)))},
    }
    machine = thing(
        "machineconfiguration.openshift.io/v1", "MachineConfig", "m", None, {"config": {"storage": {"files": [file]}}}
    )
    return [app, machine, thing("example.com/v1", "Database", "db", spec={"replica": {"image": image}})]


def test_fault_26_images_are_found_pinned_and_mirrored_everywhere(tmp_path):
    old = "example.com/app:dev" + DIGEST
    assert all(render.images(each) == [old] for each in everywhere(old))
    files = {"b.yaml": "images: {app: 'example.com/app:2'}"}
    result = build(
        tmp_path,
        *everywhere(old),
        files=files,
        bundle="b.yaml",
        mirrors={"example.com": "m.example", "unused.io": "m.example/u"},
    )
    assert render.diff(result, everywhere("m.example/app:2")) == []
    assert result.notes == ["the mirror for unused.io matches no image"]


def test_an_image_whose_tag_is_a_placeholder_and_one_in_a_config_map(tmp_path):
    objects = workload(image="example.com/app:${TAG:=1}"), config_map(plugin="example.com/plugin:1")
    result = build(tmp_path, *objects, mirrors={"example.com": "m.example"})
    assert containers(result)[0]["image"] == "m.example/app:${TAG:=1}"
    assert render.images(result) == ["m.example/app:1", "m.example/plugin:1"]


def test_namespace_leaves_strangers_of_the_same_name(tmp_path):
    subjects = [{"kind": "ServiceAccount", "name": "app", "namespace": each} for each in ("monitoring", "default")]
    binding = {**thing("rbac.authorization.k8s.io/v1", "RoleBinding", "b", None), "subjects": subjects}
    certificate = thing("cert-manager.io/v1", "Certificate", "c", None, {"dnsNames": ["app.dev", "app.system.svc"]})
    result = build(
        tmp_path,
        binding,
        certificate,
        *(thing("v1", kind, "app", None) for kind in ("Service", "ServiceAccount")),
        namespace="new",
    )
    assert [each["namespace"] for each in one(result, "RoleBinding")["subjects"]] == ["monitoring", "new"]
    assert one(result, "Certificate")["spec"]["dnsNames"] == ["app.dev", "app.new.svc"]


def test_an_inline_patch_reads_as_a_manifest_does(tmp_path):
    config = "sources: [in.yaml]\npatches:\n- target: {}\n  patch:\n"
    config += "    spec:\n      minReadySeconds: 010\n      replicas: ${N}\n"
    write(tmp_path, {"render.yaml": config, "in.yaml": workload()})
    assert render.build(project=tmp_path).to_yaml().endswith("  minReadySeconds: 8\n  replicas: ${N}\n")


def test_which_image_of_the_bundle(tmp_path):
    bundle = {"b.yaml": "images: {controller: 'a.example/c:1', one: 'b.example/x:one', two: 'b.example/x:two'}"}

    def pinned(image, **config):
        return containers(build(tmp_path, workload(image=image), files=bundle, bundle="b.yaml", **config))[0]["image"]

    assert pinned("controller:latest") == "a.example/c:1"
    assert pinned("other.example/controller:1") == "other.example/controller:1"
    assert (
        pinned("other.example/y:1", images={"other.example/y": "two"}) == pinned("b.example/x:two") == "b.example/x:two"
    )
    assert pinned("b.example/x" + DIGEST) == "b.example/x" + DIGEST
    with pytest.raises(render.RenderError, match="2 images that could replace"):
        pinned("b.example/x:dev")
    with pytest.raises(render.RenderError, match="which nothing uses"):
        pinned("nginx", images={"other.example/y": "two"})
    listed = build(tmp_path, config_map(os="b.example/x:os"), files=bundle, bundle="b.yaml")
    assert one(listed, "ConfigMap")["data"] == {"os": "b.example/x:os"}


def test_the_bundle_s_images_are_mirrored_in_config_maps(tmp_path):
    settings = config_map(images='{"a": "example.com/app:2", "b": "example.com/prose:1"}')
    result = build(
        tmp_path,
        settings,
        files={"b.yaml": "images: {app: 'example.com/app:2'}"},
        bundle="b.yaml",
        mirrors={"example.com": "m.example"},
    )
    assert one(result, "ConfigMap")["data"]["images"] == '{"a": "m.example/app:2", "b": "example.com/prose:1"}'
