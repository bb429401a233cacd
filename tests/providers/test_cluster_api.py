import pytest
import yaml

import render
from render.providers.capi.components import CERT_MANAGER, CORE, INFRASTRUCTURE
from tests.objects import all_of, containers, stream, thing, workload, write

DIGEST = "@sha256:" + "a" * 64
OWN_AUTH = ["--diagnostics-address=${CAPI_DIAGNOSTICS_ADDRESS:=:8443}", "--insecure-diagnostics=false"]


def release(folder):
    """A bundle whose files stand beside it. Only the infrastructure's metrics and cert-manager's are open."""
    entry, files = {"kubeVersion": "1.30"}, {}
    for each in (*CORE, INFRASTRUCTURE["vsphere"], CERT_MANAGER):
        place = f"{each.key}/v1.2.3"
        entry[each.key] = {
            each.manifest: {"uri": f"{place}/{each.manifest}.yaml"},
            "metadata": {"uri": f"{place}/metadata.yaml"},
            each.image or "controller": {"uri": f"example.com/{each.label}:v1.2.3{DIGEST}"},
        }
        app = workload(each.label, namespace=each.label, image=f"upstream.example.com/{each.label}:dev")
        [container] = containers([app])
        container |= {"name": "manager", "args": OWN_AUTH, "ports": None} if each in CORE else {"name": "manager"}
        files[f"{place}/{each.manifest}.yaml"] = stream(thing("v1", "Namespace", each.label, None), app)
        files[f"{place}/metadata.yaml"] = "releaseSeries: [{major: 1, minor: 2}]\n"
    entry["cloudStack"] = {"version": "deprecated", "components": {"uri": "<placeholder>"}}
    bundle = thing("anywhere.eks.amazonaws.com/v1alpha1", "Bundles", "b", None, {"versionsBundles": [entry]})
    return write(folder, {"bundle.yaml": bundle, **files}) / "bundle.yaml"


def test_every_controller_has_the_bundle_s_image_and_no_open_port(tmp_path):
    result = render.build(provider="cluster-api", bundle=release(tmp_path), values={"infrastructure": "vsphere"})
    assert [each.state for each in render.audit(result)] == ["own-auth"] * 5 + ["proxied"]
    assert [containers(result, each["metadata"]["name"])[0]["image"] for each in all_of(result, "Deployment")] == [
        f"example.com/{each.label}:v1.2.3{DIGEST}" for each in (*CORE, INFRASTRUCTURE["vsphere"])
    ]


def test_the_overrides_folder_is_complete_and_keeps_digests(cli, tmp_path):
    config = (
        "provider: cluster-api\nbundle: bundle.yaml\nvalues: {infrastructure: vsphere}\nmirrors: {example.com: m.io}"
    )
    write(release(tmp_path).parent, {"render.yaml": config})
    assert cli("build", "-o", "out").status == 0
    written = yaml.safe_load((tmp_path / "out/default/extra/clusterctl.yaml").read_text())
    assert "images" not in written
    for each in (*written["providers"], written["cert-manager"]):
        label = each["url"].split("/")[-3]
        assert f"m.io/{label}:v1.2.3{DIGEST}" in render.images(each["url"])
        assert {endpoint.state for endpoint in render.audit(each["url"])} <= {"own-auth", "proxied"}
        assert (tmp_path / each["url"]).with_name("metadata.yaml").exists() == (label != "cert-manager")


@pytest.mark.parametrize(
    ("provider", "values", "says"),
    [
        ("cloudstack", {}, "dropped CloudStack in v0.26"),
        ("cluster-api", {"infrastructure": "cloudstack"}, "one of: vsphere"),
        ("cluster-api", {"infrastructure": "vsphere", "overridesFolder": "here"}, "is relative"),
        ("cluster-api", {"infrastructure": "vsphere", "components": {"clusterapi": "a"}}, "did you mean 'cluster-api'"),
    ],
)
def test_refusals(tmp_path, provider, values, says):
    with pytest.raises(render.RenderError, match=says):
        render.build(provider=provider, bundle=release(tmp_path), values=values)
