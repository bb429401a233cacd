import shutil

import pytest
import yaml

import render
from render.image import bundle, reference
from render.image.reference import repository_of
from tests.objects import TESTDATA, build, containers, monitor, service, stream, workload, write
from tests.protect.helpers import with_proxy

MIRRORS = {"quay.io": "m.example/quay", "gcr.io": "m.example/gcr", "example.com": "m.example/own"}


def test_build_and_inject_give_the_same_objects(tmp_path):
    objects = workload(), service(), monitor({"port": "metrics"})
    files = {"b.yaml": "images: {app: 'example.com/app:2', kube-rbac-proxy: 'quay.io/a/kube-rbac-proxy:1'}"}
    built = build(tmp_path, *objects, files=files, bundle="b.yaml", mirrors=MIRRORS, protect=["*"])
    assert render.diff(built, render.inject(objects, "*", bundle=tmp_path / "b.yaml", mirrors=MIRRORS)) == []
    assert render.images(built) == ["m.example/own/app:2", "m.example/quay/a/kube-rbac-proxy:1"]


def test_inject_pins_and_mirrors_with_nothing_to_protect(cli, tmp_path):
    write(tmp_path, {"b.yaml": "images: {app: 'example.com/app:2'}", "a.yaml": workload()})
    run = cli("inject", "a.yaml", "--bundle=b.yaml", "--mirror=example.com=m.example")
    assert render.diff(run.out, workload(image="m.example/app:2")) == []
    assert "nothing says what to do" in cli("inject", "a.yaml").err


def test_a_second_injection_leaves_the_proxy_on_its_mirror():
    mirrored = render.inject(workload(), "app", mirrors=MIRRORS)
    assert render.inject(mirrored, "app").to_yaml() == mirrored.to_yaml()


def test_a_mirror_does_not_hide_a_retired_image(tmp_path):
    with pytest.raises(render.FindingsError, match="proxy-image-retired"):
        build(tmp_path, with_proxy(image="gcr.io/kubebuilder/kube-rbac-proxy:v0.8.0"), mirrors=MIRRORS)


def test_a_placeholder_that_comes_from_a_value_counts_as_its_default(tmp_path):
    template = stream(workload(ports=[{"name": "{{ values.name }}", "containerPort": 8080}]), service(target="metrics"))
    write(tmp_path, {"render.yaml": "sources: [a.j2]", "a.j2": template})
    assert render.build(project=tmp_path, values={"name": "${NAME:=metrics}"}, waive="metrics-open").findings == []


def test_every_reader_of_the_wiring_sees_the_same_names(cli):
    text = stream(workload("${NAME:=app}", labels={"a": "b"}, pod={"hostNetwork": True}))
    for run in (cli("matrix", stdin=text), cli("matrix", "--format=mermaid", stdin=text), cli("audit", stdin=text)):
        assert "app" in run.out and "NAME" not in run.out


@pytest.mark.parametrize(
    ("entry", "proxies"),
    [
        ("capc-controller-manager:8443, bindArg: '--diagnostics-address=127.0.0.1:8080', listenPort: 9000", [":9000"]),
        ("capc-controller-manager, bindArg: '--diagnostics-address=127.0.0.1:8082', listenPort: 9000", [":9000"]),
        ("capc-controller-manager:9999, bindArg: '--profiler-addr=127.0.0.1:9999'", [":8443", ":8444"]),
    ],
)
def test_an_entry_replaces_the_provider_s_only_for_the_same_port(tmp_path, entry, proxies):
    write(tmp_path, {"render.yaml": f"provider: cloudstack\nprotect: [{{workload: {entry}}}]"})
    assert [each["args"][0][-5:] for each in containers(render.build(project=tmp_path))[1:]] == proxies


def test_images_and_mirrors_reach_what_clusterctl_installs(tmp_path):
    shutil.copytree(TESTDATA / "providers", tmp_path, dirs_exist_ok=True)
    project = tmp_path / "cloudstack-components/render.yaml"
    images = bundle.load(tmp_path / "bundles.yaml").images
    core, manager = (repository_of(images[name]) for name in ("clusterAPI.controller", "manager"))
    config = yaml.safe_load(project.read_text())
    config |= {"images": {core: "kube-vip", manager: "kube-vip"}, "mirrors": {"example.com": "m.example"}}
    project.write_text(yaml.safe_dump(config))
    extra = render.build(project=project).extra("/extra")
    wanted = reference.parse("m.example/" + images["kube-vip"].partition("/")[2])
    override = yaml.safe_load(extra["clusterctl.yaml"])["images"]["cluster-api/cluster-api-controller"]
    assert f"{override['repository']}/{override['name']}:{override['tag']}" == f"{wanted.repository}:{wanted.tag}"
    [components] = [text for path, text in extra.items() if path.endswith("components.yaml")]
    assert all(each.startswith("m.example/") for each in render.images(components))
    assert wanted.repository + wanted.version in render.images(components)
