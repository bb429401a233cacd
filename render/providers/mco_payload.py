"""The Machine Config Operator's part of an OpenShift release payload, as the cluster-version operator reads it."""

import re
from pathlib import PurePath

from render.fields import ensure_map
from render.image import reference
from render.image.bundle import MCO_IMAGES
from render.kube.document import Document
from render.kube.payload import HIGH_AVAILABILITY, INCLUDE
from render.manifests.result import Folder
from render.providers import Context
from render.yamlio.source import Source
from render.yamlio.writer import dump

_SELF_MANAGED = (HIGH_AVAILABILITY, "single-node-developer")
_EVERYWHERE = ("ibm-cloud-managed", *_SELF_MANAGED)
# What a release payload ships, and for which cluster profiles. The running operator makes the rest.
_PROFILES = {
    "Namespace/": _EVERYWHERE,
    "ServiceAccount/machine-config-operator": _EVERYWHERE,
    "ClusterRoleBinding/custom-account-openshift-machine-config-operator": _EVERYWHERE,
    "Role/prometheus-k8s": _EVERYWHERE,
    "RoleBinding/prometheus-k8s": _EVERYWHERE,
    "ConfigMap/machine-config-operator-images": _EVERYWHERE,
    **{f"Service/machine-config-{name}": _EVERYWHERE for name in ("controller", "daemon", "server")},
    "Service/kube-rbac-proxy-crio": _EVERYWHERE,
    "Service/internal-release-image-registry": (HIGH_AVAILABILITY,),
    "Deployment/machine-config-operator": _SELF_MANAGED,
    **{f"ServiceMonitor/machine-config-{name}": _SELF_MANAGED for name in ("controller", "daemon")},
}
# The run level and the file for each kind. One component's files are applied in the order of their names.
_FILES = {
    "Namespace": (80, "00_namespace"),
    **dict.fromkeys(("ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"), (80, "00_rbac")),
    "Service": (80, "00_service"),
    "CustomResourceDefinition": (80, "01_crds"),
    "ConfigMap": (80, "02_images.configmap"),
    "Deployment": (80, "04_deployment"),
    "ClusterOperator": (80, "06_clusteroperator"),
    "ServiceMonitor": (90, "00_servicemonitor"),
    "PrometheusRule": (90, "01_prometheus-rules"),
}
_OTHER_KINDS = (80, "03_others")
_HAS_A_RUN_LEVEL = re.compile(r"0000_[0-9]+_[a-zA-Z0-9-]+_[\w.+-]*\.ya?ml")


def mark(documents: list[Document]) -> None:
    for document in documents:
        if profiles := _PROFILES.get(f"{document.kind}/{'' if document.kind == 'Namespace' else document.name}"):
            ensure_map(document.data, "metadata", "annotations").update({INCLUDE + each: "true" for each in profiles})
        if (document.kind, document.name) == ("Deployment", "machine-config-operator"):
            document.annotations["exclude.release.openshift.io/internal-openshift-hosted"] = "true"


def select(context: Context, ours: set[Source], documents: list[Document]) -> list[Document]:
    """The operands go only after the last step, since the monitors and the checks depend on them."""
    shipped = [each for each in documents if each.source not in ours or INCLUDE + HIGH_AVAILABILITY in each.annotations]
    for document in shipped:
        if not any(key.startswith(INCLUDE) for key in document.annotations):
            context.notes.append(f"the cluster-version operator will skip {document}: it has no {INCLUDE}* annotation")
    return shipped


def folder(context: Context, documents: list[Document]) -> Folder:
    references = _image_references(context)
    return Folder({each: _file_name(each) for each in documents}, {"image-references": references})


def _file_name(document: Document) -> str:
    """What comes from a payload keeps its place in it."""
    if _HAS_A_RUN_LEVEL.fullmatch(own := PurePath(document.source.file).name):
        return own
    level, name = _FILES.get(document.kind, _OTHER_KINDS)
    return f"0000_{level}_machine-config_{name}.yaml"


def _image_references(context: Context) -> str:
    """`oc adm release new` adds these images to the release, and puts its own names for them in the manifests."""
    tags = {
        MCO_IMAGES.get(name, name): {"kind": "DockerImage", "name": context.mirrors(image)}
        for name, image in context.bundle.images.items()
        if reference.parse(image)
    }
    spec = {"tags": [{"name": name, "from": source} for name, source in sorted(tags.items())]}
    return dump({"kind": "ImageStream", "apiVersion": "image.openshift.io/v1", "spec": spec})
