"""What each command does with its arguments. Each imports its own job, and returns the exit status."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from render.cli import flags
from render.cli.terminal import Terminal
from render.errors import RenderError
from render.fields import Map
from render.findings import Finding, errors
from render.image.visitor import in_use
from render.kube.field_patterns import FieldPattern
from render.manifests import inputs
from render.options import commands as options
from render.options.keys import StepSettings
from render.options.sections import Composed, Section
from render.project.file import Overrides, Project, choose, only
from render.project.values import from_assignment
from render.reports import folding
from render.reports.text import as_json, count, one_line

if TYPE_CHECKING:
    from render.jobs.runner import Runner


def _sections(arguments: Namespace, taken: type) -> list[Section]:
    return options.read(taken, flags.given(arguments, flags.taken_by(taken)))


def _overrides(arguments: Namespace, taken: type) -> Overrides:
    return Overrides(_sections(arguments, taken), [from_assignment(each) for each in arguments.set or ()])


def _runner(arguments: Namespace, terminal: Terminal) -> Runner:
    from render.jobs.runner import Runner
    from render.project.run import Run
    from render.system import parallel
    from render.system.download import Downloader

    downloader = Downloader(bool(arguments.offline), terminal.download_progress())
    return Runner(Run(downloader), arguments.jobs or parallel.cores(), terminal.targets_progress(), terminal.note)


def _remarks(findings: list[Finding], notes: list[str]) -> list[str]:
    return [*folding.warnings(findings), *(f"note: {note}" for note in notes)]


def build(arguments: Namespace, terminal: Terminal) -> int:
    targets = choose(arguments.file, arguments.targets, _overrides(arguments, options.BuildOptions))
    runner = _runner(arguments, terminal)
    if not arguments.output:
        if arguments.force:
            raise RenderError("--force has no effect without -o", "drop it")
        result = runner.build_one(targets)
        terminal.write(result.to_yaml())
        terminal.say(*_remarks(result.findings, result.notes))
        if targets[0].is_encrypted:
            terminal.note("Secrets are encrypted only with -o; this stream has their plain text")
        return _left_open(result.refused, terminal)

    from render.jobs.write import findings_of, notes_of, write

    written = write(runner, targets, Path(arguments.output), arguments.force)
    terminal.say(*_remarks(findings_of(written), notes_of(written)))
    built = [each for each in written if not each.is_unchanged]
    if built:
        objects = count(sum(each.objects for each in built), "object")
        terminal.say(f"Wrote {objects} of {count(len(built), 'target')} to {arguments.output}")
    if len(built) < len(written):
        earlier = sum(each.earlier_remarks for each in written)
        hint = f"; --force shows their warnings and notes again ({earlier})" if earlier else ""
        terminal.say(f"{count(len(written) - len(built), 'target')} unchanged in {arguments.output}{hint}")
    return _left_open(list(dict.fromkeys(finding for each in written for finding in each.refused)), terminal)


def _left_open(refused: list[Finding], terminal: Terminal) -> int:
    if refused:
        terminal.say(*map(str, refused), f"{count(len(refused), 'port')} could not be protected.")
    return 1 if refused else 0


def audit(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.audit import audit, require_one_subject
    from render.jobs.endpoints import FAILING
    from render.reports import audit as reports

    config = Composed(_sections(arguments, options.AuditOptions))
    require_one_subject(config, bool(arguments.files), arguments.cluster, arguments.context or arguments.direct)
    if arguments.cluster:
        from render.jobs import live_audit

        found = live_audit.audit(config, arguments.context, arguments.direct, terminal.note, terminal.ports_progress())
    else:
        found = audit(terminal.inputs(arguments.files), config)
        terminal.say(*_remarks([], found.notes))
    terminal.write(reports.FORMATS[arguments.format](found, arguments.all), colour=arguments.format == "table")
    terminal.say(reports.summary(found))
    if found.config:
        terminal.say(
            "No object shows some of these ports. To close them, give `render inject --config` this:", found.config
        )
    return 1 if any(each.state in FAILING for each in found.endpoints) else 0


def inject(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.inject import inject

    entries, for_all = _group_ports(arguments.ports)
    for_all |= flags.given(arguments, flags.FOR_EVERY_PROXY)
    sections = [*_sections(arguments, options.InjectOptions), options.section(StepSettings, protect=entries)]
    result = inject(terminal.inputs(arguments.files), sections, for_all).raise_on_errors()
    if result.was_protected:
        terminal.say("Already protected; nothing changed.")
    terminal.say(*result.changes, *_remarks(result.findings, result.notes))
    status = _left_open(result.refused, terminal)
    terminal.write(result.to_yaml())  # Last, so that nothing is written if the report cannot be.
    return status


def _group_ports(given: list[tuple[str, Any]]) -> tuple[list[Map], Map]:
    """The --protect entries, each with its own settings, and the settings that are for all of them."""
    places = [index for index, (key, _) in enumerate(given) if key == "workload"]
    interleaved = any(later > earlier + 1 for earlier, later in pairwise(places))
    ports: list[Map] = []
    shared: Map = {}
    for key, value in given:
        if key == "workload":
            ports.append({key: value})
        else:
            entry = ports[-1] if interleaved and ports else shared
            entry[key] = [*entry.get(key, ()), value] if flags.FOR_ONE_PORT[key].repeats else value
    return ports, shared


def check(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.check import check
    from render.reports import findings as reports

    config = Composed(_sections(arguments, options.CheckOptions))
    findings = check(terminal.inputs(arguments.files), config, terminal.note)
    terminal.write(reports.FORMATS[arguments.format](findings), colour=arguments.format == "text")
    terminal.say(reports.summary(findings))
    return 1 if errors(findings) else 0


def matrix(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs import matrix as job
    from render.reports import matrix as reports
    from render.reports.mermaid import flowchart

    if arguments.format == "mermaid" and (arguments.against or arguments.node_group):
        raise RenderError("--against and --node-group have no effect on a chart", "drop them, or use another --format")
    config = Composed(_sections(arguments, options.MatrixOptions))
    wiring = job.wire(terminal.inputs(arguments.files), config, terminal.note, bool(arguments.against))
    if arguments.format == "mermaid":
        terminal.write(flowchart(wiring, arguments.all))
        return 0
    given = flags.pairs(arguments.node_group, "--node-group")
    groups = {name: text.replace(",", " ").split() for name, text in given.items()}
    rows = job.matrix(wiring, arguments.all, groups, terminal.note)
    if not arguments.against:
        terminal.write(reports.FORMATS[arguments.format](rows))
        return 0
    drift = job.drift(wiring, rows, arguments.against)
    terminal.write(reports.drift(drift, arguments.format))
    terminal.say(f"{count(len(drift.added), 'row')} added, {len(drift.gone)} gone")
    return 1 if drift.added else 0


def diff(arguments: Namespace, terminal: Terminal) -> int:
    from render.compare.review import of_manifests
    from render.reports import differences as reports

    usage = "write `render diff A B`, or `render diff --base GIT_REV` for a project"
    if arguments.base:
        from render.jobs.review import against

        runner, overrides = _runner(arguments, terminal), _overrides(arguments, options.CompareOptions)
        reviews = against(runner, Project(arguments.file), arguments.operands, overrides, arguments.base)
    elif len(arguments.operands) != 2:
        raise RenderError("diff compares two sets of manifests, or a project with --base", usage)
    else:
        flags.refuse_others(arguments, "mask", usage)
        before, after = map(inputs.read, terminal.inputs(arguments.operands))
        reviews = [of_manifests(before, after, [FieldPattern.parse(each) for each in arguments.mask or ()])]
    terminal.write(reports.FORMATS[arguments.format](reviews), colour=arguments.format == "text")
    differences = sum(len(each.differences) for each in reviews)
    terminal.say(count(differences, "difference"))
    return 1 if differences else 0


def test(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.test import test
    from render.reports import golden as reports

    project = Project(arguments.file)
    targets = project.select(arguments.targets, _overrides(arguments, options.CompareOptions))
    outcomes = test(_runner(arguments, terminal), project, targets, arguments.update)
    if arguments.junit:
        terminal.save(arguments.junit, reports.junit(outcomes))
    terminal.write(reports.text(outcomes), colour=True)
    failed = any(each.status == "failed" for each in outcomes)
    if failed and not arguments.update:
        terminal.say("If a difference is meant, record it with `render test --update`.")
    return 1 if failed else 0


def images(arguments: Namespace, terminal: Terminal) -> int:
    if arguments.format == "mirror":
        from render.jobs.lock import copies

        targets = choose(arguments.file, arguments.operands, _overrides(arguments, options.LockOptions))
        found = copies(_runner(arguments, terminal), targets)
        lines = ["=".join(pair) for pair in found.pairs]
        terminal.say(*_remarks([], found.notes))
    else:
        fix = "only --format mirror reads a project; or list its images with `render build | render images`"
        flags.refuse_others(arguments, "image_fields", fix)
        fields = [FieldPattern.parse(each) for each in arguments.image_fields or ()]
        lines = in_use(inputs.read(terminal.inputs(arguments.operands)), fields)
    terminal.write("".join(one_line(line) + "\n" for line in lines))
    return 0


def lock(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.lock import lock

    project = Project(arguments.file)
    targets = project.select(arguments.targets, _overrides(arguments, options.LockOptions))
    locked = lock(_runner(arguments, terminal), project, targets, arguments.update)
    summary = f"{project.lock_path} holds {count(len(locked.digests), 'image')}"
    summary += f" and {count(len(locked.charts), 'chart')}" if locked.charts else ""
    terminal.say(*locked.changes, *_remarks([], locked.notes), summary)
    return 0


def values(arguments: Namespace, terminal: Terminal) -> int:
    from render.jobs.values import values
    from render.reports import values as reports

    wanted = [arguments.target] if arguments.target else []
    target = only(choose(arguments.file, wanted, _overrides(arguments, options.ValuesOptions)))
    terminal.write(reports.FORMATS[arguments.format](values(_runner(arguments, terminal), target)))
    return 0


def init(arguments: Namespace, terminal: Terminal) -> int:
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


_ALL = (build, audit, inject, check, matrix, diff, test, images, lock, values, init, helm_plugin, schema, completion)
COMMANDS: dict[str, Callable[[Namespace, Terminal], int]] = {each.__name__.replace("_", "-"): each for each in _ALL}
