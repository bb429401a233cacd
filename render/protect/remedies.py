"""Reporting every refusal at once, with settings that resolve them all."""

from render import settings
from render.errors import RenderError
from render.fields import Map
from render.protect.plan import Entry, Refusal, Request
from render.protect.planning import planner
from render.protect.settings import EVERYTHING, Protect
from render.wiring import Pod, Wiring
from render.yamlio.writer import dump

_MOST_ROUNDS = 8
_CAUTIONS = {
    "networkPolicy": "Use `networkPolicy` only if the cluster enforces NetworkPolicies, and the input has them all.",
    "namespace": "Change `namespace` to the one that you install into.",
    "waive": "The ports under `waive` STAY OPEN: a waiver closes nothing, and only stops the report.",
}


def refuse(wiring: Wiring, request: Request, refusals: list[Refusal]) -> RenderError:
    has_wildcard = any(entry.settings.name == EVERYTHING for entry in request.entries)
    errors = [each.error for each in refusals]
    if len(errors) == 1 and not has_wildcard:
        return RenderError(errors[0].cause, errors[0].fix, errors[0].at, errors[0].subject)
    config = _Config(wiring, request).resolving(refusals)
    used = {*config, *(key for entry in config["protect"] for key in entry)}
    cautions = [caution for key, caution in _CAUTIONS.items() if key in used]
    lead = "use these settings in place of yours, in render.yaml or with --config"
    cause = "\n".join(
        [f"{len(errors)} of the ports cannot be protected as asked", *dict.fromkeys(map(str, errors)), ""]
    )
    aim = "to close the others, pass --keep-going; or" if "waive" in used else "to resolve them all,"
    return RenderError(cause, "\n  ".join([f"{aim} {lead}.", *cautions]) + "\n\n" + dump(config).rstrip())


class _Config:
    """The user's entries, changed until planning refuses nothing, so that what is printed is known to work."""

    def __init__(self, wiring: Wiring, request: Request) -> None:
        self._wiring, self._request = wiring, request
        self._entries = [entry.settings.given() for entry in request.entries if not entry.is_default]
        self._waived: dict[tuple[Pod, int | None], str] = {}
        self._tried: set[tuple[Pod, int | None, str]] = set()
        self._namespace = ""

    def resolving(self, refusals: list[Refusal]) -> Map:
        for _ in range(_MOST_ROUNDS):
            for refusal in refusals:
                self._resolve(refusal)
            if not (refusals := self._plan_again()):
                break
        own_waivers = [each.as_written() for each in self._wiring.waivers.given.values()]
        waived = [*own_waivers, *self._waived.values()] if self._waived else []
        config = {"protect": self._entries, "namespace": self._namespace, "waive": waived}
        return {key: value for key, value in config.items() if value or key == "protect"}

    def _resolve(self, refusal: Refusal) -> None:
        pod, number = refusal.pod, refusal.port
        own = self._entry_for(refusal)
        is_new = pod and (pod, number, str(refusal.remedy)) not in self._tried
        if pod and refusal.remedy and is_new:
            self._tried.add((pod, number, str(refusal.remedy)))
            self._apply(refusal.remedy, own, pod, number)
            return
        if own is not None:
            self._entries.remove(own)
        if pod:
            name = "/".join(filter(None, (pod.kind, pod.written_namespace, pod.name or pod.document.name)))
            self._waived[pod, number] = f"metrics-open:{name}" + (f":{number}" if number else "")

    def _apply(self, remedy: Map, own: Map | None, pod: Pod, number: int | None) -> None:
        if "namespace" in remedy:
            self._namespace = self._namespace or remedy["namespace"]
            return
        if own is None:
            own = {"workload": f"{pod.kind}/{pod.known_as}", "port": number}
            if len(self._wiring.pods_by_name[pod.known_as]) > 1 and pod.namespace:
                own["namespace"] = pod.namespace
            self._entries.append(own)
        own.update(remedy)
        for key in [key for key, value in own.items() if value is None]:
            del own[key]

    def _entry_for(self, refusal: Refusal) -> Map | None:
        """The entry that names the refused port, if one does."""
        wanted = refusal.entry
        if wanted.name == EVERYTHING:
            return None
        for entry in self._entries:
            is_in_its_namespace = entry.get("namespace", wanted.namespace) == wanted.namespace
            if (entry["workload"], entry.get("port")) == (wanted.workload, wanted.port) and is_in_its_namespace:
                return entry
        return None

    def _plan_again(self) -> list[Refusal]:
        request, wiring = self._request, self._wiring
        entries = [entry for entry in request.entries if entry.is_default]
        for given in self._entries:
            entries.append(Entry(settings.convert(given, Protect), is_optional=True))

        wiring.namespace = wiring.namespace or self._namespace  # The run has failed, so the model is ours to change.
        _, refusals = planner.plan(wiring, Request(entries, request.bundle, self._waived))
        return refusals
