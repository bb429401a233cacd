"""Writing the lock file, and listing what a project needs copied to its mirrors."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from render.errors import RenderError, suggest
from render.image import lock as locks
from render.image import reference
from render.image.lock import ChartKey, LockedChart, LockFile
from render.jobs.build import Built, build
from render.jobs.runner import Runner, naming
from render.project.chart_calls import stored_chart
from render.project.chart_store import Remote, Stored, vendored_name
from render.project.file import Project, Target
from render.system import files, folders, parallel
from render.system.download import vendored_download

T = TypeVar("T")
EVERY_IMAGE = "*"


class Locked(Struct, frozen=True):
    digests: dict[str, str]
    """All that the lock now holds, by `repository:tag`."""
    changes: list[str]
    notes: list[str]
    charts: dict[ChartKey, LockedChart]


def lock(runner: Runner, project: Project, targets: list[Target], update: Sequence[str]) -> Locked:
    """`update` names the images and charts that are to be looked up again."""
    path = project.lock_path
    first = locks.read(path) or LockFile()
    stored, for_images = _charts(runner, targets, update)
    used: dict[str, bool] = {}
    for tags in _from_each(runner, targets, lambda built: built.context.lock.tags, is_gathering=True):
        used |= {name: is_sure or used.get(name, False) for name, is_sure in tags.items()}

    wanted = sorted({name for name in used if name not in first.digests} | _to_update(for_images, used))
    found, notes = _resolve(runner, {name: used[name] for name in wanted})

    with files.writing(path.parent), folders.alone_in(path.resolve().parent):
        old = locks.read(path) or LockFile()  # Another run may have written it in the meantime.
        # What other targets or projects may use is kept.
        projects = {project.path.name, *(name for name in old.projects if (path.parent / name).is_file())}
        sees_all = len(targets) == len(project.names) and len(projects) == 1
        kept = {name: digest for name, digest in old.digests.items() if name in used or not sees_all}
        ours = {name: digest for name, digest in first.digests.items() if name in used}
        charts = ({} if sees_all else old.charts) | {key: each.locked for key, each in stored.items()}
        new = LockFile(ours | kept | found, frozenset(projects), charts)
        if project.vendor:
            _vendor(runner, project.vendor, targets, stored, sees_all)
        if new != old or not path.exists():
            files.replace_file(path.resolve(), new.text.encode())
    return Locked(new.digests, _changes(_by_name(old), _by_name(new)), notes, new.charts)


def _charts(runner: Runner, targets: list[Target], update: Sequence[str]) -> tuple[dict[ChartKey, Stored], list[str]]:
    """The targets' remote charts, and the items of `update` that may mean images."""
    remote = [
        (each, target) for target in targets for each in target.sources if each.chart and isinstance(each.chart, str)
    ]
    store, meant = runner.run.chart_store, set()
    store.is_locking = True
    for entry, _ in remote:
        key = Remote.of(entry.settings).key
        if names := {EVERY_IMAGE, key[0], entry.settings.helm, entry.name}.intersection(update):
            store.to_update.add(key)
            meant |= names - {EVERY_IMAGE}
    runner.prepare(targets)
    stored = {}
    for entry, target in remote:
        with entry.parts[-1].blaming():
            stored[Remote.of(entry.settings).key] = stored_chart(entry, target, runner.run)
    return stored, [each for each in update if each not in meant]


def _vendor(
    runner: Runner, folder: Path, targets: list[Target], charts: dict[ChartKey, Stored], sees_all: bool
) -> None:
    wanted = {vendored_name(key, each.locked): each.path.read_bytes() for key, each in charts.items()}
    for source in (entry.settings for target in targets for entry in target.sources if entry.settings.url):
        wanted[vendored_download(source.sha256)] = runner.run.downloader.vendored(source.url, source.sha256, folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in wanted.items():
        if files.peek(folder / name) != data:
            files.replace_file(folder / name, data)
    for path in folder.iterdir():
        # A file of ours has the start of its own digest in its name.
        named = re.search(r"(?:-|^)([0-9a-f]{12,})\.(?:tgz|download)$", path.name)
        if (
            sees_all
            and named
            and path.name not in wanted
            and sha256(path.read_bytes()).hexdigest().startswith(named[1])
        ):
            path.unlink()


def _by_name(file: LockFile) -> dict[str, str]:
    charts = {f"chart {key[0]} {each.version}": each.digest for key, each in file.charts.items()}
    return charts | file.digests


def _from_each(
    runner: Runner, targets: list[Target], take: Callable[[Built], dict[str, T]], is_gathering: bool = False
) -> list[dict[str, T]]:
    """Findings do not count, since `image-unpinned` may be among them."""

    def job(target: Target) -> dict[str, T]:
        with naming(target, len(targets) > 1):
            built = build(target, runner.run, is_gathering)
            built.result.extra(Path("/"))  # A provider's other manifests have images too.
            return take(built)

    runner.prepare(targets)
    return list(parallel.run(job, targets, runner.workers))


def _to_update(asked: Sequence[str], used: dict[str, bool]) -> set[str]:
    chosen: set[str] = set()
    for text in asked:
        names = {name for name in used if text == EVERY_IMAGE or _is_meant_by(text, name)}
        if not names and text != EVERY_IMAGE:
            raise RenderError(f"cannot update {text}: no target uses it", suggest(text, used))
        chosen |= names
    return chosen


def _is_meant_by(text: str, name: str) -> bool:
    """An image with no tag stands for all its tags."""
    image = reference.parse(text)
    return image is not None and (
        name == image.tagged if image.tag else reference.repository_of(name) == image.repository
    )


def _resolve(runner: Runner, wanted: dict[str, bool]) -> tuple[dict[str, str], list[str]]:
    """A guess that no registry has is taken not to be an image."""
    if not wanted:
        return {}, []
    if runner.run.downloader.offline:
        raise RenderError(f"{next(iter(wanted))} must be looked up", "run without --offline")
    from render.image import registry

    answers = registry.resolve(filter(None, map(reference.parse, wanted)), runner.progress)
    digests = {image.tagged: answer for image, answer in answers.items() if isinstance(answer, str)}
    failed = {image.tagged: answer for image, answer in answers.items() if not isinstance(answer, str)}
    fatal = {name: error for name, error in failed.items() if wanted[name] or not isinstance(error, registry.NotThere)}
    if fatal:
        causes = [f"cannot lock {name}: {error.cause}" for name, error in fatal.items()]
        raise RenderError("\n".join(causes), f"{next(iter(fatal.values())).fix}. The lock is as it was.")
    return digests, [f"{name} may be an image, and is not locked: {error.cause}" for name, error in failed.items()]


def _changes(old: dict[str, str], new: dict[str, str]) -> list[str]:
    lines = [f"- {name}" for name in old if name not in new]
    lines += [f"{'!' if name in old else '+'} {name}@{new[name]}" for name in new if new[name] != old.get(name)]
    return sorted(lines, key=lambda line: line[2:])


class Copies(Struct, frozen=True):
    pairs: list[tuple[str, str]]
    """Each image's source, by digest if it has one, and its place in the mirror."""
    notes: list[str]


def copies(runner: Runner, targets: list[Target]) -> Copies:
    wanted: dict[tuple[str, str], reference.Image] = {}
    notes: dict[str, None] = {}
    locked: dict[str, str] = {}
    for found in _from_each(runner, targets, _destinations):
        for text, (mirrored, digest) in found.items():
            source, destination = reference.parse(text), reference.parse(mirrored)
            if not source or not destination:
                notes[f"no mirror covers {text}" if not mirrored else f"{text} is only settled at install time"] = None
            elif source.repository != destination.repository:
                wanted[source.repository + source.version, destination.repository] = source
                locked[source.tagged] = digest

    claims = Counter((place, source.tag) for (_, place), source in wanted.items())
    pairs = set()
    for (_, place), source in wanted.items():
        tag = source.tag or "latest"
        if not source.digest:  # It is pulled by its tag, which the copy sets to the locked digest.
            digest = locked[source.tagged]
            pairs.add((f"{source.repository}@{digest}" if digest else source.tagged, f"{place}:{tag}"))
            continue
        # It is pulled by its digest, so any tag will do that takes no other image's place.
        if tag == "latest" or claims[place, tag] > 1:
            tag = "digest-" + source.digest.partition(":")[2][:64]
        pairs.add((f"{source.repository}@{source.digest}", f"{place}:{tag}"))
    return Copies(sorted(pairs), list(notes))


def _destinations(built: Built) -> dict[str, tuple[str, str]]:
    """For each image, its place in the mirror, and the digest that the lock has for its tag."""
    mirrors, lock = built.context.mirrors, built.context.lock
    return {text: (mirrored, lock.digest_of(text)) for text, mirrored in mirrors.destinations().items()}
