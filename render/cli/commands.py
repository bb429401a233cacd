"""What each command does with its arguments. Each imports only what it needs, and returns the exit status."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from render import api
from render.cli.terminal import Terminal
from render.errors import RenderError
from render.fields import Map
from render.findings import Finding, errors
from render.reports import as_json, count

if TYPE_CHECKING:
    from render.jobs.runner import Runner
    from render.project.file import Overrides
    from render.project.pieces import Piece

_PROXY_OPTIONS = (
    "tls",
    "issuer",
    "monitor",
    "scraper",
    "networkPolicy",
    "image",
    "clientCA",
    "cipherSuites",
    "minTlsVersion",
)
_YAML_OPTIONS = ("resources", "resourceAttributes")


def _overrides(arguments: Namespace) -> Overrides:
    from render.project import values
    from render.project.file import Overrides

    layers = [*map(values.from_file, arguments.values), *map(values.from_assignment, arguments.set)]
    mask = getattr(arguments, "mask", ())
    return Overrides(arguments.bundle, layers, arguments.waive, arguments.deny, mask, arguments.kube_version)


def _runner(arguments: Namespace, terminal: Terminal) -> Runner:
    from render.jobs.runner import Runner
    from render.project.run import Run
    from render.system import parallel
    from render.system.download import Downloader

    downloader = Downloader(arguments.offline, terminal.download_progress())
    workers = arguments.jobs or parallel.cores()
    return Runner(Run(downloader), workers, terminal.targets_progress(), terminal.note)


def _remarks(findings: list[Finding], notes: list[str]) -> list[str]:
    return [*map(str, findings), *(f"note: {note}" for note in notes)]


def build(arguments: Namespace, terminal: Terminal) -> int:
    from render.project.file import choose

    targets = choose(arguments.file, arguments.provider, arguments.targets, _overrides(arguments))
    runner = _runner(arguments, terminal)
    if not arguments.output:
        result = runner.build_one(targets)
        terminal.write(result.to_yaml())
        terminal.say(*_remarks(result.findings, result.notes))
        return 0
    from render.jobs.write import findings_of, notes_of, write

    written = write(runner, targets, Path(arguments.output))
    objects = count(sum(each.objects for each in written), "object")
    terminal.say(
        *_remarks(findings_of(written), notes_of(written)),
        f"Wrote {objects} of {count(len(written), 'target')} to {arguments.output}",
    )
    return 0


def _pieces(arguments: Namespace, **more: Any) -> list[Piece]:
    """The settings in --config, then those of the other options."""
    from render.project import config

    if "deny" in arguments:
        more |= {"deny": arguments.deny, "kubeVersion": arguments.kube_version}
    if "profile" in arguments:
        more |= {
            "profile": arguments.profile,
            "featureSet": arguments.feature_set,
            "featureGates": arguments.feature_gate,
        }
    options = config.from_options(namespace=arguments.namespace, waive=arguments.waive, **more)
    return [config.from_file(arguments.config), options] if arguments.config else [options]


def audit(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.audit import audit
    from render.project.pieces import Composed
    from render.reports import audit as reports

    endpoints = audit(terminal.inputs(arguments.files), Composed(_pieces(arguments)))
    terminal.write(reports.FORMATS[arguments.format](endpoints), colour=arguments.format == "table")
    terminal.say(reports.summary(endpoints))
    return 1 if any(each.state == "open" for each in endpoints) else 0


def inject(arguments: Namespace, terminal: Terminal) -> int:
    from render import settings
    from render.jobs.inject import inject

    entries, for_all = _group_ports(arguments.ports)
    for_all |= {key: value for key in _PROXY_OPTIONS if (value := getattr(arguments, key))}
    for key in _YAML_OPTIONS:
        if text := getattr(arguments, key):
            for_all[key], _ = settings.load(text, f"--{key}")
    images, mirrors = _pairs(arguments.images, "--image"), _pairs(arguments.mirror, "--mirror")
    pieces = _pieces(arguments, protect=entries, bundle=arguments.bundle, images=images, mirrors=mirrors)
    result = inject(terminal.inputs(arguments.files), pieces, for_all).raise_on_errors()
    if result.was_protected:
        terminal.say("Already protected; nothing changed.")
    terminal.say(*result.changes, *_remarks(result.findings, result.notes))
    terminal.write(result.to_yaml())  # Last, so that nothing is written if the report cannot be.
    return 0


def _pairs(given: list[str], option: str) -> dict[str, str]:
    pairs = {}
    for text in given:
        key, equals, value = text.partition("=")
        pairs[key] = value
        if not equals:
            raise RenderError(f"{option} {text} has no `=`", "see --help")
    return pairs


def _group_ports(given: list[tuple[str, object]]) -> tuple[list[Map], Map]:
    """The --protect entries, each with its own options, and the options that are for all of them."""
    places = [index for index, (key, _) in enumerate(given) if key == "protect"]
    interleaved = any(later > earlier + 1 for earlier, later in pairwise(places))
    ports: list[Map] = []
    shared: Map = {}
    for key, value in given:
        if key == "protect":
            ports.append({"workload": value})
            continue
        options = ports[-1] if interleaved and ports else shared
        options[key] = [*options.get(key, ()), value] if key in ("bindArg", "openPaths", "allowPaths") else value
    return ports, shared


def check(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.check import check
    from render.project.pieces import Composed
    from render.reports import findings as reports

    pieces = _pieces(arguments, mirrors=_pairs(arguments.mirror, "--mirror"))
    findings = check(terminal.inputs(arguments.files), Composed(pieces), terminal.note)
    terminal.write(reports.FORMATS[arguments.format](findings), colour=arguments.format == "text")
    terminal.say(reports.summary(findings))
    return 1 if errors(findings) else 0


def matrix(arguments: Namespace, terminal: Terminal) -> int:
    from render.compare import documented
    from render.jobs import matrix as job
    from render.project.pieces import Composed
    from render.reports import matrix as reports
    from render.reports.mermaid import flowchart

    wiring = job.wire(terminal.inputs(arguments.files), Composed(_pieces(arguments)), terminal.note)
    if arguments.format == "mermaid" and not arguments.against:
        terminal.write(flowchart(wiring, arguments.all))
        return 0
    groups = {
        name: text.replace(",", " ").split() for name, text in _pairs(arguments.node_group, "--node-group").items()
    }
    rows = job.matrix(wiring, arguments.all, groups, terminal.note)
    if not arguments.against:
        terminal.write(reports.FORMATS[arguments.format](rows))
        return 0
    drift = documented.compare(rows, arguments.against)
    terminal.write(reports.drift(drift, arguments.format))
    terminal.say(f"{count(len(drift.added), 'row')} added, {len(drift.gone)} gone")
    return 1 if drift.added else 0


def diff(arguments: Namespace, terminal: Terminal) -> int:
    from render.reports import differences as reports

    if arguments.base:
        from render.jobs.review import against
        from render.project.file import Project

        reviews = against(
            _runner(arguments, terminal),
            Project(arguments.file),
            arguments.operands,
            _overrides(arguments),
            arguments.base,
        )
    elif len(arguments.operands) != 2 or any((arguments.file, arguments.bundle, arguments.values, arguments.set)):
        raise RenderError(
            "diff compares two sets of manifests, or a project with --base",
            "write `render diff A B` or `render diff --base GIT_REV`",
        )
    else:
        from render.compare import masks, review
        from render.manifests import inputs

        before, after = map(inputs.read, terminal.inputs(arguments.operands))
        reviews = [review.of_manifests(before, after, masks.parse(arguments.mask))]
    terminal.write(reports.FORMATS[arguments.format](reviews), colour=arguments.format == "text")
    terminal.say(count(differences := sum(len(each.differences) for each in reviews), "difference"))
    return 1 if differences else 0


def test(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.test import test
    from render.project.file import Project
    from render.reports import golden as reports

    project = Project(arguments.file)
    targets = project.select(arguments.targets, _overrides(arguments))
    outcomes = test(_runner(arguments, terminal), project, targets, arguments.update)
    if arguments.junit:
        terminal.save(arguments.junit, reports.junit(outcomes))
    terminal.write(reports.text(outcomes), colour=True)
    failed = any(each.status == "failed" for each in outcomes)
    if failed and not arguments.update:
        terminal.say("If a difference is meant, record it with `render test --update`.")
    return 1 if failed else 0


def images(arguments: Namespace, terminal: Terminal) -> int:
    from render.reports import one_line

    if arguments.format == "mirror":
        from render.jobs.lock import copies
        from render.project.file import choose

        found = copies(
            _runner(arguments, terminal), choose(arguments.file, None, arguments.operands, _overrides(arguments))
        )
        lines = ["=".join(pair) for pair in found.pairs]
        terminal.say(*(f"note: {note}" for note in found.notes))
    elif arguments.file:
        raise RenderError(
            "only --format mirror reads a project", "or list its images with `render build | render images`"
        )
    else:
        lines = api.images(terminal.inputs(arguments.operands), image_fields=arguments.image_field)
    terminal.write("".join(one_line(line) + "\n" for line in lines))
    return 0


def lock(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.lock import lock
    from render.project.file import Project

    project = Project(arguments.file)
    targets = project.select(arguments.targets, _overrides(arguments))
    locked = lock(_runner(arguments, terminal), project, targets, arguments.update)
    summary = f"{project.lock_path} holds {count(len(locked.digests), 'image')}"
    terminal.say(*locked.changes, *(f"note: {note}" for note in locked.notes), summary)
    return 0


def values(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.values import values
    from render.project.file import Project, only
    from render.reports import values as reports

    target = only(Project(arguments.file).select([arguments.target] if arguments.target else [], _overrides(arguments)))
    terminal.write(reports.FORMATS[arguments.format](values(_runner(arguments, terminal), target)))
    return 0


def init(arguments: Namespace, terminal: Terminal) -> int:
    import shlex

    from render.jobs import scaffold

    terminal.say(*(f"Wrote {path}" for path in scaffold.init(arguments.folder)))
    enter = "" if arguments.folder == "." else f"cd {shlex.quote(arguments.folder)} && "
    terminal.say(f"Next: {enter}render build && render test")
    return 0


def helm_plugin(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs import scaffold

    terminal.write(f"{scaffold.helm_plugin()}\n")
    return 0


def schema(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs import scaffold

    terminal.write(as_json(scaffold.project_schema()))
    return 0


def completion(arguments: Namespace, terminal: Terminal) -> int:
    import shtab

    from render.cli import parser

    terminal.write(shtab.complete(parser.whole(), arguments.shell) + "\n")
    return 0


COMMANDS: dict[str, Callable[[Namespace, Terminal], int]] = {
    command.__name__.replace("_", "-"): command
    for command in (
        build,
        audit,
        inject,
        check,
        matrix,
        diff,
        test,
        images,
        lock,
        values,
        init,
        helm_plugin,
        schema,
        completion,
    )
}
