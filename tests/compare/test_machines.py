import copy

import pytest
import yaml

import render
from render.compare import machines
from render.fields import dig
from render.manifests import inputs
from tests.objects import TESTDATA, all_of, stream
from tests.providers.test_providers import build_cluster, full_cluster

_, PLANE, CLUSTER = (each.data for each in inputs.read(TESTDATA / "cluster-api.yaml"))


def effects(old, path, value):
    new = copy.deepcopy(old)
    *parents, last = path.split(".")
    dig(new["spec"], *parents)[last] = value
    return [line.partition(": ")[2] for line in machines.effects(inputs.read(old), inputs.read(new))]


@pytest.mark.parametrize(
    ("old", "path", "value", "last"),
    [
        (PLANE, "version", "v1.35.0", "replaces 3 machines, since version changed"),
        (PLANE, "version", "v1.36.0", "v1.34.1 -> v1.36.0 skips a minor version, which Cluster API refuses"),
        (PLANE, "version", "v1.33.9", "v1.34.1 -> v1.33.9 is a downgrade, which Kubernetes does not support"),
        (PLANE, "version", "v1.34.0", "v1.34.1 -> v1.34.0 is a downgrade"),
        (PLANE, "replicas", 5, "goes from 3 machines to 5"),
        (
            PLANE,
            "kubeadmConfigSpec.clusterConfiguration.etcd",
            {"local": {"dataDir": "/data"}},
            "replaces 3 machines, since kubeadmConfigSpec changed",
        ),
        (CLUSTER, "clusterNetwork.pods", {}, "its clusterNetwork changes, which a running cluster cannot follow"),
    ],
)
def test_what_a_change_does(old, path, value, last):
    assert effects(old, path, value)[-1] == last


def test_a_cluster_that_is_gone():
    assert machines.effects(inputs.read(CLUSTER), []) == [
        "- Cluster edge: deletes the whole cluster, with all its machines"
    ]


def test_coredns_changes_in_place():
    assert effects(PLANE, "kubeadmConfigSpec.clusterConfiguration.dns", {"imageTag": "v2"}) == []


def test_an_edited_machine_template_must_be_recreated(cli, tmp_path):
    old = all_of(build_cluster(tmp_path, full_cluster()), "CloudStackMachineTemplate")[0]
    new = copy.deepcopy(old)
    new["spec"]["template"]["spec"]["offering"] = {"name": "other"}
    (tmp_path / "a.yaml").write_text(stream(old, PLANE))
    (tmp_path / "b.yaml").write_text(stream(new))
    said = cli("diff", "a.yaml", "b.yaml").out
    assert said.startswith("Must be recreated:\n  ! CloudStackMachineTemplate")
    assert "Machines:\n  - KubeadmControlPlane control: deletes 3 machines" in said
    assert render.upgrade(old, new)[0].action == "recreate"


def test_what_is_empty_replaces_nothing():
    assert effects(PLANE, "kubeadmConfigSpec.postKubeadmCommands", []) == []


def changed(tmp_path, kind, edit):
    before = build_cluster(tmp_path, full_cluster()).objects
    after = copy.deepcopy(before)
    edit(all_of(after, kind)[0]["spec"])
    return before, after


@pytest.mark.parametrize(
    ("kind", "edit", "said"),
    [
        ("MachineDeployment", lambda spec: spec["template"]["spec"].update(version="v1.32.0"), "skips a minor version"),
        ("MachineDeployment", lambda spec: spec["template"]["spec"].update(version="v1.31.0"), "does not support work"),
        ("KubeadmControlPlane", lambda spec: spec.update(version="v1.34.0"), "does not support workers of v1.30"),
        ("KubeadmConfigTemplate", lambda spec: spec["template"]["spec"].update(verbosity=2), "is edited in place"),
        ("CloudStackCluster", lambda spec: spec["failureDomains"][0]["zone"].update(network={"name": "b"}), "network"),
    ],
)
def test_what_is_marked_in_a_whole_cluster(tmp_path, kind, edit, said):
    assert said in "\n".join(machines.effects(*map(inputs.read, changed(tmp_path, kind, edit))))


@pytest.mark.parametrize(
    ("policy", "lines"),
    [
        (None, ("  (the same YAML, with another order, spacing or comments)",)),
        (
            "new",
            (
                "- spec.containers[kube-vip].imagePullPolicy: IfNotPresent",
                "+ spec.containers[kube-vip].imagePullPolicy: new",
            ),
        ),
    ],
)
def test_an_embedded_pod_is_compared_by_its_structure(tmp_path, policy, lines):
    def respell(spec):
        [file] = (each for each in spec["kubeadmConfigSpec"]["files"] if "kube-vip" in each["path"])
        file["content"] = yaml.dump(yaml.safe_load(file["content"].replace("IfNotPresent", policy or "IfNotPresent")))

    before, after = changed(tmp_path, "KubeadmControlPlane", respell)
    assert [each.lines for each in render.diff(before, after)] == [lines]
    assert "replaces 3 machines" in machines.effects(inputs.read(before), inputs.read(after))[0]
