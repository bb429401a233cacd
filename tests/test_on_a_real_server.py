"""What a real API server makes of our output."""

import csv
import json
import os
import re
import subprocess
import sys
from uuid import uuid4

import pytest

import render
from render.kube.schema.shapes import TABLE
from render.kube.stream import parse
from render.manifests import inputs
from render.wiring import Wiring
from render.wiring.authorization import is_everyones
from render.yamlio.writer import dump
from scripts.schema_table import make_table
from tests import objects
from tests.cluster import wait_for
from tests.objects import all_of, one, pod_template
from tests.providers.test_cluster_api import release
from tests.providers.test_cluster_files import with_every_service
from tests.providers.test_providers import build_cluster

NO_CRD = ("MachineConfig", "EtcdadmCluster", "MachineHealthCheck", "PrometheusRule")
UNPLACED = "installed"
METRICS_RESOURCE = {"resource": "nodes", "subresource": "metrics", "name": "kube-rbac-proxy:metrics"}


def apply(cluster, found, *flags, namespace=UNPLACED):
    """Objects with no namespace go into `namespace`."""
    placed = [each for each in found if each["kind"] not in NO_CRD]
    for group in (
        [each for each in placed if "namespace" not in each["metadata"]],
        [each for each in placed if "namespace" in each["metadata"]],
    ):
        where = [f"--namespace={namespace}"] if group and "namespace" not in group[0]["metadata"] else []
        if group:
            done = cluster.kubectl(
                "apply",
                "--server-side",
                "--force-conflicts",
                "--validate=strict",
                *where,
                *flags,
                "-f",
                "-",
                stdin="---\n".join(map(dump, group)),
            )
            assert done.returncode == 0, done.stderr


def make_namespace(cluster, name, **labels):
    cluster.request("/api/v1/namespaces", objects.thing("v1", "Namespace", name, None, labels=labels))


@pytest.fixture(scope="module")
def server(cluster, real):
    capc = render.build(provider="cloudstack", values={"components": real / "cloudstack/components-v0.6.1.yaml"})
    crds = all_of(capc, "CustomResourceDefinition")
    for crd in crds:
        del crd["spec"]["conversion"]  # Nothing here serves the webhook.
    apply(cluster, crds)
    assert cluster.kubectl("apply", "--server-side", "-f", real / "crds").returncode == 0
    assert cluster.kubectl("wait", "--for=condition=Established", "crd", "--all").returncode == 0
    cluster.request("/api/v1/nodes", objects.thing("v1", "Node", "node", None))
    make_namespace(cluster, "restricted", **{"pod-security.kubernetes.io/enforce": "restricted"})
    wait_for(
        lambda: cluster.request("/api/v1/namespaces/restricted/serviceaccounts/default")[0] == 200,
        "the default account",
    )
    return cluster


def allowed(cluster, user, **attributes):
    key = "nonResourceAttributes" if "path" in attributes else "resourceAttributes"
    review = {
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SubjectAccessReview",
        "spec": {"user": user, key: attributes},
    }
    return cluster.request("/apis/authorization.k8s.io/v1/subjectaccessreviews", review)[1]["status"]["allowed"]


def violations(cluster, spec):
    """What Pod Security `restricted` holds against a pod."""
    spec = {
        key: value
        for key, value in spec.items()
        if key not in ("serviceAccountName", "serviceAccount", "priorityClassName")
    }
    status, answer = cluster.request(
        "/api/v1/namespaces/restricted/pods?dryRun=All", objects.thing("v1", "Pod", "probe", None, spec)
    )
    assert status == 201 or "violates PodSecurity" in answer["message"], answer
    return "" if status == 201 else answer["message"]


def endpoint_ports(cluster, template, namespace, service):
    """The ports in a Service's EndpointSlices, once a pod from this template is ready."""
    name, pods = f"pod-{uuid4()}", f"/api/v1/namespaces/{namespace}/pods"
    spec = {key: value for key, value in template["spec"].items() if key != "priorityClassName"}
    pod = objects.thing("v1", "Pod", name, None, {**spec, "nodeName": "node"}, labels=template["metadata"]["labels"])
    status, answer = cluster.request(pods, pod)
    assert status == 201, answer
    ready = {"status": {"phase": "Running", "podIP": "192.0.2.6", "conditions": [{"type": "Ready", "status": "True"}]}}
    cluster.request(f"{pods}/{name}/status", ready, "PATCH", "application/merge-patch+json")

    def ports():
        path = f"/apis/discovery.k8s.io/v1/namespaces/{namespace}/endpointslices"
        path += f"?labelSelector=kubernetes.io/service-name={service}"
        slices = [each for each in cluster.request(path)[1]["items"] if name in json.dumps(each["endpoints"])]
        return {port["port"] for each in slices for port in each["ports"] or ()}

    return wait_for(ports, f"the endpoints of {service}")


def prove(cluster, found, workload, upstream, namespace=UNPLACED, scrape=None, is_new=True):
    """Apply objects, then hold one proxy in them to all that `protect` promises."""
    namespace = workload["metadata"].get("namespace", namespace)
    for each in {namespace, *(each["metadata"].get("namespace", namespace) for each in found)}:
        make_namespace(cluster, each)
    crds = all_of(found, "CustomResourceDefinition")
    apply(cluster, crds, "--dry-run=server")
    apply(cluster, [each for each in found if each not in crds], namespace=namespace)

    template = pod_template(workload)
    spec = template["spec"]
    everyone = spec["containers"] + spec.get("initContainers", [])
    [proxy] = [
        each
        for each in everyone
        if re.search(rf"--upstream=http://127.0.0.1:{upstream}\b", " ".join(each.get("args", ())))
    ]
    cluster.request(
        f"/api/v1/namespaces/{namespace}/serviceaccounts",
        objects.thing("v1", "ServiceAccount", spec["serviceAccountName"], None),
    )
    account = f"system:serviceaccount:{namespace}:{spec['serviceAccountName']}"
    for group, resource in (
        ("authentication.k8s.io", "tokenreviews"),
        ("authorization.k8s.io", "subjectaccessreviews"),
    ):
        wait_for(lambda: allowed(cluster, account, verb="create", group=group, resource=resource), resource, 10)  # noqa: B023

    scraper, has_config = f"scraper-{uuid4()}", "--config-file" in " ".join(proxy["args"])
    scrape = scrape or (METRICS_RESOURCE if has_config else {"path": "/metrics"})
    assert not allowed(cluster, scraper, verb="get", **scrape)
    readers = [name for each in all_of(found, "ClusterRole") if "metrics-reader" in (name := each["metadata"]["name"])]
    reader = next((name for name in readers if name.startswith(f"{spec['serviceAccountName']}.")), readers[0])
    cluster.kubectl("create", "clusterrolebinding", scraper, f"--clusterrole={reader}", f"--user={scraper}")
    wait_for(lambda: allowed(cluster, scraper, verb="get", **scrape), "the scraper's role", 10)

    port = proxy["ports"][0]
    services = [
        each
        for each in all_of(found, "Service")
        if each["spec"].get("selector", {"none": ""}).items() <= template["metadata"]["labels"].items()
    ]
    leading = next(
        each
        for each in services
        if any(entry.get("targetPort") in (port["name"], port["containerPort"]) for entry in each["spec"]["ports"])
    )
    listed = endpoint_ports(cluster, template, namespace, leading["metadata"]["name"])
    assert port["containerPort"] in listed
    assert upstream not in listed

    # On the host network, every declared port is a violation; and a pod with no seccomp profile is given none.
    if is_new and not spec.get("hostNetwork") and "seccompProfile" in proxy["securityContext"]:
        assert proxy["name"] not in violations(cluster, spec)
    if is_new:
        volumes = [each for each in spec.get("volumes", ()) if each["name"].startswith("kube-rbac-proxy")]
        assert (
            violations(
                cluster,
                {
                    "containers": [{k: v for k, v in proxy.items() if k != "restartPolicy"}],
                    "volumes": volumes,
                    "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
                },
            )
            == ""
        )


RELEASES = (
    "argo-cd csi-smb-controller kube-prometheus kube-state-metrics kubebuilder-v3-proxy kubebuilder-v4 kyverno"
    " metallb-native redis-operator"
).split()


@pytest.mark.parametrize("name", RELEASES)
def test_every_metrics_port_of_a_release(server, real, name):
    rows = list(csv.DictReader((real / "corpus/workloads.tsv").read_text().splitlines(), delimiter="\t"))
    assert {row["name"] for row in rows} == set(RELEASES)
    text, namespace = (
        (real / "corpus" / f"{name}.yaml").read_text(),
        "default" if name == "redis-operator" else UNPLACED,
    )
    result = render.inject(text, "*", namespace=namespace, network_policy=True)
    states = {(each.name, each.port): each.state for each in render.audit(result)}

    output, touched = result.to_yaml(), {line.partition(":")[0] for line in result.changes}
    for document in filter(str.strip, re.split(r"(?m)^---\n", text)):
        found = parse(document + "\n", name)
        assert document in output or len(found) > 1 or found[0].path or str(found[0]) in touched

    # The API server's own endpoints must not be redirected to a Service that nothing serves.
    applied = [each for each in result.objects if each["kind"] != "APIService"]
    for row in (row for row in rows if row["name"] == name):
        port, workload = int(row["metrics_port"]), one(result, row["kind"], row["workload"])
        assert states[row["workload"], port] in (("own-auth",) if row["scheme"] == "https" else ("proxied", "policy"))
        # Two releases of the corpus use one name with different selectors.
        server.kubectl("delete", row["kind"], row["workload"], "-n", workload["metadata"].get("namespace", namespace))
        if row["scheme"] == "http":
            prove(server, applied, workload, port, namespace, is_new=row["existing_proxy"] == "no")


def test_a_monitor_s_account_may_read_the_metrics_and_nothing_else(server):
    result = render.inject([objects.workload(), objects.service(), objects.monitor({"port": "metrics"})], "*")
    make_namespace(server, "ns")
    apply(server, result.objects)
    scraper = "system:serviceaccount:ns:app-scraper"
    wait_for(lambda: allowed(server, scraper, verb="get", path="/metrics"), "the scraper's role", 10)
    assert not allowed(server, scraper, verb="list", resource="pods", namespace="ns")


@pytest.mark.parametrize("name", ["machine-config-controller", "machine-config-daemon"])
def test_mco(server, name):
    result = render.build(provider="mco")
    [workload] = [
        each for each in result.objects if each["metadata"]["name"] == name and each["apiVersion"] == "apps/v1"
    ]
    scrape = {"resource": "namespace", "subresource": "metrics", "namespace": "openshift-machine-config-operator"}
    prove(server, result.objects, workload, 8797, scrape=scrape)
    assert allowed(server, "system:serviceaccount:openshift-monitoring:prometheus-k8s", verb="get", **scrape)


def test_the_crio_service_finds_its_static_pod(server):
    result = render.build(provider="mco")
    make_namespace(server, namespace := "openshift-machine-config-operator")
    apply(server, result.objects)
    static = next(pod.template for pod in Wiring(result.documents).pods if pod.is_static)
    wait_for(
        lambda: server.request(f"/api/v1/namespaces/{namespace}/serviceaccounts/default")[0] == 200,
        "the default account",
    )
    assert endpoint_ports(server, static, namespace, "kube-rbac-proxy-crio") == {9637}


@pytest.mark.parametrize("version", [None, "v0.4.8", "v0.6.1"])
def test_cloudstack(server, real, version):
    values = {"components": real / f"cloudstack/components-{version}.yaml"} if version else {}
    result = render.build(provider="cloudstack", values={**values, "tls": "cert-manager", "monitor": True})
    server.kubectl("delete", "service,deployment", "--all", "-n", "capc-system")
    found = [each for each in result.objects if version != "v0.4.8" or each["kind"] != "CustomResourceDefinition"]
    prove(server, found, one(result, "Deployment"), 8080)


def apply_cluster(server, result):
    # Only EKS Anywhere's build of Cluster API has this field, as only it has the etcdadm kinds.
    one(result, "Cluster")["spec"].pop("managedExternalEtcdRef", None)
    make_namespace(server, "eksa-system")
    apply(server, result.objects, "--dry-run=server")


@pytest.mark.parametrize(
    "case", sorted(path.parent.name for path in objects.TESTDATA.glob("providers/cluster-*/render.yaml"))
)
def test_our_cluster_files(server, case):
    apply_cluster(server, render.build(project=objects.TESTDATA / "providers" / case))


@pytest.mark.parametrize("case", ["main", "san-ip", "proxy", "worker-groups"])
def test_upstream_s_cluster_files(server, real, case):
    data = real / "cloudstack"
    values = {"cluster": data / f"cluster-{case}.yaml", "eksdRelease": data / "eksd-1-21.yaml"}
    apply_cluster(server, render.build(provider="cloudstack-cluster", bundle=data / "bundles-test.yaml", values=values))


@pytest.mark.parametrize("kind", ["StatefulSet", "ReplicaSet", "Job", "CronJob", "Pod"])
def test_other_kinds_with_every_option(server, kind):
    app = objects.workload(kind.lower(), kind=kind, namespace="kinds", pod={"automountServiceAccountToken": False})
    watcher = objects.monitor({"port": "metrics"}, kind="PodMonitor", selector={"app": kind.lower()})
    watcher["metadata"]["namespace"] = "kinds"
    entry = {"workload": kind.lower(), "tls": "cert-manager", "clientCA": "secret:ca"}
    result = render.inject([objects.thing("v1", "ServiceAccount", kind.lower(), "kinds"), app, watcher], entry)
    prove(server, result.objects, one(result, kind), 8080)


def test_the_schema_table_is_this_server_s(cluster):
    assert (
        make_table(cluster.request("/openapi/v2")[1]).partition('"cluster_kinds"')[2]
        == TABLE.read_text().partition('"cluster_kinds"')[2]
    )


def pod(**container):
    return objects.workload(kind="Deployment", namespace="default", **container)


@pytest.mark.parametrize(
    "candidate",
    [
        pod(resources={"limits": {"cpu": 0.5, "memory": 1000000}}),
        pod(resources={"limits": {"cpu": True}}),
        pod(resources={"limit": {"cpu": 1}}),
        pod(env=[{"name": "A", "value": None}], securityContext={"runAsUser": None}),
        pod(env=[{"name": "A", "value": 1}]),
        pod(env={"A": "1"}),
        pod(ports=[{"containerPort": "8080"}]),
        pod(ports=[{"containerPort": 80.5}]),
        pod(ports=[{"containerPort": 80, "name": "a-very-long-port-name"}]),
        pod(livenessProbe={"httpGet": {"port": 80}}),
        pod(livenessProbe={"httpGet": {"port": "80"}}),
        pod(resources={"limits": {"memory": "1GB"}}),
        pod(resources={"limits": {"memory": "1e3", "cpu": ".5"}}),
        pod(volumeMounts=[{"name": "absent", "mountPath": "/a"}]),
        pod(ports=[{"containerPort": 80, "hostPort": 81}], pod={"hostNetwork": True}),
        objects.workload("a.b", kind="StatefulSet", namespace="default"),
        objects.thing("v1", "Service", "a", "default", {"ports": [{"port": 80}, {"port": 81}]}),
        {**objects.thing("v1", "ConfigMap", "a", "default"), "data": {"a/b": "c"}},
        pod(imagePullpolicy="Always"),
        pod(args="--flag"),
        pod(pod={"hostNetwork": "true"}),
        pod(labels={"app": "a b"}),
        objects.thing("v1", "Service", "a.b", "default", {"ports": [{"port": 80}]}),
        objects.thing("v1", "ConfigMap", "a.b", "default", creationTimestamp=None),
        {
            **objects.thing("rbac.authorization.k8s.io/v1", "RoleBinding", "A:b", "default"),
            "roleRef": {"kind": "Role", "name": "a"},
        },
    ],
)
def test_the_checks_agree_with_the_server(cluster, candidate):
    done = cluster.kubectl(
        "apply", "--server-side", "--validate=strict", "--dry-run=server", "-f", "-", stdin=dump(candidate)
    )
    assert any(each.severity == "error" for each in render.check(candidate)) == bool(done.returncode), done.stderr


def test_the_manual_s_way_to_apply_a_crd_with_its_object(cluster, tmp_path):
    crd, shop = inputs.read(objects.TESTDATA / "valid.yaml")[-2:]
    text = (crd.to_yaml() + "---\n" + shop.to_yaml()).replace("example.com", "first.example.com")
    [script] = re.findall(r"(?s)```sh title=apply.sh\n(.*?)```", (objects.TESTDATA / "../../docs/fleet.md").read_text())
    config = "sources: [in.yaml]\nnamespace: first\ncreateNamespace: true"
    objects.write(tmp_path, {"render.yaml": config, "in.yaml": text, "apply.sh": script})
    render.write(tmp_path / "out", project=tmp_path)
    environment = {**os.environ, "KUBECONFIG": str(cluster.kubeconfig)}
    subprocess.run(["sh", "apply.sh", "out/default"], cwd=tmp_path, env=environment, check=True)
    assert cluster.request("/apis/first.example.com/v1/namespaces/first/shops/corner")[0] == 200


def test_the_manual_s_way_upgrades_a_hook_and_removes_an_app_but_not_what_is_kept(cluster, needs, tmp_path):
    needs("helm")
    [script] = re.findall(r"(?s)```sh title=apply.sh\n(.*?)```", (objects.TESTDATA / "../../docs/fleet.md").read_text())
    job = objects.workload(kind="Job", namespace=None, image="example.com/a:{{ .Values.tag }}", args=None, ports=None)
    job["metadata"]["annotations"] = {"helm.sh/hook": "pre-upgrade"}
    kept = objects.thing("v1", "ConfigMap", "kept", None, annotations={"helm.sh/resource-policy": "keep"})
    files = {
        "app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0",
        "app/templates/a.yaml": objects.stream(job, kept, objects.thing("v1", "ConfigMap", "gone", None)),
        "other.yaml": objects.config_map("other"),
        "render.yaml": "layout: sources\nnamespace: pruned\ncreateNamespace: true\n"
        "sources: [{name: a, helm: app}, other.yaml]",
    }
    objects.write(tmp_path, files)
    environment = {**os.environ, "KUBECONFIG": str(cluster.kubeconfig)}
    steps = [{"values": {"tag": "1"}}, {"values": {"tag": "2"}}, {"sources": {"name": "a", "enabled": False}}]
    for number, options in enumerate(steps):
        render.write(tmp_path / f"out{number}", project=tmp_path, **options)
        folders = [f"out{number}/default", *([f"out{number - 1}/default"] if number else [])]
        subprocess.run(["sh", "-c", script, "apply.sh", *folders], cwd=tmp_path, env=environment, check=True)
    left = cluster.kubectl("get", "configmaps,jobs", "-n", "pruned", "-o", "name").stdout.split()
    assert left == ["configmap/kept", "configmap/other"]
    assert cluster.request("/api/v1/namespaces/pruned")[1]["status"]["phase"] == "Active"


def test_the_manual_s_installer_installs_upgrades_and_removes(cluster, tmp_path):
    page = (objects.TESTDATA / "../../docs/installers.md").read_text()
    [script] = re.findall(r"(?s)```python title=installer.py\n(.*?)```", page)
    crd, shop = inputs.read(objects.TESTDATA / "valid.yaml")[-2:]
    custom = (crd.to_yaml() + "---\n" + shop.to_yaml()).replace("example.com", "second.example.com")

    def version(role, settings, storage_class="a"):
        binding = objects.thing("rbac.authorization.k8s.io/v1", "RoleBinding", "a", None)
        binding["roleRef"] = {"kind": "ClusterRole", "name": role}
        claim = objects.thing("v1", "PersistentVolumeClaim", "data", None)
        claim["spec"] = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        claim["spec"]["storageClassName"] = storage_class
        config = objects.thing("v1", "ConfigMap", settings, None) | {"data": {"greeting": "\N{WAVING HAND SIGN}"}}
        text = objects.stream(binding, claim, config)
        objects.write(tmp_path, {"in.yaml": f"{custom}---\n{text}"})
        return render.build(sources=[str(tmp_path / "in.yaml")], namespace="second", create_namespace=True).to_yaml()

    def install(before, after):
        environment = {**os.environ, "KUBECONFIG": str(cluster.kubeconfig), "TMPDIR": str(tmp_path)}
        code = f"{script}\ninstall({before!r}, {after!r})"
        done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
        kinds = "cm,pvc,rolebindings,shops.second.example.com"
        names = cluster.kubectl("get", kinds, "-n", "second", "-o", "custom-columns=:.metadata.name,:.roleRef.name")
        return done.stderr, " ".join(names.stdout.replace("<none>", "").replace("kube-root-ca.crt", "").split())

    first, second = version("view", "old"), version("edit", "new")
    assert install([], first) == ("", "old data a view corner")
    assert install(first, second) == ("", "new data a edit corner")
    refusal, left = install(second, version("view", "newer", storage_class="b"))
    assert ("keep PersistentVolumeClaim second/data" in refusal, left) == (True, "new data a edit corner")
    unserved = objects.stream(objects.thing("policy/v1beta1", "PodSecurityPolicy", "a", None))
    assert install(f"{second}---\n{unserved}", []) == ("", "data")


def test_the_manual_s_way_decrypts_a_secret(cluster, needs, tmp_path):
    needs("sops", "age-keygen")
    [script] = re.findall(r"(?s)```sh title=apply.sh\n(.*?)```", (objects.TESTDATA / "../../docs/fleet.md").read_text())
    key = subprocess.run(["age-keygen"], check=True, capture_output=True, text=True).stdout
    files = {
        ".sops.yaml": f"creation_rules: [{{age: {re.findall('age1[a-z0-9]+', key)[0]}}}]",
        "in.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: word}, data: {word: b3Blbg==}}",
        "render.yaml": "sources: [in.yaml]\nnamespace: sealed\ncreateNamespace: true\nencrypt: sops",
    }
    objects.write(tmp_path, files)
    render.write(tmp_path / "out", project=tmp_path)
    environment = {**os.environ, "KUBECONFIG": str(cluster.kubeconfig), "SOPS_AGE_KEY": key}
    subprocess.run(["sh", "-c", script, "apply.sh", "out/default"], cwd=tmp_path, env=environment, check=True)
    assert cluster.request("/api/v1/namespaces/sealed/secrets/word")[1]["data"] == {"word": "b3Blbg=="}


def test_a_cluster_with_identity_providers_and_encryption(server, tmp_path):
    apply_cluster(server, build_cluster(tmp_path, with_every_service()))


def test_the_release_part_of_mco(server):
    make_namespace(server, "openshift-machine-config-operator")
    apply(server, render.build(provider="mco", values={"part": "release"}).objects, "--dry-run=server")


def test_cluster_api(server, tmp_path):
    result = render.build(provider="cluster-api", bundle=release(tmp_path), values={"infrastructure": "vsphere"})
    prove(server, result.objects, one(result, "Deployment", "infrastructure-vsphere"), 8080)


def test_every_url_that_any_account_may_get_is_known(cluster):
    everyone = {"system:authenticated", "system:serviceaccounts", "system:unauthenticated"}
    rbac = "/apis/rbac.authorization.k8s.io/v1"
    urls = []
    for binding in cluster.request(f"{rbac}/clusterrolebindings")[1]["items"]:
        if everyone & {subject["name"] for subject in binding.get("subjects", ())}:
            rules = cluster.request(f"{rbac}/clusterroles/{binding['roleRef']['name']}")[1].get("rules", ())
            urls += [url for rule in rules for url in rule.get("nonResourceURLs", ())]
    assert "/api/*" in urls
    assert [url for url in urls if not is_everyones(url)] == []
