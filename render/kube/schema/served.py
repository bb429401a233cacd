"""Which releases of Kubernetes serve an API version, from its deprecation guide and its release notes."""

import re

from render.errors import RenderError

Minor = int
"""The 34 of 1.34."""

_ALL = "*"
# For an API version, its kinds and the first release that no longer serves them.
_REMOVED: dict[str, dict[str, Minor]] = {
    "extensions/v1beta1": {"Ingress": 22, _ALL: 16},
    "apps/v1beta1": {_ALL: 16},
    "apps/v1beta2": {_ALL: 16},
    "admissionregistration.k8s.io/v1alpha1": {"ValidatingAdmissionPolicy": 32, "ValidatingAdmissionPolicyBinding": 32},
    "admissionregistration.k8s.io/v1beta1": {
        **dict.fromkeys(("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"), 22),
        **dict.fromkeys(("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"), 34),
    },
    "resource.k8s.io/v1alpha1": {_ALL: 27},
    "resource.k8s.io/v1alpha2": {_ALL: 31},
    "resource.k8s.io/v1alpha3": dict.fromkeys(("DeviceClass", "ResourceClaim", "ResourceClaimTemplate"), 34),
    "apiextensions.k8s.io/v1beta1": {_ALL: 22},
    "apiregistration.k8s.io/v1beta1": {_ALL: 22},
    "authentication.k8s.io/v1beta1": {"TokenReview": 22},
    "authorization.k8s.io/v1beta1": {_ALL: 22},
    "certificates.k8s.io/v1beta1": {"CertificateSigningRequest": 22},
    "coordination.k8s.io/v1beta1": {"Lease": 22},
    "networking.k8s.io/v1beta1": {"Ingress": 22, "IngressClass": 22},
    "rbac.authorization.k8s.io/v1alpha1": {_ALL: 23},
    "rbac.authorization.k8s.io/v1beta1": {_ALL: 22},
    "scheduling.k8s.io/v1beta1": {"PriorityClass": 22},
    "storage.k8s.io/v1beta1": {
        **dict.fromkeys(("CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"), 22),
        "CSIStorageCapacity": 27,
    },
    "batch/v2alpha1": {_ALL: 21},
    "batch/v1beta1": {_ALL: 25},
    "discovery.k8s.io/v1beta1": {_ALL: 25},
    "events.k8s.io/v1beta1": {_ALL: 25},
    "autoscaling/v2beta1": {_ALL: 25},
    "policy/v1beta1": {_ALL: 25},
    "node.k8s.io/v1beta1": {_ALL: 25},
    "autoscaling/v2beta2": {_ALL: 26},
    "flowcontrol.apiserver.k8s.io/v1beta1": {_ALL: 26},
    "flowcontrol.apiserver.k8s.io/v1beta2": {_ALL: 29},
    "flowcontrol.apiserver.k8s.io/v1beta3": {_ALL: 32},
}
# The first release that serves them, where that is after 1.16.
_ADDED: dict[str, dict[str, Minor]] = {
    "networking.k8s.io/v1": {"Ingress": 19, "IngressClass": 19, "IPAddress": 33, "ServiceCIDR": 33},
    "certificates.k8s.io/v1": {"CertificateSigningRequest": 19},
    "node.k8s.io/v1": {_ALL: 20},
    "batch/v1": {"CronJob": 21},
    "policy/v1": {_ALL: 21},
    "discovery.k8s.io/v1": {_ALL: 21},
    "autoscaling/v2": {_ALL: 23},
    "storage.k8s.io/v1": {"CSINode": 17, "CSIDriver": 18, "CSIStorageCapacity": 24, "VolumeAttributesClass": 34},
    "flowcontrol.apiserver.k8s.io/v1": {_ALL: 29},
    "admissionregistration.k8s.io/v1": {"ValidatingAdmissionPolicy": 30, "ValidatingAdmissionPolicyBinding": 30},
    "resource.k8s.io/v1": {_ALL: 34},
}


def minor_of(version: str) -> Minor:
    found = re.fullmatch(r"v?1\.([0-9]{1,3})(?:[-+.].*)?", version.strip())
    if not found:
        raise RenderError(f"{version!r} is not a version of Kubernetes", "write it like 1.33 or v1.33.2")
    return int(found[1])


def removed_in(api_version: str, kind: str) -> Minor | None:
    return _look_up(_REMOVED, api_version, kind)


def added_in(api_version: str, kind: str) -> Minor | None:
    return _look_up(_ADDED, api_version, kind)


def _look_up(releases: dict[str, dict[str, Minor]], api_version: str, kind: str) -> Minor | None:
    kinds = releases.get(api_version, {})
    return kinds.get(kind, kinds.get(_ALL))
