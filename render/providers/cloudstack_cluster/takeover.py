"""Keeping the names and the text that a running cluster has, wherever they mean what ours do.

Cluster API compares text. A template under a new name, or a command that is spelt in another way, replaces machines.
"""

from typing import NamedTuple

from render.fields import Map, clone, dig, ensure_map, mapping, maps, string
from render.kube.document import Document
from render.providers.cloudstack_cluster.meaning import meaning, with_our_audit_policy
from render.providers.cloudstack_cluster.naming import TEMPLATE_KINDS, Names


class _Parts(NamedTuple):
    """What an object's machines are made from. Paths are below `spec`."""

    templates: tuple[str, ...] = ()
    config: str = ""


_PARTS = {
    "KubeadmControlPlane": _Parts(("machineTemplate.spec.infrastructureRef",), "kubeadmConfigSpec"),
    "EtcdadmCluster": _Parts(("infrastructureTemplate",), "etcdadmConfigSpec"),
    "MachineDeployment": _Parts(("template.spec.infrastructureRef", "template.spec.bootstrap.configRef")),
}
_CLUSTER = ("spec", "kubeadmConfigSpec", "clusterConfiguration")


class Takeover:
    """Edits our objects in place, and says which templates are to keep their present names."""

    def __init__(self, ours: list[Document], existing: list[Document], names_an_audit_policy: bool) -> None:
        self._names_an_audit_policy = names_an_audit_policy
        self._ours = {(each.kind, each.name): each for each in ours}
        self._present = {(each.kind, each.namespace, each.name): each for each in existing}
        self.names: Names = {}
        self.notes: list[str] = []
        groups = [(each, self._twin(each)) for each in ours if each.kind in _PARTS]
        for document, present in groups:
            if present:
                self._take_over(document, present)
        if existing and groups and not any(present for _, present in groups):
            self.notes.append(f"`existing` lacks {groups[0][0]}, so this is built as a new cluster")

    def refuse_edits(self) -> None:
        """For when the templates have their final names."""
        for document in (each for each in self._ours.values() if each.kind in TEMPLATE_KINDS):
            present = self._twin(document)
            if present and _changed(document.data["spec"], mapping(present.data, "spec")):
                cause = "it is in the cluster with other content, and an edit to a template reaches no machine"
                raise document.error(cause, "raise `revision`, or drop it")

    def _twin(self, document: Document) -> Document | None:
        return self._in_the_cluster(document, document.name)

    def _in_the_cluster(self, like: Document, name: str) -> Document | None:
        present = self._present.get((like.kind, like.namespace, name))
        if present and present.api_version != like.api_version:
            resource = f"{like.kind.lower()}s.{like.api_version.rpartition('/')[2]}.{like.group}"
            cause = f"it cannot be compared with ours, which is of {like.api_version}"
            raise present.error(cause, f"dump it with `kubectl get {resource}`; upgrade Cluster API first if need be")
        return present

    def _take_over(self, document: Document, present: Document) -> None:
        parts, spec, present_spec = _PARTS[document.kind], document.data["spec"], mapping(present.data, "spec")
        changed = []
        for path in parts.templates:
            reference, present_name = mapping(spec, *path.split(".")), string(present_spec, *path.split("."), "name")
            if template := self._ours.get((string(reference, "kind"), string(reference, "name"))):
                changed += self._keep_template(template, present_name, present)
        if parts.config:
            changed += _keep_config(document, present, parts.config, self._names_an_audit_policy)
        if document.kind == "MachineDeployment" and "selector" in present_spec:  # It cannot be changed.
            spec["selector"] = clone(present_spec["selector"])
            ensure_map(spec, "template", "metadata", "labels").update(mapping(spec, "selector", "matchLabels"))
        if changed:
            self.notes.append(f"{document} gets new machines, since it differs from `existing` in {', '.join(changed)}")

    def _keep_template(self, template: Document, name: str, user: Document) -> list[str]:
        if not (present := self._in_the_cluster(template, name)):
            cause = f"it names the {template.kind} `{name}`, which `existing` lacks"
            raise user.error(cause, f"add the cluster's {template.kind}s to the dump")
        changed = _changed(*(mapping(each.data, "spec", "template", "spec") for each in (template, present)))
        if not changed and (template.kind, name) not in {(kind, kept) for (kind, _), kept in self.names.items()}:
            template.data["spec"] = clone(present.data["spec"])
            self.names[template.kind, template.name] = name
        return changed


def _keep_config(document: Document, present: Document, field: str, names_an_audit_policy: bool) -> list[str]:
    """All of it or none, since new machines may need our text: a newer Kubernetes refuses an old audit policy."""
    theirs = present.copy().data
    # The control plane's controller writes etcd's endpoints, and upgrades CoreDNS with no new machine.
    if (endpoints := dig(theirs, *_CLUSTER, "etcd", "external", "endpoints")) and (
        external := mapping(document.data, *_CLUSTER, "etcd", "external")
    ):
        external["endpoints"] = endpoints
    if dns := dig(document.data, *_CLUSTER, "dns"):
        ensure_map(theirs, *_CLUSTER)["dns"] = dns

    spec, present_spec = document.data["spec"], mapping(theirs, "spec")
    config = mapping(present_spec, field)
    changed = _changed(spec[field], config if names_an_audit_policy else with_our_audit_policy(config))
    if _is_untainted(spec[field]) != _is_untainted(config):
        changed.append("taints")
    if spec.get("version") != present_spec.get("version"):
        changed.append("version")
    if not changed:
        spec[field] = present_spec[field]
    return changed


def _is_untainted(config: Map) -> list[bool]:
    """On a control plane, an empty list of taints takes the default one away."""
    return [
        dig(config, each, "nodeRegistration", "taints") == [] for each in ("initConfiguration", "joinConfiguration")
    ]


def _changed(ours: Map, theirs: Map) -> list[str]:
    return _differing(meaning(ours), meaning(theirs))


def _differing(ours: Map, theirs: Map) -> list[str]:
    """The paths at which two maps differ."""
    names: list[str] = []
    for key in {**ours, **theirs}:
        mine, other = ours.get(key), theirs.get(key)
        if key == "files":
            mine, other = ({string(file, "path"): [file] for file in maps(side)} for side in (mine, other))
        if isinstance(mine, dict) and isinstance(other, dict):
            names += (name if key == "files" else f"{key}.{name}" for name in _differing(mine, other))
        elif mine != other:
            names.append(key)
    return names
