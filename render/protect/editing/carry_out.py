"""The order of the edits."""

from render.fields import string
from render.image.bundle import PROXY_IMAGE
from render.kube import olm
from render.protect.editing import (
    app,
    closing_policies,
    egress,
    monitors,
    policies,
    rbac,
    readers,
    services,
    sidecar,
    tls,
)
from render.protect.editing.editor import Editor
from render.protect.plan import PortPlan
from render.protect.planning.scrapers import scrapes_of
from render.wiring import Wiring


def carry_out(wiring: Wiring, plans: list[PortPlan]) -> Editor:
    editor = Editor(wiring, plans)
    scrapes = {plan: scrapes_of(wiring, plan.port, plan.sidecar.port) for plan in plans}
    ways_out = egress.Egress(editor)
    app.rewrite_files(editor, plans)
    proxies = {}
    for plan in plans:
        declared = app.close(editor, plan)
        proxies[plan] = sidecar.place(editor, plan, declared)
        app.redirect_probes(editor, plan, proxies[plan])
        pod = plan.port.pod
        if pod.is_in_bundle and olm.relate_image(pod.document, PROXY_IMAGE, string(proxies[plan].data, "image")):
            editor.log(pod.document, "its relatedImages list the proxy's")
    for pod, planned in editor.plans_of.items():
        pod.refresh(
            *(plan.port.app.data for plan in planned if plan.port.app), *(proxies[plan].data for plan in planned)
        )

    # Only now, since one Service, monitor or policy may stand for several of the workloads.
    certificates = tls.Certificates(editor)
    scrapers = monitors.Scrapers(editor)
    reader_roles = readers.ReaderRoles(editor, plans)
    for plan, proxy in proxies.items():
        service = services.lead_to_proxy(editor, plan)
        trust = certificates.provide(plan, proxy, service)
        readers.configure(editor, plan, proxy)
        rbac.grant_reviews(editor, plan)
        scrapers.follow(plan, scrapes[plan], service, trust, reader_roles.name_for(plan))
        policies.follow(editor, plan)
    services.note_tests(editor, plans)
    ways_out.follow()
    for pod, planned in editor.plans_of.items():
        if closed := [plan for plan in planned if plan.closing.way == "policy"]:
            closing_policies.close(editor, pod, closed)
    return editor
