"""Whether NetworkPolicies let one pod reach another, by Kubernetes' documentation, with none of our code."""


def selects(selector, labels):
    def holds(term):
        key, values = term["key"], term.get("values", [])
        return {
            "In": labels.get(key) in values,
            "NotIn": labels.get(key) not in values,
            "Exists": key in labels,
            "DoesNotExist": key not in labels,
        }[term["operator"]]

    return selector.get("matchLabels", {}).items() <= labels.items() and all(
        map(holds, selector.get("matchExpressions", []))
    )


def is_peer(peer, pod, home):
    if "ipBlock" in peer or pod is None:
        return "ipBlock" in peer and pod is None  # Only clients outside the cluster are known by address.
    if "namespaceSelector" in peer:
        in_namespace = selects(peer["namespaceSelector"], {"kubernetes.io/metadata.name": pod["namespace"]})
    else:
        in_namespace = pod["namespace"] == home
    return in_namespace and selects(peer.get("podSelector", {}), pod["labels"])


def is_port(entry, server, port, protocol):
    if entry.get("protocol", "TCP") != protocol:
        return False
    if isinstance(entry.get("port"), str):
        return server["ports"].get((entry["port"], protocol)) == port
    return "port" not in entry or entry["port"] <= port <= entry.get("endPort", entry["port"])


def passes(policies, direction, subject, other, server, port, protocol):
    def applies(policy):
        spec = policy["spec"]
        types = spec.get("policyTypes") or ["Ingress", *(["Egress"] if spec.get("egress") else [])]
        in_namespace = policy["metadata"]["namespace"] == subject["namespace"]
        return in_namespace and direction in types and selects(spec["podSelector"], subject["labels"])

    def admits(rule):
        peers, ports = rule.get("from" if direction == "Ingress" else "to"), rule.get("ports")
        has_peer = not peers or any(is_peer(peer, other, subject["namespace"]) for peer in peers)
        return has_peer and (not ports or any(is_port(entry, server, port, protocol) for entry in ports))

    applying = list(filter(applies, policies)) if subject else []
    return not applying or any(admits(rule) for each in applying for rule in each["spec"].get(direction.lower(), []))


def reaches(policies, client, server, port, protocol="TCP"):
    """A pod is its `namespace`, `labels` and named `ports`. The client None is outside the cluster."""
    leaves = passes(policies, "Egress", client, server, server, port, protocol)
    return leaves and passes(policies, "Ingress", server, client, server, port, protocol)
