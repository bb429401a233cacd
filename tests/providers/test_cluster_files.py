import base64
import re
import tomllib

import jinja2
import pytest
import yaml

import render
from render.fields import dig
from tests.objects import all_of, one, snapshot_of, stream, thing, write
from tests.providers.test_providers import PROVIDERS, build_cluster, full_cluster

GROUP = "anywhere.eks.amazonaws.com/v1alpha1"
PLANE, WORKERS = "0.spec.controlPlaneConfiguration", "0.spec.workerNodeGroupConfigurations.0"


def changed(documents, **changes):
    for path, value in changes.items():
        *parent, last = [int(step) if step.isdigit() else step for step in path.split(".")]
        dig(documents, *parent)[last] = value
    return documents


def test_resizing_one_group_changes_only_that_group_s_objects(tmp_path):
    resized = changed(full_cluster(), **{"3.metadata.name": "huge", "3.spec.computeOffering": {"name": "huge"}})[3]
    before = build_cluster(tmp_path, full_cluster())
    after = build_cluster(tmp_path, [*changed(full_cluster(), **{f"{WORKERS}.machineGroupRef.name": "huge"}), resized])
    differences = render.diff(before, after)
    assert sorted((each.kind, each.change) for each in differences) == [
        ("CloudStackMachineTemplate", "added"),
        ("CloudStackMachineTemplate", "removed"),
        ("MachineDeployment", "changed"),
    ]
    names = {each["metadata"]["name"] for each in after.objects}
    assert set(re.findall(r"name: (\S+-[0-9a-f]{8})\n", after.to_yaml())) <= names


def test_a_patch_counts_as_content_and_a_revision_gives_upstream_s_names(tmp_path):
    def template_names(more=""):
        config = f"provider: cloudstack-cluster\nbundle: {PROVIDERS}/bundles.yaml\nvalues:\n  cluster: c.yaml\n{more}"
        write(tmp_path, {"render.yaml": config, "c.yaml": stream(*full_cluster())})
        return [each["metadata"]["name"] for each in all_of(render.build(project=tmp_path), "KubeadmConfigTemplate")]

    patch = "patches: [{target: {kind: KubeadmConfigTemplate}, patch: {spec: {template: {spec: {verbosity: 3}}}}}]"
    assert set(template_names()).isdisjoint(template_names(patch))
    assert {name[-2:] for name in template_names("  revision: 7")} == {"-7"}


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"0.spec.clusterNetwork.pods.cidrBlocks": ["10.0.0.0/33"]}, "is not a CIDR"),
        ({"0.spec.clusterNetwork.services.cidrBlocks": []}, "has 0 blocks"),
        (
            {"0.spec.clusterNetwork.services.cidrBlocks": ["10.9.0.0/16"], f"{PLANE}.endpoint.host": "10.9.0.1"},
            "inside",
        ),
        ({f"{PLANE}.count": 0}, "is 0"),
        ({f"{PLANE}.count": 2, "0.spec.externalEtcdConfiguration": None}, "etcd runs on these nodes"),
        ({"0.spec.externalEtcdConfiguration.count": 2}, "is even"),
        ({f"{WORKERS}.autoscalingConfiguration": {"minCount": 5, "maxCount": 2}}, "above `maxCount`"),
        ({f"{WORKERS}.kubernetesVersion": "1.31"}, "newer than the control plane"),
        ({f"{WORKERS}.upgradeRolloutStrategy": {"rollingUpdate": {}}}, "neither add a node"),
        ({f"{PLANE}.upgradeRolloutStrategy": {"rollingUpdate": {"maxSurge": 2}}}, "is above 1"),
        ({f"{PLANE}.auditPolicyContent": "rules: ["}, "does not parse"),
        ({f"{WORKERS}.labels": {"a": "b,c=d"}}, "not a valid label"),
        ({"3.spec.template": {}}, "neither a `name` nor an `id`"),
        ({"1.spec.availabilityZones.0.zone.network": {}}, "has no network"),
    ],
)
def test_what_upstream_refuses_is_refused_at_its_line(tmp_path, changes, says):
    with pytest.raises(render.RenderError, match=rf"cluster\.yaml:\d+: .*{re.escape(says)}"):
        build_cluster(tmp_path, changed(full_cluster(), **changes))


def with_every_service():
    kms = {"name": "kms", "socketListenAddress": "unix:///var/run/kmsplugin/socket"}
    oidc = thing(GROUP, "OIDCConfig", "id", None, {"clientId": "a", "issuerUrl": "https://id.example.com"})
    iam = thing(GROUP, "AWSIamConfig", "iam", None, {"awsRegion": "eu-west-1", "backendMode": ["EKSConfigMap"]})
    changes = {
        "0.spec.identityProviderRefs": [
            {"kind": each["kind"], "name": each["metadata"]["name"]} for each in (oidc, iam)
        ],
        "0.spec.etcdEncryption": [{"providers": [{"kms": kms}], "resources": ["secrets"]}],
        "0.spec.machineHealthCheck": {"unhealthyMachineTimeout": "1m30s"},
        f"{WORKERS}.machineHealthCheck": {"maxUnhealthy": 2},
    }
    return [*changed(full_cluster(), **changes), oidc, iam]


def test_identity_encryption_and_health_checks(tmp_path):
    result = build_cluster(tmp_path, with_every_service())
    config = one(result, "KubeadmControlPlane")["spec"]["kubeadmConfigSpec"]
    server = config["clusterConfiguration"]["apiServer"]
    flags = {each["name"]: each["value"] for each in server["extraArgs"]}
    assert (flags["oidc-issuer-url"], flags["feature-gates"]) == ("https://id.example.com", "KMSv1=true")
    for flag in ("encryption-provider-config", "authentication-token-webhook-config-file"):
        [volume] = [each for each in server["extraVolumes"] if flags[flag].startswith(each["mountPath"])]
        assert flags[flag].replace(volume["mountPath"], volume["hostPath"]) in [
            each["path"] for each in config["files"]
        ]
    plane, workers = (each["spec"] for each in all_of(result, "MachineHealthCheck"))
    assert [each["remediation"]["triggerIf"]["unhealthyLessThanOrEqualTo"] for each in (plane, workers)] == ["100%", 2]
    assert workers["checks"]["unhealthyNodeConditions"][0]["timeoutSeconds"] == 90


def test_the_mirror_s_login_reaches_the_nodes_and_no_golden_file(cli, tmp_path, monkeypatch):
    documents = changed(full_cluster(), **{"0.spec.registryMirrorConfiguration.authenticate": True})
    config = f"provider: cloudstack-cluster\nbundle: {PROVIDERS}/bundles.yaml\nvalues: {{cluster: c.yaml}}"
    write(tmp_path, {"render.yaml": config, "c.yaml": stream(*documents)})
    assert "REGISTRY_PASSWORD" in cli("build").err
    monkeypatch.setenv("REGISTRY_USERNAME", "ada"), monkeypatch.setenv("REGISTRY_PASSWORD", "hunter2")
    basic = base64.b64encode(b"ada:hunter2").decode()
    files = one(render.build(), "KubeadmConfigTemplate")["spec"]["template"]["spec"]["files"]
    [host] = tomllib.loads(files[-1]["content"])["host"].values()
    assert host["header"] == {"authorization": f"Basic {basic}"}
    assert cli("test", "--update").status == 0
    assert not re.search(f"hunter2|{basic}", str(snapshot_of("golden")))


@pytest.mark.parametrize("text", ["{{ ds.meta_data.hostname }}", "{% endraw %}{{{", 'it\'s {# "quoted"'])
def test_cloud_init_leaves_a_user_s_text_as_it_is(tmp_path, text):
    result = build_cluster(tmp_path, changed(full_cluster(), **{f"{PLANE}.apiServerExtraArgs": {"a": text}}))
    written = yaml.safe_dump(one(result, "KubeadmControlPlane")["spec"]["kubeadmConfigSpec"], width=9999)
    on_the_node = yaml.safe_load(
        jinja2.Template(written, trim_blocks=True).render(ds={"meta_data": {"hostname": "n1"}})
    )
    assert {"name": "a", "value": text} in on_the_node["clusterConfiguration"]["apiServer"]["extraArgs"]
    assert on_the_node["initConfiguration"]["nodeRegistration"]["name"] == "n1"
