"""What to do about a change that the API server refuses, where recreating the object would destroy data."""

from render.compare.machines import is_a_machine_template
from render.fields import everything, mapping, maps, string
from render.kube.document import Document
from render.kube.kinds import is_built_in
from render.transform.gitops import is_kept

_INSTEAD = {
    "CustomResourceDefinition": "deleting a CRD deletes all its objects, so undo the change, or add a CRD of a new name"
    " and copy the objects over",
    "PersistentVolumeClaim": "deleting a claim can delete its volume, so undo the change, or copy to a new claim",
    "PersistentVolume": "deleting a volume can delete its data, so undo the change, or copy to a new volume",
}


# Signs that a custom resource stands for data: how its kind ends, or a field anywhere in its spec.
_KINDS_WITH_DATA = (
    "Cluster",
    "ControlPlane",
    "Database",
    "Instance",
    "Bucket",
    "Volume",
    "Topic",
    "Snapshot",
    "Backup",
)
_FIELDS_OF_STORAGE = ("storage", "persistence", "storageClass", "storageClassName", "volumeClaimTemplate", "volume")


def instead(old: Document) -> str:
    """Empty for an object that can be deleted and made again with nothing lost."""
    if is_built_in(old.group) and old.kind in _INSTEAD:
        return _INSTEAD[old.kind]
    if is_kept(old):
        return "it is marked to be kept, so undo the change, or add an object of a new name"
    if _deletes_its_claims(old):
        return "deleting it deletes its claims, so first set `whenDeleted: Retain` in an upgrade of its own"
    # It may stand for a database or a bucket, and the files do not show that.
    if not is_built_in(old.group) and not is_a_machine_template(old):
        return "its operator may delete data with it, so undo the change, or do as the operator's manual says"
    return ""


def why_not_deleted(old: Document) -> str:
    """Empty for an object that may be pruned."""
    if is_built_in(old.group) and old.kind in ("Namespace", *_INSTEAD):
        return "it holds data"
    if is_kept(old):
        return "it is marked to be kept"
    if not is_built_in(old.group) and not is_a_machine_template(old):
        fields = {key for _, key in everything(mapping(old.data, "spec"))}
        if old.kind.endswith(_KINDS_WITH_DATA) or not fields.isdisjoint(_FIELDS_OF_STORAGE):
            return "its operator may delete data with it"
    return "its claims would go with it" if _deletes_its_claims(old) else ""


def _deletes_its_claims(old: Document) -> bool:
    return string(old.data, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"


def stored_version_dropped(old: Document, new: Document) -> str:
    """What the server asks for before a CRD may drop the version in which its objects are stored."""
    if old.kind != "CustomResourceDefinition":
        return ""
    kept = [each.get("name") for each in maps(new.data, "spec", "versions")]
    for version in maps(old.data, "spec", "versions"):
        if version.get("storage") and version.get("name") not in kept:
            return (
                f"{version.get('name')} must stay in spec.versions until the stored objects are migrated"
                " and it is out of status.storedVersions"
            )
    return ""
