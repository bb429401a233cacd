import render
from tests.objects import monitor, one, service, thing, workload
from tests.protect.helpers import inject


def bundle(**container):
    deployments = [{"name": name, "spec": workload(name, **container)["spec"]} for name in ("app", "other")]
    spec = {"install": {"strategy": "deployment", "spec": {"deployments": deployments}}}
    spec["relatedImages"] = [{"name": "app", "image": "example.com/app:1"}]
    return thing("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "app.v1.0.0", "placeholder", spec)


def test_a_deployment_in_a_bundle_is_protected_with_olm_s_own_permissions():
    scraped = [service(namespace=None, labels={"app": "app"}), monitor({"port": "metrics"})]
    del scraped[1]["metadata"]["namespace"]
    result = inject(bundle(), *scraped)
    spec = one(result, "ClusterServiceVersion")["spec"]
    install = spec["install"]["spec"]
    assert [len(each["spec"]["template"]["spec"]["containers"]) for each in install["deployments"]] == [2, 1]
    assert [each["serviceAccountName"] for each in install["clusterPermissions"]] == ["app", "app-scraper"]
    assert [each["name"] for each in spec["relatedImages"]] == ["app", "kube-rbac-proxy"]
    assert "ClusterRoleBinding" not in {each["kind"] for each in result.objects}
    assert [(each.name, each.state) for each in render.audit(result)] == [("app", "proxied"), ("other", "open")]


def test_what_is_added_beside_a_bundle_has_no_namespace():
    added = inject(bundle(), protect="*").objects[1:]
    assert {each["metadata"].get("namespace") for each in added} == {None}


def test_a_deployment_in_a_bundle_is_held_to_the_schema():
    found = render.check(bundle(imagePullPolicy="always"))
    assert [each.fix for each in found if each.check == "schema"] == ["did you mean `Always`?"] * 2
