"""Pods that answer, with no kubelet. This must run in a network namespace of its own: see `run_inside`."""

import fcntl
import ipaddress
import itertools
import os
import socket
import ssl
import struct
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests import namespaces
from tests.cluster import wait_for
from tests.objects import pod_template, thing

NETWORK = ipaddress.ip_network("198.18.0.0/16")  # Reserved for tests.
METRICS = b"# TYPE orders_total counter\norders_total 7\n"
SIOCSIFADDR, SIOCSIFNETMASK = 0x8916, 0x891C


def run_inside(*arguments, **options):
    """Run Python in a new network namespace."""
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    return subprocess.run([*namespaces.UNSHARE, sys.executable, *arguments], env=environment, text=True, **options)


def make_the_network():
    """Every address of NETWORK becomes this machine's own."""
    assert [
        name for _, name in socket.if_nameindex() if not name.startswith(("tunl", "sit", "gre", "ip6", "erspan", "ip_"))
    ] == ["lo"]
    with socket.socket() as control:
        fcntl.ioctl(control, namespaces.SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", namespaces.IFF_UP))
        for request, address in ((SIOCSIFADDR, NETWORK[1]), (SIOCSIFNETMASK, NETWORK.netmask)):
            fcntl.ioctl(control, request, struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, address.packed))


class Pods:
    def __init__(self, cluster):
        self.cluster, self.requests = cluster, []
        self._addresses = itertools.islice(NETWORK.hosts(), 1, None)
        self._held = []

    def namespace(self, name):
        self.cluster.request("/api/v1/namespaces", thing("v1", "Namespace", name, None))
        wait_for(lambda: self.cluster.request(f"/api/v1/namespaces/{name}/serviceaccounts/default")[0] == 200, name)
        return name

    def run(self, namespace, workload, revision="1", replica="a"):
        """Make a running Pod of a workload, and return its address."""
        template, owner = pod_template(workload), workload["metadata"]["name"]
        name, address = f"{owner}-{revision}-{replica}", str(next(self._addresses))
        kind, owner = (
            ("ReplicaSet", f"{owner}-{revision}") if workload["kind"] == "Deployment" else (workload["kind"], owner)
        )
        reference = {"apiVersion": workload["apiVersion"], "kind": kind, "name": owner, "uid": "1", "controller": True}
        metadata = {**template["metadata"], "ownerReferences": [reference]}
        metadata["labels"] = {**metadata["labels"], "pod-template-hash": revision}
        spec = {key: value for key, value in template["spec"].items() if key != "serviceAccountName"}
        path = f"/api/v1/namespaces/{namespace}/pods"
        status, answer = self.cluster.request(path, thing("v1", "Pod", name, namespace, spec, **metadata))
        assert status == 201, answer
        running = {"status": {"phase": "Running", "podIP": address, "podIPs": [{"ip": address}]}}
        assert self.cluster.request(f"{path}/{name}/status", running, "PATCH", "application/merge-patch+json")[0] == 200
        return address

    def serve(self, address, port, pages, tls=False, delay=0):
        """`pages` has a body or a status for each path. Any other gives 404."""
        requests = self.requests

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append((self.server.server_address, self.path, dict(self.headers)))
                page = pages.get(self.path, 404)
                time.sleep(delay * (page != 404))
                self.send_response(page if isinstance(page, int) else 200)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(b"no" if isinstance(page, int) else page)

            def log_message(self, *arguments):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

            def server_bind(self):  # The usual one looks the address up.
                self.socket.bind(self.server_address)

        server = Server((address, port), Handler)
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.cluster.folder / "apiserver.crt", self.cluster.folder / "apiserver.key")
            if tls == "mutual":
                context.load_verify_locations(self.cluster.folder / "apiserver.crt")
                context.verify_mode = ssl.CERT_REQUIRED
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(None,), daemon=True).start()

    def stay_silent(self, address, *ports):
        """Take connections, and never answer."""
        self._held += (socket.create_server((address, port)) for port in ports)
