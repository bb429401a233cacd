"""The `manifest_snapshot` fixture: `assert render.build(...) == manifest_snapshot`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from syrupy.assertion import SnapshotAssertion


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "golden(folder=None, mask=()): where manifest_snapshot keeps its files, and what it masks"
    )


@pytest.fixture
def manifest_snapshot(snapshot: SnapshotAssertion, request: pytest.FixtureRequest) -> SnapshotAssertion:
    """Compares manifests with a folder of golden files. `--snapshot-update` records them."""
    from render.compare.snapshot import extension  # Not at the top: pytest loads this module in every project.

    marker = request.node.get_closest_marker("golden")
    options = marker.kwargs if marker else {}
    return snapshot.use_extension(
        extension(options.get("folder"), options.get("mask", ()), request.config.option.update_snapshots)
    )
