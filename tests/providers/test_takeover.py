"""With the cluster's objects in `existing`, only what has changed in meaning replaces machines."""

import copy

import pytest
import yaml

import render
from render.compare import machines
from render.manifests import inputs
from tests.objects import all_of, one, stream, write
from tests.providers.test_providers import PROVIDERS, build_cluster, full_cluster


def over(existing, tmp_path, cluster, bundle=PROVIDERS / "bundles.yaml", **values):
    """The build, and what it does to the machines that are there."""
    write(tmp_path, {"cluster.yaml": stream(*cluster), "dump.yaml": stream(*existing)})
    values["cluster"] = tmp_path / "cluster.yaml"
    result = render.build(provider="cloudstack-cluster", bundle=bundle, values=values, existing=tmp_path / "dump.yaml")
    return result, [line for line in machines.effects(inputs.read(existing), result.documents) if line[0] != "+"]


@pytest.fixture(params=[("san-ip", "control-plane"), ("main", "workers")], ids=lambda each: each[1])
def upstream(request, real):
    """A cluster file, what EKS Anywhere makes of it, and the other inputs."""
    data, (name, part) = real / "cloudstack", request.param
    cluster = [each for each in yaml.safe_load_all((data / f"cluster-{name}.yaml").read_text()) if each]
    text = (data / f"cluster-{name}.expected-{part}.yaml").read_text()
    if part == "workers":  # As upstream's own test does, which also leaves the templates' names empty.
        cluster[0]["spec"]["workerNodeGroupConfigurations"][0]["kubeletConfiguration"] = {"maxPods": 20}
        cluster[0]["spec"]["clusterNetwork"]["dns"] = {"resolvConf": {"path": "temp-path"}}
        text = text.replace("name: \n", "name: test-md-0-7\n").replace(
            "  annotations:", "  name: test-md-0-7\n  annotations:"
        )
    expected = [each for each in yaml.safe_load_all(text) if each]
    return cluster, expected, {"bundle": data / "bundles-test.yaml", "eksdRelease": data / "eksd-1-21.yaml"}


def test_taking_over_from_eks_anywhere_replaces_nothing(upstream, tmp_path):
    cluster, expected, others = upstream
    result, effects = over(expected, tmp_path, cluster, **others)
    assert effects == []
    changed = [
        each.path
        for each in render.diff(expected, result)
        if each.change != "added" and each.kind != "CloudStackCluster"
    ]
    assert changed == []
    fresh = build_cluster(tmp_path, cluster, **others)
    assert "replaces" in "\n".join(machines.effects(inputs.read(expected), fresh.documents))


def test_a_real_change_after_eks_anywhere_is_made(upstream, tmp_path):
    cluster, expected, others = upstream
    for machine in all_of(cluster, "CloudStackMachineConfig"):
        machine["spec"]["symlinks"] = {"/var/lib/other": "/data-small/other"}
    result, effects = over(expected, tmp_path, cluster, **others)
    assert ["replaces" in line for line in effects] == [True]
    assert any(note.endswith("differs from `existing` in preKubeadmCommands") for note in result.notes)


@pytest.fixture
def running(tmp_path):
    """Our own objects under other names, with what the controllers and the server add."""
    found = build_cluster(tmp_path, full_cluster(), revision=7).objects
    config = one(found, "KubeadmControlPlane")["spec"]["kubeadmConfigSpec"]
    config["clusterConfiguration"]["etcd"]["external"]["endpoints"] = ["https://192.0.2.1:2379"]
    config["clusterConfiguration"]["apiServer"]["extraArgs"].reverse()
    config["joinConfiguration"]["discovery"] = {}
    for group in all_of(found, "MachineDeployment"):
        for labels in (group["spec"]["selector"]["matchLabels"], group["spec"]["template"]["metadata"]["labels"]):
            labels["cluster.x-k8s.io/deployment-name"] = group["metadata"]["name"]
    return found


def test_an_unchanged_cluster_comes_out_as_it_is(running, tmp_path):
    assert render.diff(running, over(running, tmp_path, full_cluster())[0]) == []


def test_resizing_one_group_replaces_nothing(running, tmp_path):
    cluster = full_cluster()
    cluster[0]["spec"]["controlPlaneConfiguration"]["count"] = 5
    assert [line.partition(": ")[2] for line in over(running, tmp_path, cluster)[1]] == ["goes from 3 machines to 5"]


def test_a_change_to_one_group_replaces_only_that(running, tmp_path):
    cluster = full_cluster()
    group = cluster[0]["spec"]["workerNodeGroupConfigurations"][0]
    group["labels"] = {"new": "label"}
    [effect] = over(running, tmp_path, cluster)[1]
    assert f"-{group['name']}: replaces" in effect
    with pytest.raises(render.RenderError, match="raise `revision`"):
        over(running, tmp_path, cluster, revision=7)


def test_eks_anywhere_s_spelling_for_etcd_a_proxy_and_a_mirror(running, tmp_path):
    theirs = copy.deepcopy(running)
    config = one(theirs, "KubeadmControlPlane")["spec"]["kubeadmConfigSpec"]
    config["preKubeadmCommands"] = [
        f"sudo {each}" if each.startswith("systemctl") else each.replace("toml >>", "toml >> ")
        for each in config["preKubeadmCommands"]
    ]
    for file in (each for each in config["files"] if each["path"].endswith(".toml")):
        file["content"] = file["content"].replace("\n  ", "\n\n    ")
    etcd = one(theirs, "EtcdadmCluster")["spec"]["etcdadmConfigSpec"]
    etcd["etcdadmInstallCommands"] = ["echo one", "echo two"]
    assert render.diff(running, theirs)
    assert over(theirs, tmp_path, full_cluster())[1] == []


def test_a_dump_that_cannot_be_compared_is_refused(running, tmp_path):
    partial = [each for each in running if each["kind"] != "KubeadmConfigTemplate"]
    with pytest.raises(render.RenderError, match="which `existing` lacks"):
        over(partial, tmp_path, full_cluster())
    one(running, "KubeadmControlPlane")["apiVersion"] = "controlplane.cluster.x-k8s.io/v1beta1"
    with pytest.raises(render.RenderError, match=r"kubeadmcontrolplanes\.v1beta2"):
        over(running, tmp_path, full_cluster())


@pytest.mark.parametrize("upstream", [("san-ip", "control-plane")], indirect=True)
@pytest.mark.parametrize(("added", "replaced"), [("", 0), ("omitManagedFields: true\n", 1)])
def test_an_addition_to_eks_anywhere_s_audit_policy_is_made(upstream, tmp_path, added, replaced):
    cluster, expected, others = upstream
    policy = one(expected, "KubeadmControlPlane")["spec"]["kubeadmConfigSpec"]["files"][1]["content"]
    cluster[0]["spec"]["controlPlaneConfiguration"]["auditPolicyContent"] = policy + added
    assert len(over(expected, tmp_path, cluster, **others)[1]) == replaced


def test_no_taints_on_a_control_plane_are_not_the_default_ones(tmp_path):
    cluster = full_cluster()
    cluster[0]["spec"]["controlPlaneConfiguration"].pop("taints", None)
    running = build_cluster(tmp_path, cluster).objects
    config = one(running, "KubeadmControlPlane")["spec"]["kubeadmConfigSpec"]
    config["joinConfiguration"]["nodeRegistration"]["taints"] = []
    [effect] = over(running, tmp_path, cluster)[1]
    assert "replaces 3 machines" in effect


def test_a_flag_that_is_given_twice_means_its_last_value(running, tmp_path):
    config = one(running, "KubeadmControlPlane")["spec"]["kubeadmConfigSpec"]
    config["clusterConfiguration"]["apiServer"]["extraArgs"].insert(0, {"name": "audit-log-maxage", "value": "1"})
    assert over(running, tmp_path, full_cluster())[1] == []
