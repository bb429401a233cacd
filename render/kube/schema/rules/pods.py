"""Rules for pod specs: volumes, scheduling, DNS and the like."""

from collections.abc import Iterator

from render.fields import Map, dig, maps, numbered, string
from render.kube.schema.rules import formats as f
from render.kube.schema.rules.containers import VOLUME_FIELD
from render.kube.schema.rules.forms import (
    Complaint,
    Rule,
    at_most_one,
    between,
    differs,
    each_key,
    each_value,
    equals,
    exactly_one,
    forbidden,
    has,
    inside,
    lacks,
    length,
    must,
    one_of,
    required,
    unique,
    value,
    when,
)

_PROBES_AND_HOOKS = ("livenessProbe", "readinessProbe", "startupProbe", "lifecycle")
_ONLY_ON_LINUX = ("runAsUser", "runAsGroup", "fsGroup", "seLinuxOptions", "seccompProfile", "capabilities")
_DEFAULT_GRACE = 30


def _one_source(volume: Map) -> Iterator[Complaint]:
    """A volume with no source is an `emptyDir`. An `image` is dropped where that feature is off."""
    return iter(at_most_one(*(volume.keys() - {"name", "image"})).complaints(volume))


def _host_ports(spec: Map) -> Iterator[Complaint]:
    """On the host network, a pod's every port is a host port; but the server sees that only in a Pod."""
    seen = set()
    for index, container in numbered(spec, "containers"):
        for place, port in numbered(container, "ports"):
            claim = str(port.get("hostPort")), string(port, "protocol") or "TCP", string(port, "hostIP")
            if port.get("hostPort") and claim in seen and "${" not in str(claim):
                yield ("containers", index, "ports", place, "hostPort"), "is taken twice", "change or remove one"
            seen.add(claim)


def _sleeps(spec: Map) -> Iterator[Complaint]:
    grace = spec.get("terminationGracePeriodSeconds", _DEFAULT_GRACE)
    for index, container in numbered(spec, "containers"):
        for hook in ("preStop", "postStart"):
            seconds = dig(container, "lifecycle", hook, "sleep", "seconds")
            if type(seconds) is int and type(grace) is int and seconds > max(grace, 1):
                where = ("containers", index, "lifecycle", hook, "sleep", "seconds")
                yield where, "is above `terminationGracePeriodSeconds`", "change one of them"


def _paths_differ(projected: Map) -> bool:
    sources = [each for source in maps(projected, "sources") for each in source.values()]
    paths = [string(item, "path") for source in sources for item in maps(source, "items")]
    return len(set(paths)) == len(paths)


def _has_one_value(requirement: Map) -> bool:
    return not isinstance(requirement["values"], list) or len(requirement["values"]) == 1


_SET_OPERATORS = [
    when(equals("operator", "In", "NotIn"), required("values")),
    when(equals("operator", "Exists", "DoesNotExist"), forbidden("values")),
]
_FILES = [value("defaultMode", f.FILE_MODE)]
_WEIGHT = [required("weight"), value("weight", between(1, 100))]


def labels(path: str) -> list[Rule]:
    return [each_key(path, f.KEY), each_value(path, f.LABEL_VALUE)]


RULES: dict[str, list[Rule]] = {
    "core.v1.PodSpec": [
        *labels("nodeSelector"),
        *(value(field, f.SUBDOMAIN) for field in ("serviceAccountName", "nodeName")),
        *(value(field, f.SUBDOMAIN) for field in ("priorityClassName", "runtimeClassName")),
        when(lacks("serviceAccountName"), value("serviceAccount", f.SUBDOMAIN)),
        *(value(field, f.LABEL) for field in ("hostname", "subdomain")),
        value("activeDeadlineSeconds", between(1, 2**31 - 1)),
        value("runtimeClassName", f.NOT_EMPTY, may_be_empty=False),
        forbidden("ephemeralContainers"),
        when(
            equals("hostNetwork", True),
            value("securityContext.sysctls.*.name", f.matching("(?!net[./]).*", "other than net.*")),
        ),
        when(differs("hostUsers", False), value("containers.*.securityContext.procMount", one_of("Default"))),
        when(lacks("resourceClaims"), forbidden("containers.*.resources.claims")),
        when(
            equals("os.name", "windows"),
            forbidden(
                *(f"{where}securityContext.{field}" for where in ("", "containers.*.") for field in _ONLY_ON_LINUX)
            ),
        ),
        when(equals("dnsPolicy", "None"), required("dnsConfig.nameservers")),
        when(
            equals("shareProcessNamespace", True),
            must(lambda spec: not spec["hostPID"], "hostPID", "is on", "drop one"),
        ),
        when(equals("hostUsers", False), *(value(key, f.FALSE) for key in ("hostNetwork", "hostPID", "hostIPC"))),
        inside("initContainers.*", when(differs("restartPolicy", "Always"), forbidden(*_PROBES_AND_HOOKS))),
        value("initContainers.*.restartPolicy", one_of("Always Never OnFailure")),
        unique("topologySpreadConstraints", "topologyKey", "whenUnsatisfiable"),
        unique("schedulingGates", "name"),
        unique("resourceClaims", "name"),
        Rule(_host_ports),
        Rule(_sleeps),
    ],
    "core.v1.PodOS": [value("name", one_of("linux windows"))],
    "core.v1.PodReadinessGate": [value("conditionType", f.KEY)],
    "core.v1.PodSchedulingGate": [value("name", f.KEY)],
    "core.v1.HostAlias": [value("ip", f.IP), value("hostnames.*", f.SUBDOMAIN)],
    "core.v1.PodDNSConfig": [
        length("nameservers", 3),
        length("searches", 32),
        value("nameservers.*", f.IP),
        value("searches.*", f.matching(r"\.|[-a-z0-9_]+(\.[-a-z0-9_]+)*\.?", "a domain in lower case")),
        inside("options.*", required("name")),
    ],
    "core.v1.PodSecurityContext": [
        *(value(path, f.ID) for path in ("runAsUser", "runAsGroup", "fsGroup", "supplementalGroups.*")),
        unique("sysctls", "name"),
        value("seLinuxChangePolicy", one_of("Recursive MountOption")),
    ],
    "core.v1.Sysctl": [value("name", f.matching(r"([a-z0-9]([-_a-z0-9]*[a-z0-9])?([./](?!$)|$))+", "like net.core.x"))],
    # Scheduling
    "core.v1.Toleration": [
        value("key", f.KEY),
        when(lacks("key"), required("operator"), value("operator", one_of("Exists"))),
        when(equals("operator", "Exists"), forbidden("value")),
        when(equals("operator", "Equal", None), value("value", f.LABEL_VALUE)),
        when(has("tolerationSeconds"), required("effect"), value("effect", one_of("NoExecute"))),
    ],
    "core.v1.NodeSelectorRequirement": [
        *_SET_OPERATORS,
        value("key", f.KEY),
        when(
            equals("operator", "Gt", "Lt"),
            required("values"),
            must(_has_one_value, "values", "has several", "keep one"),
        ),
    ],
    "core.v1.NodeSelector": [value("nodeSelectorTerms.*.matchExpressions.*.values.*", f.LABEL_VALUE)],
    "core.v1.NodeSelectorTerm": [
        inside("matchFields.*", value("key", one_of("metadata.name")), value("operator", one_of("In NotIn")))
    ],
    "core.v1.PreferredSchedulingTerm": _WEIGHT,
    "core.v1.WeightedPodAffinityTerm": _WEIGHT,
    "core.v1.PodAffinityTerm": [value("topologyKey", f.KEY), value("namespaces.*", f.LABEL)],
    "core.v1.TopologySpreadConstraint": [
        required("maxSkew"),
        value("maxSkew", f.POSITIVE),
        value("minDomains", f.POSITIVE),
        when(equals("whenUnsatisfiable", "ScheduleAnyway"), forbidden("minDomains")),
        when(has("matchLabelKeys"), required("labelSelector"), value("matchLabelKeys.*", f.KEY)),
    ],
    "meta.v1.LabelSelector": labels("matchLabels"),
    "meta.v1.LabelSelectorRequirement": [
        *_SET_OPERATORS,
        value("key", f.KEY),
        value("operator", one_of("In NotIn Exists DoesNotExist")),
        value("values.*", f.LABEL_VALUE),
    ],
    # Volumes
    "core.v1.Volume": [Rule(_one_source)],
    "core.v1.SecretVolumeSource": [*_FILES, required("secretName")],
    "core.v1.ConfigMapVolumeSource": [*_FILES, required("name")],
    "core.v1.DownwardAPIVolumeSource": _FILES,
    "core.v1.ProjectedVolumeSource": [*_FILES, must(_paths_differ, "sources", "write one path twice", "change one")],
    "core.v1.VolumeProjection": [at_most_one("secret", "configMap", "downwardAPI", "serviceAccountToken")],
    "core.v1.SecretProjection": [required("name")],
    "core.v1.ConfigMapProjection": [required("name")],
    "core.v1.ServiceAccountTokenProjection": [
        value("expirationSeconds", between(600, 2**32)),
        value("path", f.FILE_IN_VOLUME),
    ],
    "core.v1.KeyToPath": [value("path", f.FILE_IN_VOLUME), value("mode", f.FILE_MODE)],
    "core.v1.DownwardAPIVolumeFile": [
        value("path", f.FILE_IN_VOLUME),
        value("mode", f.FILE_MODE),
        exactly_one("fieldRef", "resourceFieldRef"),
        value("fieldRef.fieldPath", VOLUME_FIELD),
        inside("resourceFieldRef", required("containerName")),
    ],
    "core.v1.EmptyDirVolumeSource": [value("sizeLimit", f.AMOUNT)],
    "core.v1.HostPathVolumeSource": [value("path", f.PATH_WITHOUT_PARENT)],
    "core.v1.NFSVolumeSource": [value("path", f.ABSOLUTE_PATH)],
    "core.v1.CSIVolumeSource": [value("driver", f.DRIVER)],
    "core.v1.EphemeralVolumeSource": [required("volumeClaimTemplate")],
}
