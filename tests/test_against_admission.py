"""CEL rules and Pod Security, judged by a real API server's dry run. With `-s` it prints the manual's figures."""

import json

import pytest

import render
from render.kube.schema.shapes import table
from render.manifests import inputs
from tests.cluster import wait_for
from tests.mistakes import mistakes
from tests.objects import TESTDATA, thing
from tests.test_against_a_dry_run import OF_THE_SERVER, ROUNDS, SEED, judge

DRY_RUN = "?dryRun=All&fieldValidation=Strict"


def read(*paths):
    return [json.loads(json.dumps(each.data)) for path in paths for each in inputs.read(path)]


def without_descriptions(node):
    """They are most of a CRD, and only slow the test."""
    if isinstance(node, dict):
        kept = (key for key in node if key != "description" or isinstance(node[key], dict))
        return {key: without_descriptions(node[key]) for key in kept}
    return list(map(without_descriptions, node)) if isinstance(node, list) else node


def make_namespace(cluster, namespace):
    cluster.request("/api/v1/namespaces", namespace)
    account = f"/api/v1/namespaces/{namespace['metadata']['name']}/serviceaccounts/default"
    wait_for(lambda: cluster.request(account)[0] == 200, "an account")


def hold_to_the_server(cluster, crds, objects):
    make_namespace(cluster, thing("v1", "Namespace", "rules", None))
    crds = {each["spec"]["names"]["kind"]: without_descriptions(each) for each in crds if "names" in each["spec"]}
    objects = [each for each in objects if each["kind"] in crds]

    def address(found):
        spec = crds[found["kind"]]["spec"]
        namespace = "/namespaces/rules" if spec["scope"] == "Namespaced" else ""
        return f"/apis/{found['apiVersion']}{namespace}/{spec['names']['plural']}"

    def refusal(found):
        status, answer = cluster.request(address(found) + DRY_RUN, found)
        return answer["message"] if status in (400, 422) else "" if status == 201 else None

    def errors(found):
        findings = render.check([crds[found["kind"]], found])
        return [each.message for each in findings if each.severity == "error" and each.check in OF_THE_SERVER]

    for crd in crds.values():
        crd["spec"].pop("conversion", None)  # No webhook runs here.
        crd["spec"]["versions"] = [each for each in crd["spec"]["versions"] if each["storage"]]
        assert cluster.request("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd)[0] == 201
    objects = [
        each for each in objects if each["apiVersion"].endswith(crds[each["kind"]]["spec"]["versions"][0]["name"])
    ]
    for found in objects:
        found["metadata"].pop("namespace", None)
        wait_for(lambda found=found: refusal(found) == "", found["kind"])
    caught, missed, false = judge(mistakes(objects, ROUNDS // 3, SEED), refusal, errors)
    assert false == []
    assert caught >= 0.95, "\n".join(missed)


def test_on_the_crds_of_cluster_api(cluster, real):
    hold_to_the_server(cluster, read(*(real / "crds").glob("*cluster.x-k8s.io_*")), read(TESTDATA / "cluster-api.yaml"))


def test_on_the_crds_and_examples_of_gateway_api(cluster, real):
    if not (folder := real / "gateway-api").is_dir():
        pytest.skip("needs gateway-api in RENDER_REAL_DATA; see docs/test-data.md")
    hold_to_the_server(cluster, read(folder / "config/crd/standard"), read(folder / "examples/standard"))


@pytest.mark.parametrize(
    ("level", "version"), [("baseline", "latest"), ("restricted", "latest"), ("restricted", "v1.22")]
)
def test_on_pod_security(cluster, level, version):
    name, label = f"{level}-{version}".replace(".", "-"), "pod-security.kubernetes.io/enforce"
    namespace = thing("v1", "Namespace", name, None, labels={label: level, f"{label}-version": version})
    make_namespace(cluster, namespace)
    [pod] = read(TESTDATA / "secure-pod.yaml")

    def refusal(found):
        status, answer = cluster.request(f"/api/v1/namespaces/{name}/pods{DRY_RUN}", found)
        return "" if status == 201 else answer["message"] if "violates PodSecurity" in answer["message"] else None

    def errors(found):
        pod = {**found, "metadata": {**found["metadata"], "namespace": name}}
        findings = render.check([namespace, pod], kube_version=table().version)
        return [each.message for each in findings if each.severity == "error" and each.check == "pod-security"]

    caught, missed, false = judge(mistakes([pod], ROUNDS // 3, SEED), refusal, errors)
    assert false == []
    assert caught >= 0.95, "\n".join(missed)
