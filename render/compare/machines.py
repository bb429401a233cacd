"""What a change to Cluster API's objects does to a cluster's machines."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from render.fields import Map, dig, mapping, maps, same, string
from render.image.reference import version_numbers
from render.kube.document import Document


class Group(NamedTuple):
    """A kind that stands for some machines. Paths are below `spec`, and cover v1beta1 and v1beta2."""

    version: str
    replaced_by: str
    but: str = ""
    """A path among those, which changes in place."""
    moves_by_one_minor: bool = False


_WORKERS = Group(
    "template.spec.version",
    "template.spec.version template.spec.failureDomain template.spec.infrastructureRef.name"
    " template.spec.bootstrap.configRef.name template.spec.bootstrap.dataSecretName rolloutAfter rollout.after",
)
_GROUPS = {
    "MachineDeployment": _WORKERS,
    "MachinePool": _WORKERS,
    "KubeadmControlPlane": Group(
        "version",
        "version machineTemplate.infrastructureRef.name machineTemplate.spec.infrastructureRef.name kubeadmConfigSpec"
        " rolloutAfter rollout.after",
        but="kubeadmConfigSpec.clusterConfiguration.dns",
        moves_by_one_minor=True,
    ),
    "EtcdadmCluster": Group("", "infrastructureTemplate.name etcdadmConfigSpec"),
}
_BY_CLUSTER_CLASS = Group("topology.version", "topology.version")
_FIXED_FOR_A_CLUSTER = ("clusterNetwork", "controlPlaneEndpoint")
_AUTOSCALER = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-{}-size"
_MOST_MINORS_BEHIND = 3


def is_of_cluster_api(document: Document) -> bool:
    return f".{document.group}".endswith(".cluster.x-k8s.io")


def is_a_machine_template(document: Document) -> bool:
    """Providers' webhooks refuse an edit to one, so that each change to machines comes with a new name."""
    return is_of_cluster_api(document) and document.kind.endswith("MachineTemplate")


def effects(before: list[Document], after: list[Document]) -> list[str]:
    olds, news = ({each.identity: each for each in side if is_of_cluster_api(each)} for side in (before, after))
    gone = [old for key, old in olds.items() if key not in news]
    lines = [f"- {old}: deletes {_machines(old)}" for old in gone if old.kind in _GROUPS]
    lines += (f"- {old}: deletes the whole cluster, with all its machines" for old in gone if old.kind == "Cluster")
    for key, new in news.items():
        if key in olds:
            lines += (f"! {new}: {effect}" for effect in _of_a_change(olds[key], new))
        elif new.kind in _GROUPS:
            lines.append(f"+ {new}: adds {_machines(new)}")
    earlier = set(_skews(list(olds.values())))
    return lines + [line for line in _skews(list(news.values())) if line not in earlier]


def _of_a_change(old: Document, new: Document) -> Iterator[str]:
    was, now = mapping(old.data, "spec"), mapping(new.data, "spec")
    if new.kind.endswith("Cluster"):
        yield from _of_the_network(was, now)
    if new.kind == "KubeadmConfigTemplate" and _differ(was, now, "template.spec"):
        yield "is edited in place, so only machines that are made later get the change; give it a new name"
    if not (group := _BY_CLUSTER_CLASS if new.kind == "Cluster" and "topology" in now else _GROUPS.get(new.kind)):
        return
    if old.api_version != new.api_version:
        yield f"its API version changes, so there is no telling whether it replaces {_machines(old)}"
    elif changed := [path for path in group.replaced_by.split() if _differ(was, now, path, group.but)]:
        yield f"replaces {_machines(old)}, since {', '.join(changed)} changed"
    if "replicas" in was and "replicas" in now and was["replicas"] != now["replicas"]:
        yield f"goes from {_machines(old)} to {now['replicas']}"
    path = group.version.split(".")
    yield from _of_the_version(string(was, *path), string(now, *path), group)


def _of_the_network(was: Map, now: Map) -> Iterator[str]:
    for field in _FIXED_FOR_A_CLUSTER:
        if was.get(field) and now.get(field) and _differ(was, now, field):
            yield f"its {field} changes, which a running cluster cannot follow"
    domains = {string(each, "name"): each for each in maps(was, "failureDomains")}
    for domain in maps(now, "failureDomains"):
        if (name := string(domain, "name")) in domains and _differ(domains[name], domain, "zone"):
            yield f"the zone or network of its failure domain {name} changes, which its machines cannot follow"


def _of_the_version(first: str, second: str, group: Group) -> Iterator[str]:
    was, now = version_numbers(first), version_numbers(second)
    if len(was) < 2 or len(now) < 2:
        return
    if now[:2] < was[:2]:
        yield f"{first} -> {second} is a downgrade, which Kubernetes does not support"
    elif len(now) == len(was) and now < was:
        yield f"{first} -> {second} is a downgrade"
    elif now[1] > was[1] + 1:
        yield f"{first} -> {second} skips a minor version" + ", which Cluster API refuses" * group.moves_by_one_minor


def _skews(documents: list[Document]) -> Iterator[str]:
    """A kubelet may not be newer than the API server, nor far older."""
    versions = {
        (each.namespace, each.name): string(each.data, "spec", "version")
        for each in documents
        if each.kind == "KubeadmControlPlane"
    }
    planes = {
        (each.namespace, each.name): versions.get(
            (each.namespace, string(each.data, "spec", "controlPlaneRef", "name"))
        )
        for each in documents
        if each.kind == "Cluster"
    }
    for workers in (each for each in documents if _GROUPS.get(each.kind) is _WORKERS):
        own = string(workers.data, "spec", "template", "spec", "version")
        plane = planes.get((workers.namespace, string(workers.data, "spec", "clusterName"))) or ""
        minors = [*version_numbers(plane)[1:2], *version_numbers(own)[1:2]]
        if len(minors) == 2 and not 0 <= minors[0] - minors[1] <= _MOST_MINORS_BEHIND:
            yield f"! {workers}: Kubernetes does not support workers of {own} with a control plane of {plane}"


def _differ(was: Map, now: Map, path: str, but: str = "") -> bool:
    old, new = (dig(spec, *path.split(".")) for spec in (was, now))
    if not but.startswith(f"{path}."):
        return path != but and not same(_filled(old), _filled(new))
    return any(_differ(was, now, f"{path}.{key}", but) for key in {**mapping(old), **mapping(new)})


def _filled(node: Any) -> Any:
    """Without what is empty, which Cluster API takes as absent. No `taints` at all means a default one."""
    if isinstance(node, dict):
        fields = {key: _filled(value) for key, value in node.items()}
        if node.get("taints") == []:
            fields["taints"] = []
        return {key: value for key, value in fields.items() if value is not None} or None
    if isinstance(node, list):
        return [_filled(item) for item in node] or None
    return None if node == "" else node


def _machines(document: Document) -> str:
    count = dig(document.data, "spec", "replicas")
    fewest, most = (document.annotations.get(_AUTOSCALER.format(end)) for end in ("min", "max"))
    if isinstance(count, int):
        return f"{count} machine{'s' * (count != 1)}"
    return f"{fewest} to {most} machines" if fewest is not None and most is not None else "its machines"
