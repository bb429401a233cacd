"""What a change to Cluster API's objects does to a cluster's machines."""

from collections.abc import Iterator
from typing import NamedTuple

from render.fields import Map, dig, mapping, same, string
from render.image.reference import version_numbers
from render.kube.document import Document


class Group(NamedTuple):
    """A kind that stands for some machines. Paths are below `spec`, and cover v1beta1 and v1beta2."""

    version: str
    replaced_by: str
    but: str = ""
    """A path among those, which changes in place."""


_GROUPS = {
    "MachineDeployment": Group(
        "template.spec.version",
        "template.spec.version template.spec.failureDomain template.spec.infrastructureRef.name"
        " template.spec.bootstrap.configRef.name template.spec.bootstrap.dataSecretName rolloutAfter rollout.after",
    ),
    "KubeadmControlPlane": Group(
        "version",
        "version machineTemplate.infrastructureRef.name machineTemplate.spec.infrastructureRef.name kubeadmConfigSpec"
        " rolloutAfter rollout.after",
        but="kubeadmConfigSpec.clusterConfiguration.dns",
    ),
    "EtcdadmCluster": Group("", "infrastructureTemplate.name etcdadmConfigSpec"),
}
_FIXED_FOR_A_CLUSTER = ("clusterNetwork", "controlPlaneEndpoint")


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
    return lines


def _of_a_change(old: Document, new: Document) -> Iterator[str]:
    was, now = mapping(old.data, "spec"), mapping(new.data, "spec")
    if new.kind.endswith("Cluster"):
        for field in _FIXED_FOR_A_CLUSTER:
            if was.get(field) and now.get(field) and not same(was[field], now[field]):
                yield f"its {field} changes, which a running cluster cannot follow"
    if not (group := _GROUPS.get(new.kind)):
        return
    if old.api_version != new.api_version:
        yield f"its API version changes, so there is no telling whether it replaces {_machines(old)}"
    elif changed := [path for path in group.replaced_by.split() if _differ(was, now, path, group.but)]:
        yield f"replaces {_machines(old)}, since {', '.join(changed)} changed"
    if "replicas" in was and "replicas" in now and was["replicas"] != now["replicas"]:
        yield f"goes from {_machines(old)} to {now['replicas']}"
    first, second = (string(spec, *group.version.split(".")) for spec in (was, now))
    minors = [version_numbers(each)[1] for each in (first, second) if len(version_numbers(each)) > 1]
    if len(minors) == 2 and minors[1] < minors[0]:
        yield f"{first} -> {second} is a downgrade, which Kubernetes does not support"
    elif len(minors) == 2 and minors[1] > minors[0] + 1 and new.kind == "KubeadmControlPlane":
        yield f"{first} -> {second} skips a minor version, which Cluster API refuses"


def _differ(was: Map, now: Map, path: str, but: str) -> bool:
    old, new = (dig(spec, *path.split(".")) for spec in (was, now))
    if not but.startswith(f"{path}."):
        return path != but and not same(old, new)
    return any(_differ(was, now, f"{path}.{key}", but) for key in {**mapping(old), **mapping(new)})


def _machines(document: Document) -> str:
    count = dig(document.data, "spec", "replicas")
    return f"{count} machine{'s' * (count != 1)}" if isinstance(count, int) else "its machines"
