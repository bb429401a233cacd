"""Rules for what makes, scales and guards pods."""

from render.fields import Map, dig, mapping, sequence
from render.kube.schema.rules import formats as f
from render.kube.schema.rules.forms import (
    Format,
    Rule,
    at_least_one,
    at_most_one,
    between,
    differs,
    each_key,
    equals,
    exactly_one,
    forbidden,
    has,
    inside,
    lacks,
    must,
    not_above,
    one_of,
    required,
    value,
    when,
)

_ZERO = (0, "0%")
_GROUP_VERSION = f.matching("[^/]+/[^/]*", "a group and a version, such as apps/v1")
_SET_BY_THE_SERVER = f.matching(
    r"(batch\.kubernetes\.io/)?(job-name|controller-uid)", "absent: a Job gets its selector"
)
_METRIC_SOURCES = {
    "Resource": "resource",
    "ContainerResource": "containerResource",
    "Pods": "pods",
    "Object": "object",
    "External": "external",
}


def _selects_something(spec: Map) -> bool:
    return any(mapping(spec, "selector").values())


def _deadline_leaves_time(spec: Map) -> bool:
    deadline, wait = spec.get("progressDeadlineSeconds", 600), spec.get("minReadySeconds") or 0
    return type(deadline) is not int or type(wait) is not int or deadline > wait


def _daemons_can_roll(update: Map) -> bool:
    """Exactly one of the two must be more than zero."""
    return (dig(update, "maxUnavailable") in _ZERO) != (dig(update, "maxSurge") in (*_ZERO, None))


_KEEPS_PODS_RUNNING = [
    value("replicas", f.NOT_NEGATIVE),
    value("minReadySeconds", f.NOT_NEGATIVE),
    inside("template.spec", value("restartPolicy", one_of("Always")), forbidden("activeDeadlineSeconds")),
]
_IN_APPS = [
    *_KEEPS_PODS_RUNNING,
    required("template.spec"),
    must(_selects_something, "selector", "is empty", "give it the labels of the pod template"),
]
_HISTORY = value("revisionHistoryLimit", f.NOT_NEGATIVE)
_TOO_SOON = "leaves no time between `minReadySeconds` and `progressDeadlineSeconds`", "make the deadline the longer"
_SCALING = [
    required("maxReplicas"),
    value("maxReplicas", f.POSITIVE),
    value("minReplicas", f.POSITIVE),
    not_above("minReplicas", "maxReplicas"),
    inside("scaleTargetRef", value("kind", f.PATH_SEGMENT), value("name", f.PATH_SEGMENT)),
    inside(
        "scaleTargetRef",
        when(differs("kind", "ReplicationController"), required("apiVersion"), value("apiVersion", _GROUP_VERSION)),
    ),
]
_BY_USE = inside("target", exactly_one("averageUtilization", "averageValue"))

RULES: dict[str, list[Rule]] = {
    "core.v1.Pod": [required("spec")],
    **{f"apps.v1.{kind}": [required("spec")] for kind in ("Deployment", "DaemonSet", "StatefulSet", "ReplicaSet")},
    **{f"batch.v1.{kind}": [required("spec")] for kind in ("Job", "CronJob", "JobTemplateSpec")},
    "core.v1.ReplicationControllerSpec": [*_KEEPS_PODS_RUNNING, required("template")],
    "apps.v1.ReplicaSetSpec": _IN_APPS,
    "apps.v1.DeploymentSpec": [
        *_IN_APPS,
        _HISTORY,
        must(_deadline_leaves_time, "progressDeadlineSeconds", *_TOO_SOON),
        when(lacks("progressDeadlineSeconds"), must(_deadline_leaves_time, "minReadySeconds", *_TOO_SOON)),
    ],
    "apps.v1.DeploymentStrategy": [when(equals("type", "Recreate"), forbidden("rollingUpdate"))],
    "apps.v1.RollingUpdateDeployment": [
        value("maxUnavailable", f.COUNT_OR_SHARE, may_be_empty=False),
        value("maxSurge", f.COUNT_OR_PERCENT, may_be_empty=False),
        must(
            lambda update: update["maxUnavailable"] not in _ZERO or update.get("maxSurge") not in _ZERO,
            "maxUnavailable",
            "is 0, and so is `maxSurge`",
            "raise one of them",
        ),
    ],
    "apps.v1.DaemonSetSpec": [*_IN_APPS, _HISTORY],
    "apps.v1.DaemonSetUpdateStrategy": [
        when(
            equals("type", "RollingUpdate", None),
            value("rollingUpdate.maxUnavailable", f.COUNT_OR_SHARE, may_be_empty=False),
            value("rollingUpdate.maxSurge", f.COUNT_OR_SHARE, may_be_empty=False),
            must(
                lambda strategy: _daemons_can_roll(strategy["rollingUpdate"]),
                "rollingUpdate",
                "needs exactly one of `maxUnavailable` and `maxSurge` above 0",
                "set the other to 0; `maxUnavailable` is 1 by default",
            ),
        )
    ],
    "apps.v1.StatefulSetSpec": [
        *_IN_APPS,
        value("serviceName", f.LABEL),
        value("ordinals.start", f.NOT_NEGATIVE),
        inside("volumeClaimTemplates.*", required("spec", "metadata.name"), value("metadata.name", f.LABEL)),
    ],
    "apps.v1.StatefulSetUpdateStrategy": [
        when(equals("type", "OnDelete"), forbidden("rollingUpdate")),
        value("rollingUpdate.partition", f.NOT_NEGATIVE),
    ],
    "apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy": [
        value(field, one_of("Retain Delete")) for field in ("whenDeleted", "whenScaled")
    ],
    "batch.v1.JobSpec": [
        required("template.spec"),
        inside("template.spec", required("restartPolicy"), value("restartPolicy", one_of("Never OnFailure"))),
        *(value(field, f.NOT_NEGATIVE) for field in ("parallelism", "completions", "backoffLimit")),
        *(value(field, f.NOT_NEGATIVE) for field in ("activeDeadlineSeconds", "ttlSecondsAfterFinished")),
        *(value(field, f.NOT_NEGATIVE) for field in ("backoffLimitPerIndex", "maxFailedIndexes")),
        when(equals("completionMode", "Indexed"), when(has("parallelism"), required("completions"))),
        when(differs("completionMode", "Indexed"), forbidden("backoffLimitPerIndex", "successPolicy")),
        value("managedBy", f.QUALIFIED_PATH),
        when(has("maxFailedIndexes"), required("backoffLimitPerIndex")),
        when(has("podFailurePolicy"), value("template.spec.restartPolicy", one_of("Never"))),
        when(has("podFailurePolicy"), value("podReplacementPolicy", one_of("Failed"))),
        when(equals("manualSelector", True), required("selector")),
        when(differs("manualSelector", True), each_key("selector.matchLabels", _SET_BY_THE_SERVER)),
    ],
    "batch.v1.PodFailurePolicyRule": [exactly_one("onExitCodes", "onPodConditions")],
    "batch.v1.PodFailurePolicyOnExitCodesRequirement": [
        must(
            lambda codes: (
                (found := [each for each in sequence(codes, "values") if type(each) is int]) == sorted(set(found))
            ),
            "values",
            "are not in rising order",
            "sort them",
        ),
        when(equals("operator", "In"), value("values.*", Format((int,), bool, "other than 0"))),
    ],
    "batch.v1.CronJobSpec": [
        value("schedule", f.SCHEDULE),
        value("timeZone", f.TIME_ZONE, may_be_empty=False),
        value("startingDeadlineSeconds", f.NOT_NEGATIVE),
        *(value(field, f.NOT_NEGATIVE) for field in ("successfulJobsHistoryLimit", "failedJobsHistoryLimit")),
        forbidden("jobTemplate.spec.selector"),
    ],
    "policy.v1.PodDisruptionBudgetSpec": [
        at_most_one("minAvailable", "maxUnavailable"),
        *(value(field, f.COUNT_OR_SHARE, may_be_empty=False) for field in ("minAvailable", "maxUnavailable")),
    ],
    "scheduling.v1.PriorityClass": [
        must(
            lambda node: (
                type(node["value"]) is not int
                or node["value"] <= 10**9
                or str(dig(node, "metadata", "name")).startswith("system-")
            ),
            "value",
            "is above 1000000000, which is kept for the system",
            "lower it",
        ),
        value("metadata.name", f.matching("(?!system-).*|system-(cluster|node)-critical", "a name without `system-`")),
    ],
    **{f"autoscaling.{version}.HorizontalPodAutoscaler": [required("spec")] for version in ("v1", "v2")},
    "autoscaling.v1.HorizontalPodAutoscalerSpec": [*_SCALING, value("targetCPUUtilizationPercentage", f.POSITIVE)],
    "autoscaling.v2.HorizontalPodAutoscalerSpec": _SCALING,
    "autoscaling.v2.MetricSpec": [
        value("type", one_of(_METRIC_SOURCES)),
        *(when(equals("type", kind), required(field)) for kind, field in _METRIC_SOURCES.items()),
        at_most_one(*_METRIC_SOURCES.values()),
    ],
    "autoscaling.v2.MetricTarget": [
        value("type", one_of("Utilization Value AverageValue")),
        value("averageUtilization", f.POSITIVE),
        *(value(field, f.POSITIVE_AMOUNT) for field in ("value", "averageValue")),
    ],
    "autoscaling.v2.MetricIdentifier": [value("name", f.PATH_SEGMENT)],
    "autoscaling.v2.ResourceMetricSource": [_BY_USE],
    "autoscaling.v2.ContainerResourceMetricSource": [_BY_USE, value("container", f.LABEL)],
    "autoscaling.v2.PodsMetricSource": [inside("target", required("averageValue"))],
    "autoscaling.v2.ObjectMetricSource": [inside("target", at_least_one("value", "averageValue"))],
    "autoscaling.v2.ExternalMetricSource": [inside("target", exactly_one("value", "averageValue"))],
    "autoscaling.v2.HPAScalingRules": [
        Rule(
            lambda rules: [(("policies",), "is empty", "leave it out")] if rules["policies"] == [] else [], "policies"
        ),
        value("stabilizationWindowSeconds", between(0, 3600)),
        value("selectPolicy", one_of("Max Min Disabled"), may_be_empty=False),
    ],
    "autoscaling.v2.HPAScalingPolicy": [
        required("value", "periodSeconds"),
        value("type", one_of("Pods Percent")),
        value("value", f.POSITIVE),
        value("periodSeconds", between(1, 1800)),
    ],
}
