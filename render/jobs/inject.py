"""The steps over manifests that already exist, as a filter, a Helm post-renderer or a KRM function."""

import os
from collections import Counter
from functools import cache, partial
from pathlib import Path

from render import settings
from render.checks import catalogue
from render.errors import RenderError
from render.fields import Map, dig
from render.findings import Finding
from render.image import bundle
from render.image.mirrors import Mirrors
from render.image.pinning import Pins
from render.jobs import steps
from render.jobs.criteria import Criteria, protect_entries
from render.jobs.steps import Recipe
from render.kube import stream
from render.kube.document import Document
from render.manifests import inputs, krm
from render.manifests.result import Result
from render.options.keys import StepSettings
from render.options.sections import Composed, Section
from render.protect.plan import Entry
from render.protect.settings import EVERYTHING, FOR_ONE_PORT, Protect
from render.system.files import read_text
from render.wiring.exposure import METRICS_OPEN


def inject(manifests: inputs.Manifests, sections: list[Section], for_all: Map | None = None) -> Result:
    """The manifests after the steps, and the findings that the input did not already have.

    `for_all` are settings that are laid over every `protect` entry, wherever it came from.
    """
    documents, resource_list = _read(manifests)
    if resource_list:
        path = ("functionConfig", "spec")
        sections = [Section.read(dig(resource_list.data, *path), StepSettings, resource_list.source, path), *sections]
    recipe = _recipe(Composed(sections), for_all or {})
    before = [document.copy() for document in documents]
    outcome = steps.run(documents, recipe)
    recipe.pins.refuse_unused(outcome.documents)

    # A check that is denied must hold for the output, whoever is to blame.
    denied, protected = recipe.criteria.deny, outcome.protected
    findings = [each for each in outcome.findings if each.check not in denied]
    if findings:
        wiring = recipe.criteria.wire(before, protected.namespace)
        silent = {each.id for each in catalogue.every_check()} - {each.check for each in findings}
        findings = _introduced(findings, catalogue.run(wiring, report_unused=False, skip=silent))
    findings += [each for each in outcome.findings if each.check in denied]
    write = partial(resource_list.answer, findings) if resource_list else partial(stream.to_yaml, keep_layout=True)
    notes = outcome.notes + recipe.mirrors.notes()
    result = Result(outcome.documents, outcome.wiring, findings, protected.changes, notes, write=write)
    result.refused = protected.refused
    if protected.proxies and not protected.changes and not protected.refused:
        result.was_protected = all(old.to_yaml() == new.to_yaml() for old, new in zip(before, documents, strict=True))
    return result


def _recipe(config: Composed, for_all: Map) -> Recipe:
    entries, path = protect_entries(config), config.path("bundle")
    if not (entries or path or config.merged("mirrors") or config.merged("images")):
        fix = "give --protect '*' or --protect [KIND/]NAME[:PORT], --bundle, --mirror or --config; or a functionConfig"
        raise RenderError("nothing says what to do", fix)
    by_policy = config.setting("networkPolicy")
    for_a_proxy = [*for_all, *(["networkPolicy"] if by_policy.value and not by_policy.section.source else [])]
    if for_a_proxy and not entries:
        raise RenderError(f"`{for_a_proxy[0]}` is for a proxy, and nothing is protected", "add --protect")
    has_names = any(entry.settings.name != EVERYTHING for entry in entries)
    release = cache(partial(bundle.load, path))
    return Recipe(
        bundle=release,
        pins=Pins(release, config.merged("images"), to_bundle=path is not None),
        mirrors=Mirrors(config.merged("mirrors")),
        criteria=Criteria.of(config),
        protect=[_with(entry, for_all, has_names) for entry in entries],
        keeps_going=bool(config.setting("keepGoing").value),
        reports_unused_waivers=False,
        unchecked=[METRICS_OPEN],  # No step opens a port.
    )


def _with(entry: Entry, for_all: Map, has_names: bool) -> Entry:
    if entry.settings.name == EVERYTHING and has_names:
        for_all = {key: value for key, value in for_all.items() if key not in FOR_ONE_PORT}
    if not for_all:
        return entry
    return entry._replace(settings=settings.convert({**entry.settings.given(), **for_all}, Protect))


def _read(manifests: inputs.Manifests) -> tuple[list[Document], krm.ResourceList | None]:
    items = list(inputs.each(manifests))
    if len(items) == 1 and isinstance(items[0], str | Path) and not os.path.isdir(items[0]):
        items = [inputs.Text(read_text(items[0]), str(items[0]))]
    resource_list = krm.read(items[0]) if len(items) == 1 else None
    return resource_list.documents() if resource_list else inputs.read(items), resource_list


def _introduced(after: list[Finding], before: list[Finding]) -> list[Finding]:
    """A finding's wording may shift with the ports, so one that is gone makes room for one of its check and object."""

    def topic(finding: Finding) -> tuple[str, ...]:
        return finding.check, finding.severity, finding.group, finding.subject

    old = {(topic(each), each.message) for each in before}
    new = {(topic(each), each.message) for each in after}
    room = Counter(about for about, _ in old - new)
    introduced = []
    for finding in after:
        if (topic(finding), finding.message) in old:
            continue
        if room[topic(finding)]:
            room[topic(finding)] -= 1
        else:
            introduced.append(finding)
    return introduced
