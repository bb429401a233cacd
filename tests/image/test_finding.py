import pytest
from hypothesis import given
from hypothesis import strategies as st

import render
from render.image import visitor
from render.image.split import Split
from render.manifests import inputs
from tests.objects import build, thing, workload

DIGEST = "sha256:" + "a" * 64


def custom(spec, kind="Thing"):
    return thing("example.com/v1", kind, "a", spec=spec)


@pytest.mark.parametrize(
    ("spec", "image", "is_guess"),
    [
        ({"driver": {"repository": "nvcr.io/a", "image": "b", "version": "5.1"}}, "nvcr.io/a/b:5.1", True),
        ({"image": {"registry": "quay.io", "repository": "a/b", "tag": "v1"}}, "quay.io/a/b:v1", False),
        ({"image": {"repository": "a/b", "tag": 7}}, "a/b:7", True),
        ({"sidecarImage": {"name": "quay.io/a/b", "tag": "v1", "digest": DIGEST}}, f"quay.io/a/b:v1@{DIGEST}", False),
        ({"image": "quay.io/a/b", "tag": "v1"}, "quay.io/a/b:v1", False),
        ({"imageName": "postgres:17"}, "postgres:17", False),
        ({"package": "xpkg.example.com/a/b:v1"}, "xpkg.example.com/a/b:v1", False),
        ({"images": {"agent": "a/b:v1"}}, "a/b:v1", False),
        ({"anything": "quay.io/a/b:v1"}, "quay.io/a/b:v1", True),
    ],
)
def test_an_image_in_a_custom_resource_is_found_and_mirrored(tmp_path, spec, image, is_guess):
    [document] = inputs.read(custom(spec))
    assert [(each.text, each.is_guess) for each in visitor.everything_in(document)] == [(image, is_guess)]
    mirrors = dict.fromkeys(("nvcr.io", "quay.io", "docker.io", "xpkg.example.com"), "mirror.example.com/all")
    [mirrored] = render.images(build(tmp_path, custom(spec), mirrors=mirrors, deny=["image-unmirrored"]))
    assert (mirrored.startswith("mirror.example.com/all/"), mirrored[-3:]) == (True, image[-3:])


@pytest.mark.parametrize(
    "spec",
    [
        {"repository": "github.com/a/b", "version": "v1"},
        {"repository": "a/b", "tag": "v1"},
        {"chart": {"repository": "https://charts.example.com", "name": "b", "version": "1.0"}},
        {"image": "ubuntu", "version": "22.04"},
        {"package": "nginx", "address": "db.example.com:5432"},
    ],
)
def test_what_only_resembles_an_image_is_left(spec):
    assert render.images(custom(spec)) == []


def test_an_olm_bundle_s_annotation_and_the_user_s_own_fields(tmp_path):
    bundle = thing(
        "operators.coreos.com/v1alpha1", "ClusterServiceVersion", "a", annotations={"containerImage": "a/b:1"}
    )
    objects = [bundle, custom({"agents": [{"ref": "c/d:2"}]})]
    result = build(tmp_path, *objects, imageFields=["Thing:spec.agents.*.ref"], mirrors={"docker.io": "m.example.com"})
    assert render.images(result) == ["m.example.com/a/b:1", "m.example.com/c/d:2"]


@given(
    fields=st.sampled_from(
        [
            {"registry": "a.io", "repository": "b/c", "tag": "1"},
            {"registry": "a.io", "repository": "b", "image": "c", "tag": "1", "digest": ""},
            {"repository": "a.io/b", "image": "c", "version": "1"},
            {"repository": "a.io/b", "image": "c:1"},
            {"repository": "a.io/b/c"},
        ]
    ),
    name=st.sampled_from(["m.io/x/b/c", "m.io/x/y", "a.io/b/c", "m.io:5000/p/q/r/s"]),
    version=st.sampled_from([":1", ":2", f":2@{DIGEST}"]),
)
def test_what_is_written_into_split_fields_reads_back(fields, name, version):
    node = dict(fields)
    Split.of(node, True).write(name + version)
    assert Split.of(node, True).text == name + version


def test_the_image_checks_are_off_until_denied():
    pinned = workload("pinned", image=f"m.example.com/hub/a:1@{DIGEST}")
    found = render.check([workload(), pinned], waive=["metrics-open", "image-unpinned:gone"])
    assert found == []
    found = render.check([workload(), pinned], waive="metrics-open", deny="image-unpinned")
    assert [(each.name, each.severity) for each in found] == [("app", "error")]


def pinned_to(tmp_path, used, offered, **settings):
    apps = [workload(f"app-{index}", image=f"example.com/db:{tag}") for index, tag in enumerate(used)]
    bundle = "images:\n" + "".join(f"  db{index}: example.com/db:{tag}@{DIGEST}\n" for index, tag in enumerate(offered))
    result = build(tmp_path, *apps, files={"b.yaml": bundle}, bundle="b.yaml", **settings)
    return [image.partition(":")[2].partition("@")[0] for image in render.images(result)]


def test_pinning_goes_by_tag_and_neither_merges_versions_nor_goes_back_unasked(tmp_path):
    assert pinned_to(tmp_path, ["4.2", "4.3"], ["4.3", "4.2", "4.1"]) == ["4.2", "4.3"]
    assert pinned_to(tmp_path, ["v1.9.0"], ["v1.10.0"]) == ["v1.10.0"]
    assert pinned_to(tmp_path, ["v2.0"], ["v1.0"], images={"example.com/db": "db0"}) == ["v1.0"]
    assert pinned_to(tmp_path, ["4.2", "4.3"], ["4.3"], images={"example.com/db:4.2": "db0"}) == ["4.3"]
    for used, settings, says in (
        (["4.2", "4.3"], {}, "would both become"),
        (["4.1", "4.2"], {"images": {"example.com/db": "db0"}}, "would both become"),
        (["4.10"], {}, "back from 4.10 to 4.3"),
    ):
        with pytest.raises(render.RenderError, match=says):
            pinned_to(tmp_path, used, ["4.3"], **settings)
