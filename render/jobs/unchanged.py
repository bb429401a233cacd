"""Leaving a target's folder alone when nothing that went into it has changed.

The folder's index holds a stamp: a digest of the target's fingerprint, of the programs that built it, and of the index.
"""

import os
import sys
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from render.errors import RenderError
from render.jobs import guessing
from render.jobs.criteria import waivers_of
from render.manifests import output
from render.manifests.marks import Index, read_index
from render.manifests.owner import Owner
from render.manifests.result import Result
from render.project import fingerprint
from render.project.context import Context
from render.project.file import Target
from render.project.run import Run
from render.project.sources import charts_of, fetch_charts
from render.project.values import Unread
from render.system import plugins, programs, sops
from render.system.files import peek
from render.version import __version__


class Unchanged(NamedTuple):
    recorded: Index
    unread: list[Unread]
    source_files: set[str]


class Stamps:
    def __init__(self, run: Run, root: Path) -> None:
        self._run, self._root = run, root

    def unchanged(self, targets: list[Target], owners: dict[str, Owner]) -> dict[str, Unchanged]:
        stamped = [
            (target, index)
            for target in filter(fingerprint.has_one, targets)
            if (index := read_index(self._root / target.name)) and index.stamp and index.owner == owners[target.name]
        ]
        if not stamped:
            return {}
        from concurrent.futures import ThreadPoolExecutor

        fetch_charts(self._run, [target for target, _ in stamped])
        with ThreadPoolExecutor() as meanwhile:
            if charts_of(targets):
                meanwhile.submit(lambda: self._helm)
            intact = [(target, index) for target, index in stamped if output.is_intact(self._root / target.name, index)]
            surveys = [
                (context, index) for target, index in intact if (context := fingerprint.survey(target, self._run))
            ]
        return {context.name: found for context, index in surveys if (found := self._as_recorded(context, index))}

    def _as_recorded(self, context: Context, index: Index) -> Unchanged | None:
        try:
            for entry, call in context.charts:
                context.note_what_is_read(entry, call)
            if index.stamp != self._stamp(context, index):
                return None
        except RenderError:
            return None
        return Unchanged(index, context.unread(), {each.name for inputs in context.inputs for each in inputs})

    def for_a_build(self, context: Context, result: Result, contents: output.Contents) -> str:
        """Empty where the next run must build the target again."""
        if not fingerprint.has_one(context.target) or result.refused or contents.must_be_ignored:
            return ""
        if guessing.would_be_helped(context, result, contents.files):
            return ""
        return self._stamp(context, contents.index)

    def _stamp(self, context: Context, index: Index) -> str:
        target = context.target
        waivers = [(each.has_ended, each.quiet) for each in waivers_of(target.settings, target.is_shared)]
        readers = sops.rules(target.folder, self._root / target.name) if target.is_encrypted else None
        tools = [self._code, self._helm if context.charts else "", readers]
        left_over = [each.cause for each in context.unread() if each.users == 1]  # A new one deserves its note.
        return fingerprint.digest([fingerprint.parts(context), waivers, left_over, tools, index.lines()]).hex()

    @cached_property
    def _code(self) -> list[Any]:
        """Ours and the plug-ins'. A clone's code changes while its version stays the same."""
        found: list[Any] = [__version__, _code_of("render")]
        for name, entry in sorted(plugins.entry_points("render.checks").items()):
            plugins.load(entry, object)
            found += [name, entry.value, entry.dist and entry.dist.version, _code_of(entry.module.partition(".")[0])]
        return found

    @cached_property
    def _helm(self) -> str:
        return programs.run("helm", "version", "--short")


def _code_of(package: str) -> bytes:
    module = sys.modules[package]
    paths = [] if hasattr(module, "__path__") else [module.__file__ or ""]
    for top in getattr(module, "__path__", ()):
        for folder, folders, names in os.walk(top):
            folders[:] = sorted(set(folders) - {"__pycache__", "shipped"})  # Only a wheel has providers' files here.
            paths += (f"{folder}/{name}" for name in sorted(names) if not name.startswith("."))
    return fingerprint.digest([peek(path) for path in paths])
