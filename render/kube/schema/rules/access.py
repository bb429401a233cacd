"""Rules for RBAC, and for what extends the API: webhooks, CRDs and APIServices."""

from render.fields import Map, maps, string, strings
from render.kube import names
from render.kube.schema.rules import formats as f
from render.kube.schema.rules.forms import (
    Format,
    Rule,
    at,
    at_least_one,
    between,
    differs,
    equals,
    exactly_one,
    forbidden,
    has,
    inside,
    lacks,
    must,
    one_of,
    required,
    text,
    unique,
    value,
    when,
)

_RBAC = "rbac.authorization.k8s.io"
_APPROVAL = "api-approved.kubernetes.io"


def _domain(parts: int) -> Format:
    def test(name: str) -> bool:
        return names.is_valid(name, names.SUBDOMAIN) and name.count(".") >= parts - 1

    return text(test, f"a DNS name of at least {parts} parts")


def _star_stands_alone(field: str) -> Rule:
    def test(rule: Map) -> bool:
        return "*" not in strings(rule, field) or len(rule[field]) == 1

    return must(test, field, "has `*` beside other items", "keep only `*`")


def _knows_a_version(field: str) -> Rule:
    def test(node: Map) -> bool:
        return not {"v1", "v1beta1"}.isdisjoint(strings(node, field))

    return must(test, field, "has neither v1 nor v1beta1", "add v1")


def _is_named(first: str, second: str) -> Rule:
    def test(node: Map) -> bool:
        return string(node, "metadata", "name") == f"{at(node, first) or ''}.{at(node, second) or ''}"

    return must(test, "metadata.name", f"is not `{first}`, a dot, and `{second}`", "rename it")


def _is_approved(crd: Map) -> bool:
    is_kubernetes = f".{string(crd, 'spec', 'group')}".endswith((".k8s.io", ".kubernetes.io"))
    return not is_kubernetes or bool(string(crd, "metadata", "annotations", _APPROVAL))


_WEBHOOK = [
    value("name", _domain(3)),
    value("sideEffects", one_of("None NoneOnDryRun")),
    value("timeoutSeconds", between(1, 30)),
    value("reinvocationPolicy", one_of("Never IfNeeded"), may_be_empty=False),
    value("admissionReviewVersions.*", f.SERVICE_NAME),
    unique("admissionReviewVersions"),
    _knows_a_version("admissionReviewVersions"),
    unique("matchConditions", "name"),
]
_CLIENT = [
    exactly_one("url", "service"),
    value("url", f.matching(r"https://[^/@?#]+(/[^?#]*)?", "https://HOST/PATH, with no user, query or fragment")),
]
_SERVICE = [
    value("port", f.PORT),
    value("path", f.matching(r"/|(/[a-z0-9]([-a-z0-9.]*[a-z0-9])?)+/?", "a path from /, in lower case")),
]
_OPERATIONS = [
    required("operations", "apiGroups", "apiVersions", "resources"),
    *map(_star_stands_alone, ("operations", "apiGroups", "apiVersions")),
    value("apiVersions.*", f.NOT_EMPTY),
    value("resources.*", f.NOT_EMPTY),
    value("scope", one_of("Cluster Namespaced *")),
]
_ANY_CASE_NAME = text(lambda name: f.SERVICE_NAME.test(name.lower()), "letters, digits and inner hyphens")

RULES: dict[str, list[Rule]] = {
    "rbac.v1.PolicyRule": [
        when(has("nonResourceURLs"), forbidden("apiGroups", "resources", "resourceNames")),
        when(lacks("nonResourceURLs"), required("apiGroups", "resources")),
    ],
    "rbac.v1.Role": [forbidden("rules.*.nonResourceURLs")],
    "rbac.v1.AggregationRule": [required("clusterRoleSelectors")],
    "rbac.v1.RoleRef": [value("apiGroup", one_of(_RBAC)), value("name", f.PATH_SEGMENT)],
    "rbac.v1.RoleBinding": [value("roleRef.kind", one_of("Role ClusterRole"))],
    "rbac.v1.ClusterRoleBinding": [
        value("roleRef.kind", one_of("ClusterRole")),
        inside("subjects.*", when(equals("kind", "ServiceAccount"), required("namespace"))),
    ],
    "rbac.v1.Subject": [
        value("kind", one_of("ServiceAccount User Group")),
        when(equals("kind", "ServiceAccount"), forbidden("apiGroup"), value("name", f.SUBDOMAIN)),
        when(equals("kind", "User", "Group"), value("apiGroup", one_of(_RBAC))),
    ],
    **{f"admissionregistration.v1.{kind}Webhook": _WEBHOOK for kind in ("Mutating", "Validating")},
    **{
        f"admissionregistration.v1.{kind}WebhookConfiguration": [unique("webhooks", "name")]
        for kind in ("Mutating", "Validating")
    },
    **{f"{group}.v1.WebhookClientConfig": _CLIENT for group in ("admissionregistration", "apiextensions")},
    **{f"{group}.v1.ServiceReference": _SERVICE for group in ("admissionregistration", "apiextensions")},
    "admissionregistration.v1.RuleWithOperations": _OPERATIONS,
    "admissionregistration.v1.NamedRuleWithOperations": _OPERATIONS,
    "admissionregistration.v1.MatchCondition": [value("name", f.KEY)],
    "admissionregistration.v1.ValidatingAdmissionPolicySpec": [
        required("matchConstraints.resourceRules"),
        at_least_one("validations", "auditAnnotations"),
    ],
    "admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec": [
        required("policyName", "validationActions"),
        value("policyName", f.SUBDOMAIN),
        unique("validationActions"),
        inside("paramRef", required("parameterNotFoundAction")),
        must(
            lambda spec: not {"Deny", "Warn"} <= set(strings(spec, "validationActions")),
            "validationActions",
            "has both Deny and Warn",
            "keep one",
        ),
    ],
    "apiextensions.v1.CustomResourceDefinition": [
        _is_named("spec.names.plural", "spec.group"),
        must(_is_approved, "spec.group", "belongs to Kubernetes", f"use your own, or add the annotation {_APPROVAL}"),
    ],
    "apiextensions.v1.CustomResourceDefinitionSpec": [
        value("group", _domain(2)),
        value("scope", one_of("Namespaced Cluster")),
        value("preserveUnknownFields", f.FALSE),
        unique("versions", "name"),
        must(
            lambda spec: sum(each.get("storage") is True for each in maps(spec, "versions")) == 1,
            "versions",
            "need exactly one with `storage: true`",
            "mark one",
        ),
    ],
    "apiextensions.v1.CustomResourceDefinitionNames": [
        *(value(path, f.SERVICE_NAME) for path in ("plural", "singular", "shortNames.*", "categories.*")),
        *(value(path, _ANY_CASE_NAME) for path in ("kind", "listKind")),
        must(lambda node: node["listKind"] != node.get("kind"), "listKind", "is the same as `kind`", "end it in List"),
    ],
    "apiextensions.v1.CustomResourceDefinitionVersion": [
        value("name", f.SERVICE_NAME),
        required("schema.openAPIV3Schema"),
        when(differs("deprecated", True), forbidden("deprecationWarning")),
    ],
    "apiextensions.v1.CustomResourceColumnDefinition": [
        value("type", one_of("integer number string boolean date")),
        value("format", one_of("int32 int64 float double byte date date-time password")),
        value("jsonPath", f.matching(r"\..*", "a path that starts with a dot")),
    ],
    "apiextensions.v1.CustomResourceConversion": [
        value("strategy", one_of("None Webhook")),
        when(equals("strategy", "Webhook"), required("webhook.clientConfig")),
        when(equals("strategy", "None"), forbidden("webhook.clientConfig", "webhook.conversionReviewVersions")),
    ],
    "apiextensions.v1.WebhookConversion": [_knows_a_version("conversionReviewVersions")],
    "apiregistration.v1.APIService": [required("spec"), _is_named("spec.version", "spec.group")],
    "apiregistration.v1.APIServiceSpec": [
        required("groupPriorityMinimum", "versionPriority"),
        value("groupPriorityMinimum", between(1, 20000)),
        value("versionPriority", between(1, 1000)),
        inside("service", required("name", "namespace"), value("port", f.PORT)),
        when(has("caBundle"), value("insecureSkipTLSVerify", f.FALSE)),
        when(lacks("service"), value("insecureSkipTLSVerify", f.FALSE)),
    ],
}
