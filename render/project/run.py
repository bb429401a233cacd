"""What the targets of one run share, so that nothing is fetched or rendered twice."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from render.system.digests import Digests
from render.system.download import Downloader

if TYPE_CHECKING:
    from render.project.helm import Charts


class Run:
    def __init__(self, downloader: Downloader) -> None:
        self.downloader = downloader
        self.digests = Digests()

    @cached_property
    def charts(self) -> Charts:
        from render.project.helm import Charts

        return Charts(self.digests)
