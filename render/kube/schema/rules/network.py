"""Rules for Services, Ingresses and NetworkPolicies."""

from contextlib import suppress
from ipaddress import ip_network

from render.fields import Map, dig, string, strings
from render.kube import names
from render.kube.schema.rules import formats as f
from render.kube.schema.rules.forms import (
    Format,
    Rule,
    at_least_one,
    between,
    differs,
    each_key,
    each_value,
    equals,
    exactly_one,
    forbidden,
    has,
    lacks,
    length,
    must,
    not_above,
    one_of,
    required,
    text,
    unique,
    value,
    when,
)

_INSIDE_THE_CLUSTER = equals("type", "ClusterIP", None)
_CLASS = "kubernetes.io/ingress.class"
_NOT_BALANCED = differs("type", "LoadBalancer")
_HOST = text(
    lambda host: names.is_valid(host.removeprefix("*."), names.SUBDOMAIN) and not f.is_ip(host),
    "a DNS name in lower case, which may start with `*.`",
)
_DNS_NAME = text(lambda name: names.is_valid(name.removesuffix("."), names.SUBDOMAIN), names.SUBDOMAIN.wording)
_CLUSTER_IP = text(lambda address: address == "None" or f.is_ip(address), "an IP address or None")
_PLAIN_PATH = f.matching(r"(?!.*(//|/\./|/\.\./|%2[fF]|/\.\.?$))/.*", "a path from /, without //, /./ or /../")


def _exceptions_are_inside(block: Map) -> bool:

    with suppress(ValueError):
        outer = ip_network(string(block, "cidr"), strict=False)
        inners = [ip_network(each, strict=False) for each in strings(block, "except")]
        return all(each.network_address in outer and each.prefixlen > outer.prefixlen for each in inners)
    return True


def _has_one_class(ingress: Map) -> bool:
    return dig(ingress, "metadata", "annotations", _CLASS) in (None, ingress["spec"]["ingressClassName"])


RULES: dict[str, list[Rule]] = {
    "core.v1.Service": [required("spec")],
    "core.v1.ServiceSpec": [
        each_key("selector", f.KEY),
        each_value("selector", f.LABEL_VALUE),
        when(
            differs("type", "ExternalName"),
            when(differs("clusterIP", "None"), when(lacks("clusterIPs"), required("ports"))),
        ),
        unique("ports", "port", "protocol", protocol="TCP"),
        unique("ports", "nodePort", "protocol", protocol="TCP"),
        unique("ipFamilies"),
        when(equals("ipFamilyPolicy", "SingleStack"), length("ipFamilies", 1)),
        when(_NOT_BALANCED, value("healthCheckNodePort", between(0, 0))),
        value("clusterIP", _CLUSTER_IP),
        value("clusterIPs.*", _CLUSTER_IP),
        value("externalIPs.*", f.IP),
        value("loadBalancerSourceRanges.*", text(lambda each: f.is_cidr(each.strip()), f.CIDR.wording)),
        value("loadBalancerClass", f.KEY),
        value("trafficDistribution", one_of("PreferClose PreferSameZone PreferSameNode")),
        when(equals("type", "NodePort", "LoadBalancer"), value("clusterIP", f.IP)),
        when(_INSIDE_THE_CLUSTER, value("ports.*.nodePort", Format((int,), lambda port: not port, "absent"))),
        when(_INSIDE_THE_CLUSTER, when(lacks("externalIPs"), forbidden("externalTrafficPolicy"))),
        when(
            _NOT_BALANCED, forbidden("loadBalancerSourceRanges", "loadBalancerClass", "allocateLoadBalancerNodePorts")
        ),
        when(differs("externalTrafficPolicy", "Local"), value("healthCheckNodePort", between(0, 0))),
        when(
            equals("type", "ExternalName"),
            required("externalName"),
            value("externalName", _DNS_NAME),
            forbidden("clusterIP", "ipFamilies", "ipFamilyPolicy", "externalTrafficPolicy"),
        ),
        when(
            equals("sessionAffinity", "ClientIP"),
            value("sessionAffinityConfig.clientIP.timeoutSeconds", between(1, 86400)),
        ),
    ],
    "core.v1.ServicePort": [
        required("port"),
        value("port", f.PORT),
        value("targetPort", f.PORT_OR_ZERO),
        value("appProtocol", f.KEY, may_be_empty=False),
    ],
    "core.v1.EndpointSubset": [at_least_one("addresses", "notReadyAddresses")],
    "core.v1.EndpointAddress": [value("ip", f.IP)],
    "core.v1.EndpointPort": [required("port"), value("port", f.PORT), value("name", f.LABEL)],
    "networking.v1.Ingress": [
        required("spec"),
        must(_has_one_class, "spec.ingressClassName", f"differs from the annotation {_CLASS}", "remove the annotation"),
    ],
    "networking.v1.IngressSpec": [
        at_least_one("rules", "defaultBackend"),
        value("ingressClassName", f.SUBDOMAIN, may_be_empty=False),
    ],
    "networking.v1.IngressRule": [value("host", _HOST)],
    "networking.v1.IngressTLS": [
        value("hosts.*", text(lambda host: names.is_valid(host.removeprefix("*."), names.SUBDOMAIN), _HOST.wording)),
        value("secretName", f.SUBDOMAIN),
    ],
    "networking.v1.HTTPIngressPath": [
        when(equals("pathType", "Exact", "Prefix"), required("path"), value("path", _PLAIN_PATH)),
        when(equals("pathType", "ImplementationSpecific"), value("path", f.ABSOLUTE_PATH)),
    ],
    "networking.v1.IngressBackend": [exactly_one("service", "resource")],
    "networking.v1.IngressServiceBackend": [required("port"), value("name", f.SERVICE_NAME)],
    "networking.v1.ServiceBackendPort": [
        at_least_one("name", "number"),
        when(lacks("name"), value("number", f.PORT)),
        when(has("name"), value("name", f.named(names.PORT)), value("number", between(0, 0))),
    ],
    "networking.v1.IngressClass": [
        required("spec.controller"),
        value("spec.controller", f.QUALIFIED_PATH),
    ],
    "networking.v1.NetworkPolicySpec": [length("policyTypes", 2)],
    "networking.v1.NetworkPolicyPort": [
        value("port", f.PORT_OR_NAME, may_be_empty=False),
        value("endPort", f.PORT),
        value("protocol", f.NOT_EMPTY, may_be_empty=False),
        not_above("port", "endPort"),
        when(has("endPort"), required("port"), value("port", text(lambda name: False, "a number"))),
    ],
    "networking.v1.NetworkPolicyPeer": [
        at_least_one("podSelector", "namespaceSelector", "ipBlock"),
        when(has("ipBlock"), forbidden("podSelector", "namespaceSelector")),
    ],
    "networking.v1.IPBlock": [
        value("cidr", f.CIDR),
        value("except.*", f.CIDR),
        must(_exceptions_are_inside, "except", "has a network that is not strictly inside `cidr`", "remove it"),
    ],
}
