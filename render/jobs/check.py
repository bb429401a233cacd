"""Checking manifests as they are."""

from render.checks import catalogue
from render.findings import Finding
from render.jobs.criteria import Criteria, protect_entries
from render.manifests import inputs
from render.manifests.salvage import Note
from render.options.sections import Composed
from render.protect.plan import Entry
from render.protect.settings import EVERYTHING, Protect
from render.protect.step import record_consent


def check(manifests: inputs.Manifests, config: Composed, note: Note) -> list[Finding]:
    clusters = inputs.by_cluster(manifests)
    criteria = Criteria.of(config, is_shared=lambda section: len(clusters) > 1)
    entries = protect_entries(config)
    if config.setting("networkPolicy").value:
        entries.insert(0, Entry(Protect(workload=EVERYTHING, network_policy=True)))
    findings = []
    for cluster in clusters:
        documents = inputs.read(cluster, note)
        for document in documents:
            document.read_fully()  # The CRDs too, which a build passes through unread.
        wiring = criteria.wire_input(cluster, documents, is_thorough=True)
        record_consent(wiring, entries)
        findings += catalogue.run(wiring, criteria.deny)
        for text in wiring.notes:
            note(text)
    return findings
