"""For the benchmark: a thousand workloads, a tenth of them silent, audited by both routes. Prints a row for each."""

import json
import os
import resource
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from render.live.targets import USUAL_PORTS
from tests.cluster import control_plane
from tests.live.pods import METRICS, Pods, make_the_network
from tests.objects import workload

WORKLOADS = 1000

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    make_the_network()
    with control_plane(Path(sys.argv[1])) as cluster:
        pods = Pods(cluster)
        namespace = pods.namespace("crowd")
        with ThreadPoolExecutor(4) as pool:
            addresses = list(pool.map(lambda number: pods.run(namespace, workload(f"app{number}")), range(WORKLOADS)))
        for number, address in enumerate(addresses):
            if number % 10 == 0:
                pods.stay_silent(address, *USUAL_PORTS)
            else:
                pods.serve(address, 8080, {"/metrics": METRICS * 1000 if number % 2 else 401})
        for route, options in (("Through the API server", []), ("`--direct`", ["--direct"])):
            start = time.perf_counter()
            done = subprocess.run(
                [sys.executable, "-m", "render", "audit", "--cluster", "--format=json", *options],
                env={**os.environ, "KUBECONFIG": str(cluster.kubeconfig)},
                capture_output=True,
            )
            seconds = time.perf_counter() - start
            states = Counter(each["state"] for each in json.loads(done.stdout)["endpoints"])
            assert states == {"open": 500, "own-auth": 400, "unknown": 100}, states
            print(f"| {route} | {seconds:.0f} s |", flush=True)
