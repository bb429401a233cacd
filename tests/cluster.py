"""A real control plane on loopback: etcd, kube-apiserver and kube-controller-manager, with no nodes."""

import json
import secrets
import socket
import ssl
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import ExitStack, contextmanager

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl", "openssl")
CONTROLLERS = "endpointslice-controller,serviceaccount-controller"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def wait_for(condition, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return result


class Cluster:
    def __init__(self, folder, port, token):
        self.folder, self.url, self.token = folder, f"https://127.0.0.1:{port}", token
        self.kubeconfig = folder / "kubeconfig"

    def request(self, path, body=None, method=None, content_type="application/json"):
        """The status and the decoded answer."""
        context = ssl.create_default_context(cafile=self.folder / "apiserver.crt")
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": content_type}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, headers, method=method)
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        )
        try:
            response = opener.open(request, timeout=30)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            text = response.read()
        return response.status, json.loads(text) if text.startswith(b"{") else text.decode()

    def kubectl(self, *arguments, stdin=None):
        command = [
            "kubectl",
            f"--kubeconfig={self.kubeconfig}",
            f"--cache-dir={self.folder}/cache",
            *map(str, arguments),
        ]
        return subprocess.run(command, input=stdin, capture_output=True, text=True)

    def is_ready(self):
        try:
            return self.request("/readyz")[0] == 200
        except OSError:
            return False


@contextmanager
def control_plane(folder):
    client, peer, port = free_ports(3)
    cluster = Cluster(folder, port, secrets.token_hex(16))
    key = folder / "service-account.key"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True, capture_output=True)
    holder = ["-subj", "/O=system:masters/CN=holder", "-out", folder / "client.crt"]
    subprocess.run(["openssl", "req", "-x509", "-key", key, *holder], check=True, capture_output=True)
    (folder / "tokens.csv").write_text(f"{cluster.token},admin,1,system:masters\n")
    server = {"server": cluster.url, "certificate-authority": str(folder / "apiserver.crt")}
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": cluster.token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    cluster.kubeconfig.write_text(json.dumps(kubeconfig))

    with ExitStack() as stack:

        def start(program, *flags):
            log = stack.enter_context((folder / f"{program}.log").open("w"))
            process = stack.enter_context(subprocess.Popen([program, *flags], stdout=log, stderr=log))
            stack.callback(process.kill)

        start(
            "etcd",
            f"--data-dir={folder}/etcd",
            f"--listen-client-urls=http://127.0.0.1:{client}",
            f"--advertise-client-urls=http://127.0.0.1:{client}",
            f"--listen-peer-urls=http://127.0.0.1:{peer}",
            f"--initial-advertise-peer-urls=http://127.0.0.1:{peer}",
            f"--initial-cluster=default=http://127.0.0.1:{peer}",
        )
        start(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{client}",
            f"--cert-dir={folder}",
            f"--secure-port={port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--token-auth-file={folder}/tokens.csv",
            f"--client-ca-file={folder}/client.crt",
            "--authorization-mode=RBAC",
            "--allow-privileged=true",
            "--service-cluster-ip-range=10.96.0.0/16",
            # The releases under test register webhooks, and nothing here serves them.
            "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
        )
        wait_for(cluster.is_ready, f"kube-apiserver; its log is in {folder}")
        start(
            "kube-controller-manager",
            f"--kubeconfig={cluster.kubeconfig}",
            "--secure-port=0",
            "--leader-elect=false",
            f"--controllers={CONTROLLERS}",
        )
        yield cluster
