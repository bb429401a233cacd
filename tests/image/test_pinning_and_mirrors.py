import hashlib

import pytest

import render
from render.image.mirrors import Mirrors
from render.kube import ignition
from render.kube.ignition import encode
from render.yamlio.writer import dump
from tests.objects import build, config_map, containers, one, stream, thing, workload

DIGEST = "@sha256:" + "a" * 64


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
def test_mirrors(before, after):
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


def test_images_are_found_pinned_and_mirrored_everywhere(tmp_path):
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


@pytest.mark.parametrize("compression", ["", "gzip"])
def test_a_rewritten_static_pod_inherits_no_compression_or_hash_from_an_earlier_file(compression):
    pod = ignition.encode(stream(workload(kind="Pod")))
    contents = {"source": pod, "compression": compression, "verification": {"hash": "sha256-00"}}
    config = {"storage": {"files": [{"path": "/etc/kubernetes/manifests/a.yaml", "contents": contents}]}}
    machine = thing("machineconfiguration.openshift.io/v1", "MachineConfig", "a", None, {"config": config})
    [mirrored] = render.inject(machine, mirrors={"example.com": "example.org"}).objects
    written = mirrored["spec"]["config"]["storage"]["files"][0]["contents"]
    digest = hashlib.sha512(ignition.decode(written["source"]).encode()).hexdigest()
    assert (written["compression"], written["verification"]) == ("", {"hash": f"sha512-{digest}"})
