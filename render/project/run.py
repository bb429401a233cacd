"""What the targets of one run share, so that nothing is fetched or rendered twice."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from render.system.digests import Digests
from render.system.download import Downloader

if TYPE_CHECKING:
    from pathlib import Path

    from render.project.chart_store import ChartStore
    from render.project.helm import Charts
    from render.project.values import Layer


class Run:
    def __init__(self, downloader: Downloader) -> None:
        self.downloader = downloader
        self.digests = Digests()
        self.chart_values: dict[Path, list[Layer]] = {}
        """The files of values that sources name."""
        self.sound_parts: set[tuple[str, bytes]] = set()
        """What has passed the schema check for one target need not be checked for the next."""

    @cached_property
    def chart_store(self) -> ChartStore:
        from render.project.chart_store import ChartStore

        return ChartStore(self.downloader.offline)

    @cached_property
    def charts(self) -> Charts:
        from render.project.helm import Charts

        return Charts()
