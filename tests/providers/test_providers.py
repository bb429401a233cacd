import re
import shutil
import subprocess
import tomllib

import pytest
import yaml

import render
from render.kube import stream
from render.kube.stream import parse
from render.manifests import inputs
from render.providers import Plan, Provider, Settings
from render.providers.capi.variables import substitute
from render.wiring import Wiring
from tests import objects
from tests.objects import TESTDATA, all_of, containers, one, write

PROVIDERS = TESTDATA / "providers"
API = {"apiServerUrl": "https://api-int.test.example.com:6443"}
CASES = [
    pytest.param(
        path.parent, id=path.parent.name, marks=pytest.mark.golden(folder=path.with_name("golden") / "default")
    )
    for path in sorted(PROVIDERS.glob("*/render.yaml"))
]


@pytest.mark.parametrize("case", CASES)
def test_golden(case, manifest_snapshot):
    result = render.build(project=case, offline=True)
    assert result.findings == render.check(result) == []
    assert result == manifest_snapshot


@pytest.mark.parametrize("provider", ["mco", "cloudstack"])
def test_the_library_and_the_command_agree(cli, provider):
    run = cli("build", "--provider", provider)
    assert (run.status, run.err) == (0, "")
    assert list(yaml.safe_load_all(run.out)) == render.build(provider=provider).objects


# mco


def wiring_facts(manifests):
    """What must match upstream, in a form that does not depend on how it is written."""
    wiring = Wiring(inputs.read(manifests))
    facts = {}
    for pod in wiring.pods:
        placement = {
            key: pod.spec.get(key)
            for key in ("hostNetwork", "hostPID", "nodeSelector", "tolerations", "priorityClassName")
        }
        ports = [(each.container.name, each.port) for each in pod.listeners if each.scope != "loopback"]
        volumes = pod.spec.get("volumes", ())
        secrets = sorted(each["secret"]["secretName"] for each in volumes if "secret" in each)
        configs = [
            wiring.find("ConfigMap", each["configMap"]["name"]).data["data"].get("config-file.yaml", "")
            for each in volumes
            if "configMap" in each
        ]
        flags = [
            {
                key: option.value.strip(" /").removeprefix("0.0.0.0")
                for key, option in proxy.flags.items()
                if key not in ("logtostderr", "allow-paths")  # Upstream's proxy for CRI-O serves any path.
            }
            for proxy in pod.proxies
        ]
        pool = pod.document.labels.get("machineconfiguration.openshift.io/role")
        facts[pod.name, pool] = (
            pod.document.kind,
            pod.labels,
            pod.account,
            placement,
            ports,
            secrets,
            [*map(yaml.safe_load, configs)],
            flags,
        )
    for service in wiring.services:
        ports = [(each["name"], each["port"], each.get("targetPort", each["port"])) for _, each in service.ports]
        facts[service.document.name, "Service"] = service.selector, service.labels, ports
    facts["certificates"] = {
        (each.name, each.document.name) for each in wiring.references() if each.rule.use == "fills"
    }
    facts["monitors"] = {each.document.name: each.document.data["spec"] for each in wiring.monitors}
    return facts


def test_the_library_does_not_fork_even_for_a_slow_template(monkeypatch):
    expected = render.build(provider="mco").to_yaml()
    monkeypatch.setattr("os.fork", None)
    monkeypatch.setattr("render.templating.budget._SECONDS", -1)
    assert render.build(provider="mco").to_yaml() == expected


def test_a_provider_s_values_are_listed(cli):
    rows = [
        " ".join(line.split()) for line in cli("values", "--provider", "mco", "--set", "logLevel=4").out.split("\n")
    ]
    assert "logLevel 4 --set -" in rows
    assert "part all (default) all | release. `release` is what a payload ships." in rows
    [cluster, *_] = render.values(provider="cloudstack-cluster")
    assert (cluster.path, cluster.unset) == ("cluster", "required")


def test_the_release_part_is_written_as_a_payload(tmp_path):
    extra = objects.thing("config.openshift.io/v1", "ClusterOperator", "machine-config", None)
    write(tmp_path, {"0000_80_machine-config_07_own.yaml": objects.stream(extra)})
    sources, mirrors = [str(tmp_path / "0000_80_machine-config_07_own.yaml")], {"quay.io": "m.example.com"}
    options = {"provider": "mco", "values": {"part": "release"}, "sources": sources, "mirrors": mirrors}
    [written] = render.write(tmp_path / "out", **options)
    folder = tmp_path / "out/mco"
    assert [path.name.replace("machine-config_", "") for path in sorted(folder.glob("[!.]*"))] == [
        *(f"0000_80_00_{name}.yaml" for name in ("namespace", "rbac", "service")),
        *(f"0000_80_{name}.yaml" for name in ("02_images.configmap", "04_deployment", "07_own")),
        "0000_90_00_servicemonitor.yaml",
        "image-references",
    ]
    assert render.diff(folder, render.build(**options)) == []
    assert any("will skip ClusterOperator machine-config" in note for note in written.notes)
    tags = {
        tag["name"]: tag["from"]["name"]
        for tag in yaml.safe_load((folder / "image-references").read_text())["spec"]["tags"]
    }
    pinned = yaml.safe_load(one(render.build(**options), "ConfigMap")["data"]["images.json"])
    assert sorted(tags.values()) == sorted(image for key, image in pinned.items() if key != "releaseVersion")
    assert tags["pod"] == pinned["infraImage"]
    assert tags["kube-rbac-proxy"].startswith("m.example.com/")


def test_the_newest_entry_of_a_bundle_is_not_taken_silently(real):
    options = {"sources": ["docs/examples/operator.yaml"], "bundle": real / "cloudstack/bundles-release.yaml"}
    assert any("newest entry" in note for note in render.build(**options).notes)
    assert not any("newest entry" in note for note in render.build(**options, kube_version="1.31").notes)


def test_a_bundle_s_entry_is_that_of_the_cluster_s_version(tmp_path):
    write(tmp_path, {"a.yaml.j2": '{apiVersion: v1, kind: ConfigMap, metadata: {name: "v{{ bundle.version }}"} }'})
    options = {"sources": [str(tmp_path / "a.yaml.j2")], "bundle": PROVIDERS / "bundles.yaml"}
    assert render.build(kube_version="v1.9.4", **options).objects[0]["metadata"]["name"] == "v1.9"
    with pytest.raises(render.RenderError, match="is not in the bundle"):
        render.build(kube_version="1.31", **options)


def test_a_provider_s_extra_files_may_be_a_dict(monkeypatch):
    provider = Provider(
        Settings, lambda context, values: Plan(parse(objects.stream(objects.config_map()), "a"), extra={"a.txt": "b"})
    )
    monkeypatch.setattr("render.providers.mco.PROVIDER", provider)
    assert render.build(provider="mco").extra() == {"a.txt": "b"}


def test_mco_matches_upstream(real):
    ciphers = ["ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-RSA-AES128-GCM-SHA256"]
    result = render.build(
        provider="mco", bundle=real / "mco/images-configmap.yaml", values={"tlsProfile": {"ciphers": ciphers}, **API}
    )
    assert wiring_facts(result) == wiring_facts(real / "mco/fixed.yaml")


def test_mco_reads_each_of_its_bundle_formats(real, tmp_path):
    config_map = real / "mco/images-configmap.yaml"
    write(tmp_path, {"images.json": yaml.safe_load(config_map.read_text())["data"]["images.json"]})
    built = [
        render.build(provider="mco", bundle=each, values=API)
        for each in (config_map, tmp_path / "images.json", real / "mco/image-references.yaml")
    ]
    assert built[0].objects == built[1].objects == built[2].objects
    assert {image.rpartition(":")[2] for image in render.images(built[0])} == {
        "kube-rbac-proxy",
        "machine-config-operator",
    }


@pytest.mark.parametrize(("profile", "version", "suites"), [("Old", "VersionTLS10", 21), ("Modern", "VersionTLS13", 3)])
def test_mco_tls_profiles_reach_every_proxy(profile, version, suites):
    pods = Wiring(render.build(provider="mco", values={"tlsProfile": profile}).documents).pods
    assert [
        (each.flag("tls-min-version"), len(each.values("tls-cipher-suites"))) for pod in pods for each in pod.proxies
    ] == [(version, suites)] * 4


def test_a_source_takes_the_place_of_a_provider_s_object(tmp_path):
    account = objects.thing(
        "v1",
        "ServiceAccount",
        "machine-config-operator",
        "openshift-machine-config-operator",
        labels={"from": "release"},
    )
    write(tmp_path, {"render.yaml": "provider: mco\nsources: [release.yaml]", "release.yaml": account})
    assert one(render.build(project=tmp_path), "ServiceAccount", "machine-config-operator") == account


# cloudstack


@pytest.mark.parametrize(
    ("version", "flags"),
    [
        ("v0.4.8", ["--metrics-bind-addr=127.0.0.1:8080"]),
        ("v0.6.1", ["--diagnostics-address=127.0.0.1:8080", "--insecure-diagnostics=true"]),
    ],
)
def test_cloudstack_on_a_real_release(cli, real, tmp_path, version, flags):
    data, components = real / "cloudstack", real / f"cloudstack/components-{version}.yaml"
    command = [
        "build",
        "--provider=cloudstack",
        f"--bundle={data}/bundles-release.yaml",
        f"--set=components={components}",
        "--offline",
    ]
    run = cli(*command)
    built = list(yaml.safe_load_all(run.out))
    manager, proxy = containers(built)
    assert manager["image"].endswith("/release/manager:v0.6.1-eks-a-v0.0.0-dev-build.1")
    assert proxy["image"].endswith("/kube-rbac-proxy:v0.20.2-eks-a-v0.0.0-dev-build.1")
    assert manager["args"][1 : 1 + len(flags)] == flags
    assert "${" not in run.out
    assert one(built, "Service", "capc-controller-manager-metrics")["metadata"]["namespace"] == "capc-system"
    assert {each.kind for each in render.diff(components, built) if each.change != "added"} == {"Deployment"}

    assert cli(*command, f"--set=metadata={data}/metadata-v0.6.1.yaml", "-o", "out").status == 0
    config = yaml.safe_load((tmp_path / "out/cloudstack/extra/clusterctl.yaml").read_text())
    [url] = [each["url"] for each in config["providers"] if each["name"] == "cloudstack"]
    assert url == f"{config['overridesFolder']}/infrastructure-cloudstack/v0.6.1/infrastructure-components.yaml"
    assert len(containers(render.inject(url, "capc-controller-manager", bundle=data / "bundles-release.yaml"))) == 2

    upstream = yaml.safe_load((data / "clusterctl-expected.yaml").read_text().replace("{{.dir}}", "/dir"))
    assert config.keys() == upstream.keys()
    assert {(each["name"], each["type"]) for each in config["providers"]} == {
        (each["name"], each["type"]) for each in upstream["providers"]
    }
    # The bundle's Nutanix image has another name than the one in upstream's made-up bundle.
    assert upstream["images"].keys() - config["images"].keys() == {"infrastructure-nutanix/manager"}


def test_clusterctl_s_files():
    extra = render.build(project=PROVIDERS / "cloudstack-components").extra()
    images = yaml.safe_load(extra["clusterctl.yaml"])["images"]
    assert images["cluster-api/cluster-api-controller"] == {"repository": "docker.io/example", "tag": "v1.13.2"}
    assert images["infrastructure-cloudstack/kube-rbac-proxy"] == {"repository": "example.com/brancz", "tag": "v0.21.0"}
    assert all("/" in key for key in images)
    components = extra["overrides/infrastructure-cloudstack/v0.6.1/infrastructure-components.yaml"]
    assert all(
        each in components
        for each in ("replicas: ${REPLICAS:=1}\n", "--concurrency=${CONCURRENCY:=10}\n", "name: kube-rbac-proxy")
    )
    assert "releaseSeries" in extra["overrides/infrastructure-cloudstack/v0.6.1/metadata.yaml"]


def test_a_new_image_is_an_edit_to_the_bundle_alone(tmp_path):
    shutil.copytree(PROVIDERS, tmp_path, dirs_exist_ok=True)
    text = (tmp_path / "bundles.yaml").read_text()

    def overrides(uri):
        write(
            tmp_path,
            {"bundles.yaml": text.replace("    clusterAPI:\n", f"    clusterAPI:\n      helper: {{uri: '{uri}'}}\n")},
        )
        return yaml.safe_load(render.build(project=tmp_path / "cloudstack-components").extra()["clusterctl.yaml"])[
            "images"
        ]

    assert overrides("example.com:5000/a/helper:1")["cluster-api/helper"] == {
        "repository": "example.com:5000/a",
        "tag": "1",
    }
    with pytest.raises(render.RenderError, match="only a digest"):
        overrides("example.com/helper@sha256:" + "0" * 64)
    with pytest.raises(render.RenderError, match="cannot tell them apart"):
        overrides("example.com/other/cluster-api-controller:1")


@pytest.mark.parametrize(
    ("text", "variables", "expected"),
    [
        ("${A:=1}", {}, 1),
        ('"${A:-1}"', {"A": ""}, "1"),
        ("${A=1}", {"A": "true"}, True),
        ("${ A }-${B:=${A}}", {"A": "x"}, "x-x"),
        ("${A:=[1, 2]}", {}, [1, 2]),
        ("${A:=1}${A}", {}, 1),
        ("$${A} $B", {}, "${A} $B"),
        ('"${A}"', {"A": 'x"\nkind: Secret'}, 'x"\nkind: Secret'),
        ("${A}", {"A": "a: b # c"}, "a: b # c"),
    ],
)
def test_placeholders_as_clusterctl_fills_them(text, variables, expected):
    filled = substitute(f"apiVersion: v1\nkind: Thing\nvalue: {text}\n", "f", variables)
    assert stream.parse(filled.text, "f", filled)[0].data["value"] == expected


def test_every_missing_variable_is_named():
    with pytest.raises(render.RenderError, match="f:2: no value for A, B"):
        substitute("\na: ${B:=}\nb: ${A} ${A:=late}", "f", {})


# cloudstack-cluster


def build_cluster(tmp_path, documents, bundle=PROVIDERS / "bundles.yaml", **values):
    write(tmp_path, {"cluster.yaml": objects.stream(*documents)})
    return render.build(
        provider="cloudstack-cluster", bundle=bundle, values={"cluster": tmp_path / "cluster.yaml", **values}
    )


def full_cluster():
    return list(yaml.safe_load_all((PROVIDERS / "cluster-full/cluster.yaml").read_text()))


def differences_from_upstream(expected, ours, path=""):
    if isinstance(expected, dict):
        for key, value in expected.items():
            if key not in ("content", "preKubeadmCommands"):
                yield from differences_from_upstream(value, (ours or {}).get(key), f"{path}.{key}")
    elif isinstance(expected, list) and len(expected) == len(ours or ()):
        for index, item in enumerate(expected):
            yield from differences_from_upstream(item, ours[index], f"{path}[{index}]")
    elif expected not in (None, "") and repr(expected) != repr(ours):
        yield path


def effect(commands, root):
    """What shell commands leave of a small file system, with the programs that need a real node replaced."""
    (root / "etc").mkdir(parents=True)
    for name in ("pods", "kubernetes", "containers"):
        write(root, {f"var/log/{name}/old": name})
    script = "\n".join(commands).replace("{{ ds.meta_data.hostname }}", "node")
    script = re.sub(r"(?<![\w/])/(etc|var|data-small)/", rf"{root}/\1/", script)
    subprocess.run(
        ["sh", "-c", 'swapoff() { echo "$@" >swapoff; }; hostname() { echo "$@" >hostname; }\n' + script],
        cwd=root,
        check=True,
    )
    found = {}
    for path in root.rglob("*"):
        content = path.readlink().relative_to(root) if path.is_symlink() else path.is_dir() or path.read_text().split()
        found[re.sub(r"-\w{10}\b", "-RANDOM", str(path.relative_to(root)))] = content
    return found


@pytest.mark.parametrize(("name", "part"), [("san-ip", "control-plane"), ("main", "workers")])
def test_cluster_objects_match_upstream(real, tmp_path, name, part):
    data = real / "cloudstack"
    documents = [each for each in yaml.safe_load_all((data / f"cluster-{name}.yaml").read_text()) if each]
    if part == "workers":  # As upstream's own test does.
        documents[0]["spec"]["workerNodeGroupConfigurations"][0]["kubeletConfiguration"] = {"maxPods": 20}
        documents[0]["spec"]["clusterNetwork"]["dns"] = {"resolvConf": {"path": "temp-path"}}
    result = build_cluster(
        tmp_path, documents, data / "bundles-test.yaml", eksdRelease=data / "eksd-1-21.yaml", revision=1
    )
    for expected in filter(None, yaml.safe_load_all((data / f"cluster-{name}.expected-{part}.yaml").read_text())):
        ours = one(result, expected["kind"], expected["metadata"].get("name") or "test-md-0-1")
        assert list(differences_from_upstream(expected, ours)) == []
        if expected["kind"].startswith("Kubeadm"):
            theirs, mine = (
                each["spec"].get("kubeadmConfigSpec") or each["spec"]["template"]["spec"] for each in (expected, ours)
            )
            assert effect(mine["preKubeadmCommands"], tmp_path / "ours") == effect(
                theirs["preKubeadmCommands"], tmp_path / "theirs"
            )
            assert render.diff(*(embedded(each["files"][0]) for each in (theirs, mine))) == []


def embedded(file):
    """A kubelet configuration or kube-vip's pod, less its empty fields, as an object to compare."""
    data = yaml.safe_load(re.sub(r"(?m)^.*(: null|: \{\})\n", "", file["content"]))
    return {"apiVersion": "v1", "kind": "File", **data}


def test_users_text_stays_text_in_shell_systemd_and_toml(tmp_path):
    hostile = "a b'\"$(touch pwned);`touch pwned`\\%"
    documents = full_cluster()
    documents[0]["spec"]["proxyConfiguration"]["httpProxy"] = hostile + "\nExecStart=x:80"
    documents[0]["spec"]["registryMirrorConfiguration"]["ociNamespaces"][0]["namespace"] = hostile
    documents[3]["spec"]["symlinks"] = {f"{tmp_path}/{hostile}": f"{tmp_path}/to {hostile}"}
    config = one(build_cluster(tmp_path, documents), "KubeadmConfigTemplate")["spec"]["template"]["spec"]
    for _ in range(2):
        subprocess.run(["sh", "-c", config["preKubeadmCommands"][-1]], cwd=tmp_path, check=True)
    assert {path.name for path in tmp_path.iterdir()} == {"cluster.yaml", hostile, f"to {hostile}"}
    files = {each["path"].split("/", 4)[-1]: each["content"] for each in config["files"]}
    assert list(tomllib.loads(files["public.ecr.aws/hosts.toml"])["host"]) == [
        f"https://mirror.example.com:5000/v2/{hostile}"
    ]
    unit = files["containerd.service.d/http-proxy.conf"].splitlines()
    assert len(unit) == 4
    assert unit[1].endswith(r'`\\%%\nExecStart=x:80"')


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"identityProviderRefs": [{"kind": "OIDCConfig", "name": "a"}]}, "needs a OIDCConfig in this file"),
        ({"controlPlaneConfiguration": {"skipAdmissionForSystemResources": True}}, "is not supported"),
        ({"proxyConfig": {}}, "did you mean 'proxyConfiguration'"),
        ({"kubernetesVersion": "1.31"}, "use one of: 1.30"),
        ({"datacenterRef": {"name": "lap"}}, "did you mean 'lab'"),
    ],
)
def test_a_field_is_never_ignored(tmp_path, change, message):
    documents = full_cluster()
    documents[0]["spec"] |= change
    with pytest.raises(render.RenderError, match=rf"(?s)cluster\.yaml:\d+: .*{re.escape(message)}"):
        build_cluster(tmp_path, documents)


def test_no_empty_field_is_written():
    text = render.build(project=PROVIDERS / "cluster-minimal").to_yaml()
    assert re.findall(r'(?m)^ *[\w./-]+: (?:null|""|\[\]|\{\})$', text) == [
        '        node-role.kubernetes.io/control-plane: ""',
        '      cluster.x-k8s.io/control-plane: ""',
    ]
    assert len(all_of(list(yaml.safe_load_all(text)), "CloudStackMachineTemplate")) == 2


def filled_in(text, **variables):
    filled = substitute(f"apiVersion: v1\nkind: Thing\n{text}", "f", variables)
    return parse(filled.text, "f", filled)[0].data["value"]


def test_a_default_demands_no_variable_and_has_no_escapes():
    assert filled_in('value: "${A:=${B}}|${C:=x$$y}|$$"') == "|x$$y|$"


@pytest.mark.parametrize("password", ["it's", 'say "a"', "a #b", "a: b", "a\\nb", "*a"])
@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_variable_stays_text_in_a_yaml_file_inside_a_string(quote, password):
    text = filled_in(f"value: |\n  # Logins.\n  word: {quote}${{WORD}}{quote}\n", WORD=password)
    assert (yaml.safe_load(text), text.startswith("# Logins.")) == ({"word": password}, True)


def test_a_variable_that_would_end_its_quotes_in_another_format_is_refused():
    with pytest.raises(render.RenderError, match="quote mark") as raised:
        filled_in('value: |\n  [Global]\n  word = "${WORD}"\n', WORD='hunter"2')
    assert "hunter" not in str(raised.value)
