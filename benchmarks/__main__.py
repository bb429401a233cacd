"""Print the tables of docs/performance.md. Rows on real releases need RENDER_REAL_DATA."""

from __future__ import annotations

import argparse
import compileall
import os
import tempfile
from pathlib import Path

import render
from benchmarks import cluster, growth, peers

TABLES = {"peers": peers.table, "growth": growth.table, "cluster": cluster.table}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", choices=TABLES)
parser.add_argument("--runs", type=int, default=5)
arguments = parser.parse_args()

compileall.compile_dir(Path(render.__file__).parent, quiet=1)  # As pip does when it installs a wheel.
data = Path(os.environ["RENDER_REAL_DATA"]) if os.environ.get("RENDER_REAL_DATA") else None
for name in [arguments.only] if arguments.only else TABLES:
    with tempfile.TemporaryDirectory() as scratch:
        for line in TABLES[name](Path(scratch), arguments.runs, data):
            print(line, flush=True)
    print()
