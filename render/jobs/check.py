"""Checking manifests as they are."""

from __future__ import annotations

from render import checks
from render.findings import Finding
from render.jobs.steps import Criteria
from render.manifests import inputs
from render.manifests.salvage import Note
from render.project.pieces import Composed


def check(manifests: inputs.Manifests, config: Composed, note: Note) -> list[Finding]:
    clusters = inputs.by_cluster(manifests)
    criteria = Criteria.of(config, is_shared=lambda piece: len(clusters) > 1)
    findings = []
    for cluster in clusters:
        documents = inputs.read(cluster, note)
        for document in documents:
            document.read_fully()  # The CRDs too, which a build passes through unread.
        wiring = criteria.wire(documents, config.setting("namespace").value or "", is_thorough=True)
        findings += checks.run(wiring, criteria.waivers, criteria.deny)
    return findings
