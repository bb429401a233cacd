"""The golden-file comparison as a syrupy extension, where one snapshot is a folder."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from syrupy.data import SnapshotCollection, SnapshotCollections
from syrupy.extensions.base import AbstractSyrupyExtension
from syrupy.location import PyTestLocation

from render.compare import extra
from render.compare.golden import Golden
from render.errors import RenderError
from render.kube import names
from render.kube.document import Document
from render.kube.field_patterns import FieldPattern
from render.manifests import inputs
from render.manifests.result import Result
from render.system import folders
from render.system.files import PathLike


class _Objects(str):
    """syrupy passes snapshots around as text. This is a summary, which is safe to show, with the objects attached."""

    documents: list[Document]
    extra: dict[str, str]
    values: Any


class ManifestSnapshot(AbstractSyrupyExtension):
    folder: Path | None = None
    mask: tuple[str, ...] = ()
    updating = False
    write_immediately = True

    @classmethod
    def get_location(cls, *, test_location: PyTestLocation, index: int | str) -> str:
        test = Path(test_location.filepath)
        if cls.folder:
            return str(test.parent / cls.folder) + (f".{index}" if index else "")
        name = cls.get_snapshot_name(test_location=test_location, index=index)
        safe = re.sub(r"[^\w.\[\]-]", "-", name, flags=re.ASCII)[:150]
        return str(test.parent / "golden" / test.stem / (safe if safe == name else f"{safe}-{names.digest(name)}"))

    @classmethod
    def matches_test_location(cls, *, test_location: PyTestLocation, snapshot_location: str) -> bool:
        return True

    @classmethod
    def _golden(cls, objects: Any, folder: Any) -> Golden:
        return Golden(
            Path(folder),
            objects.documents,
            [FieldPattern.parse(each) for each in cls.mask],
            extra=objects.extra,
            values=objects.values,
        )

    def serialize(self, data: Any, **_: Any) -> str:
        if not (documents := inputs.read(data)):
            raise RenderError("there are no objects to hold to golden files", "check what the test renders")
        objects = _Objects(f"{len(documents)} objects")
        objects.documents = documents
        objects.extra = extra.files_of(data) if isinstance(data, Result) else {}
        objects.values = data.values if isinstance(data, Result) else None
        return objects

    def read_snapshot_data_from_location(self, *, snapshot_location: str, **_: Any) -> str | None:
        return snapshot_location if Path(snapshot_location).is_dir() else None

    def matches(self, *, serialized_data: Any, snapshot_data: Any) -> bool:
        golden = self._golden(serialized_data, snapshot_data)
        return not golden.problems() and not (self.updating and golden.overdue())

    def diff_lines(self, serialized_data: Any, snapshot_data: Any) -> Iterator[str]:
        if snapshot_data:
            for problem in self._golden(serialized_data, snapshot_data).problems():
                yield from problem.splitlines()

    @classmethod
    def write_snapshot_collection(cls, *, snapshot_collection: SnapshotCollection, **_: Any) -> None:
        folder = Path(snapshot_collection.location)
        with folders.transaction(folder.parent) as staged:
            golden = cls._golden(next(iter(snapshot_collection)).data, folder)
            staged.append(golden.stage())
        if strangers := golden.strangers():
            raise RenderError("\n".join(strangers))

    # syrupy deletes what it discovers and no test used. A filtered or parallel run would lose files that way,
    # so it is shown none: stale files are pruned only inside the folder of a test that ran.

    def discover_snapshots(self, **_: Any) -> SnapshotCollections:
        return SnapshotCollections()

    def read_snapshot_collection(self, *, snapshot_location: str) -> SnapshotCollection:
        return SnapshotCollection(location=snapshot_location)

    def delete_snapshots(self, **_: Any) -> None:
        return None


def extension(folder: PathLike | None, mask: Iterable[str], updating: bool) -> type[ManifestSnapshot]:
    settings = {"folder": Path(folder) if folder else None, "mask": (mask,) if isinstance(mask, str) else tuple(mask)}
    return type(ManifestSnapshot.__name__, (ManifestSnapshot,), {**settings, "updating": updating})
