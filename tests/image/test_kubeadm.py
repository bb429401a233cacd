"""The images that kubeadm derives, and those in its static pods."""

import subprocess
from pathlib import Path

import pytest

import render
from benchmarks.registry import push, serving
from render.yamlio.writer import dump
from tests.objects import TESTDATA, one, stream, thing, write

PROVIDERS = TESTDATA / "providers"
DENY = ["image-unpinned", "image-unmirrored"]


def control_plane(version="v1.34.0", **cluster):
    spec = {"version": version, "kubeadmConfigSpec": {"clusterConfiguration": cluster}}
    return thing("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlane", "a", None, spec)


def kubeadm_s_list(plane, folder):
    config = {"apiVersion": "kubeadm.k8s.io/v1beta4", "kind": "ClusterConfiguration"}
    config |= {
        "kubernetesVersion": plane["spec"]["version"],
        **plane["spec"]["kubeadmConfigSpec"]["clusterConfiguration"],
    }
    write(folder, {"kubeadm.yaml": dump(config)})
    command = ["kubeadm", "config", "images", "list", "--config", folder / "kubeadm.yaml"]
    return sorted(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())


DNS, ETCD = {"imageTag": "v1.12.1"}, {"local": {"imageTag": "3.6.4-0"}}
EXTERNAL = {"external": {"endpoints": ["https://192.0.2.1:2379"]}}


@pytest.mark.parametrize(
    "plane",
    [
        control_plane(dns=DNS, etcd=ETCD),
        control_plane("v1.34.2+vendor.1", imageRepository="example.com/k8s", dns=DNS, etcd=ETCD),
        control_plane(dns={**DNS, "imageRepository": "example.com/dns"}, etcd=EXTERNAL),
    ],
)
def test_the_list_is_kubeadm_s_before_and_after_mirroring(needs, tmp_path, plane):
    needs("kubeadm")
    assert render.images(plane) == kubeadm_s_list(plane, tmp_path)
    mirrored = render.inject(plane, mirrors={"registry.k8s.io": "m.test/a", "example.com": "m.test/b"})
    moved = [
        each.replace("registry.k8s.io", "m.test/a").replace("example.com", "m.test/b") for each in render.images(plane)
    ]
    assert render.images(mirrored) == kubeadm_s_list(one(mirrored, "KubeadmControlPlane"), tmp_path) == sorted(moved)


def test_a_mirror_of_one_component_is_refused():
    with pytest.raises(render.RenderError, match="from one repository"):
        render.inject(control_plane(), mirrors={"registry.k8s.io/kube-proxy": "m.test/kube-proxy"})


def test_a_tag_that_only_kubeadm_knows_does_not_pass():
    findings = render.check(control_plane(), deny="image-unpinned")
    assert any("etcd:${KUBEADM_DEFAULT}" in each.message for each in findings)


def test_a_cluster_is_locked_mirrored_and_checked(needs, cli):
    needs("crane")
    with serving() as host:
        names = ("bundles.yaml", "eksd-1-30.yaml", "cluster-minimal/cluster.yaml")
        texts = {Path(name).name: (PROVIDERS / name).read_text() for name in names}
        write(
            Path(),
            {
                name: text.replace(" example.com/", f" {host}/").replace('"example.com/', f'"{host}/')
                for name, text in texts.items()
            },
        )
        config = {"provider": "cloudstack-cluster", "bundle": "bundles.yaml", "values": {"cluster": "cluster.yaml"}}
        write(Path(), {"render.yaml": dump(config)})
        digests = {image: push(image) for image in render.images(render.build())}
        assert {image.rpartition("/")[2].partition(":")[0] for image in digests} == {
            *("kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"),
            *("pause", "coredns", "etcd", "kube-vip"),
        }
        with pytest.raises(render.FindingsError) as refused:
            render.build(deny=DENY)
        assert len(refused.value.findings) == 2 * len(digests)

        assert render.lock().digests == digests
    with pytest.raises(render.FindingsError, match="only be pulled by its tag"):
        render.build(deny="image-unpinned")
    built = render.build(deny=DENY, mirrors={host: "m.test"})
    pairs = render.mirror_list(mirrors={host: "m.test"}).pairs
    assert sorted(source.partition("@")[2] for source, _ in pairs) == sorted(digests.values())
    assert sorted(place for _, place in pairs) == [image.partition("@")[0] for image in render.images(built)]
    assert ["kube-vip" in image for image in render.images(built) if "@" in image] == [True]


def test_a_lock_of_format_1_still_builds(cli):
    write(Path(), {"render.yaml": "sources: [a.yaml]", "a.yaml": stream(control_plane()), "render.lock": ""})
    assert any("kube-proxy:v1.34.0" in note for note in render.build().notes)
    write(Path(), {"render.lock": "# Written by `render lock`, format 2. One chart or image a line.\n"})
    with pytest.raises(render.RenderError, match=r"lacks .*/kube-apiserver"):
        render.build()


def test_the_control_plane_of_a_cluster_class_does_not_pass():
    spec = {"template": {"spec": {"kubeadmConfigSpec": {}}}}
    template = thing("controlplane.cluster.x-k8s.io/v1beta2", "KubeadmControlPlaneTemplate", "a", None, spec)
    assert len(render.check(template, deny=DENY)) == 14
