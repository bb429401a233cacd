"""Who may read through a proxy: what it asks about a caller, and the roles that grant that."""

import re
from collections import defaultdict
from functools import cached_property

import msgspec

from render.fields import Map, clone, maps, sequence, strings
from render.image.bundle import PROXY_IMAGE
from render.kube import names
from render.kube.document import Document
from render.protect.editing import rbac
from render.protect.editing.editor import Editor, base_name
from render.protect.editing.sidecar import ProxyContainer
from render.protect.plan import Guard, PortPlan
from render.protect.planning.guard import METRICS_RESOURCE
from render.protect.settings import ResourceAttributes
from render.wiring import Pod
from render.yamlio.writer import dump

_CONFIG_FOLDER = "/etc/kube-rbac-proxy"
_METRICS_RULE = Guard(METRICS_RESOURCE).rule or {}


def configure(editor: Editor, plan: PortPlan, proxy: ProxyContainer) -> None:
    guard = plan.guard
    if guard.allow_paths:
        proxy.set_flag("--allow-paths", ",".join(guard.allow_paths))
    if guard.attributes and guard.writes_config:
        _write_config(editor, plan.port.pod, proxy, guard.attributes)
    if guard.stands_in_for_urls and guard.writes_config:
        if plan.port.adopted and plan.port.adopted.flag("allow-paths"):
            proxy.set_flag("--allow-paths", "")
        if plan.port.adopted or plan.port.callers.annotated or plan.port.settings.scraper == "prometheus":
            editor.note(
                plan.port.pod,
                "a scraper with its own token must be allowed to get nodes/metrics, as Prometheus usually is,"
                " or be bound to the metrics-reader role",
            )


def _write_config(editor: Editor, pod: Pod, proxy: ProxyContainer, attributes: ResourceAttributes) -> None:
    data = {"config-file.yaml": dump({"authorization": {"resourceAttributes": msgspec.to_builtins(attributes)}})}

    def holds_other(name: str) -> bool:
        found = editor.wiring.find("ConfigMap", name, pod.namespace)
        return found is not None and found.data.get("data") != data

    name = names.free(base_name(pod), PROXY_IMAGE, holds_other)
    if not editor.wiring.find("ConfigMap", name, pod.namespace):
        editor.create(pod, "v1", "ConfigMap", name, {"data": data})
    proxy.mount("config", _CONFIG_FOLDER, {"configMap": {"name": name}})
    proxy.set_flag("--config-file", f"{_CONFIG_FOLDER}/config-file.yaml")


class ReaderRoles:
    """Scrapers outside the input are bound to these roles by name, so a role keeps its name when its rule changes."""

    def __init__(self, editor: Editor, plans: list[PortPlan]) -> None:
        self._editor = editor
        self._given = dict.fromkeys(
            each for each in editor.wiring.by_kind["ClusterRole"] if each not in editor.wiring.existing
        )
        self._planned = {id(plan.port.adopted.data): plan for plan in plans if plan.port.adopted}
        self._followed: set[tuple[str, ...]] = set()

    def name_for(self, plan: PortPlan) -> str:
        """The ClusterRole that lets its holder through this proxy. Empty if the files do not show what it asks."""
        guard, rule = plan.guard, plan.guard.rule
        if rule is None:
            return ""
        if guard.stands_in_for_urls and guard.writes_config and guard.urls not in self._followed:
            self._followed.add(guard.urls)
            self._follow_urls(guard.urls)

        # One role serves the proxies of an account that guard the same URLs, in whichever way.
        alike = [Guard(urls=guard.urls).rule or {}, _METRICS_RULE] if guard.urls else [rule]
        name = rbac.role_name(self._editor, plan, "metrics-reader", alike)
        role = self._editor.wiring.find("ClusterRole", name)
        if role is None:
            # A release with a proxy of its own usually ships the role too.
            shipped = self._shipped.get(rbac.rule_key(rule)) if plan.port.adopted else None
            return shipped or rbac.create_role(self._editor, plan, name, [rule])
        self._grant(role, rule)
        if guard.stands_in_for_urls and guard.writes_config and plan.port.adopted:
            self._drop_urls(role, plan.port.pod)
        return name

    def _follow_urls(self, urls: tuple[str, ...]) -> None:
        """The roles in the input that grant these URLs by name go on letting their holders through."""
        for role in self._given:
            rules = maps(role.data, "rules")
            reads_them = any(
                "get" in strings(rule, "verbs") and not set(urls).isdisjoint(strings(rule, "nonResourceURLs"))
                for rule in rules
            )
            passes = any("nodes/metrics" in strings(rule, "resources") for rule in rules)
            is_of_one_account = re.fullmatch(r".+\..+-metrics-reader(-\d+)?", role.name)
            if reads_them and not (passes or is_of_one_account or "aggregationRule" in role.data):
                self._grant(role, _METRICS_RULE)

    def _grant(self, role: Document, rule: Map) -> None:
        if rbac.rule_key(rule) not in map(rbac.rule_key, maps(role.data, "rules")):
            role.data["rules"] = [*sequence(role.data, "rules"), clone(rule)]
            if role in self._given:
                self._editor.log(role, "also grants what the proxy now asks about")

    def _drop_urls(self, role: Document, pod: Pod) -> None:
        """Unless another proxy of the account still asks about them."""
        for proxy in self._proxies[pod.namespace, pod.account]:
            plan = self._planned.get(id(proxy))
            if plan is None or not plan.guard.attributes:
                return
        role.data["rules"] = [clone(_METRICS_RULE)]

    @cached_property
    def _proxies(self) -> dict[tuple[str, str], list[Map]]:
        by_account: dict[tuple[str, str], list[Map]] = defaultdict(list)
        for pod in self._editor.wiring.pods:
            by_account[pod.namespace, pod.account] += [proxy.data for proxy in pod.proxies]
        return by_account

    @cached_property
    def _shipped(self) -> dict[str, str]:
        """The roles in the input that have just one rule, by that rule."""
        found: dict[str, str] = {}
        for role in self._given:
            if len(rules := maps(role.data, "rules")) == 1:
                found.setdefault(rbac.rule_key(rules[0]), role.name)
        return found
