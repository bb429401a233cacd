"""A network namespace with only `lo`, as a stand-in for a pod's. It lies in a user namespace, so it needs no root.

    with namespace() as pod:
        pod.start(["prometheus"], stderr=log)
        wait_for(lambda: pod.listening(9090), "Prometheus")
        status, text = pod.get(9090, "/metrics")

Run as a script, this file is the process that holds the namespace open.
"""

import fcntl
import http.client
import ipaddress
import shutil
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

UNSHARE = ["unshare", "--user", "--map-root-user", "--net"]
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
LISTEN = "0A"


@cache
def refusal():
    """Why no namespace can be made here, or None if one can."""
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        return "needs Linux, with unshare and nsenter on PATH"
    tried = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    return f"the kernel refuses user and network namespaces: {tried.stderr.strip()}" if tried.returncode else None


class Namespace:
    def __init__(self, pid, channel, stack):
        self.pid, self.channel, self.stack = pid, channel, stack

    def start(self, command, **options):
        """Like Popen. The process is killed when the namespace is closed."""
        enter = [shutil.which("nsenter"), f"--target={self.pid}", "--user", "--net", "--preserve-credentials"]
        process = self.stack.enter_context(subprocess.Popen([*enter, *command], **options))
        self.stack.callback(process.kill)
        return process

    def listening(self, port):
        """The addresses on which something listens on this TCP port."""
        found = []
        for table in ("tcp", "tcp6"):
            path = Path(f"/proc/{self.pid}/net/{table}")
            for line in path.read_text().splitlines()[1:] if path.exists() else []:
                _, local, _, state, *_ = line.split()
                address, number = local.split(":")
                if state == LISTEN and int(number, 16) == port:
                    # The kernel prints each four bytes as a number in the machine's byte order.
                    words = [int(address[at : at + 8], 16) for at in range(0, len(address), 8)]
                    found.append(ipaddress.ip_address(struct.pack(f"={len(words)}I", *words)))
        return found

    def socket(self):
        """A new TCP socket that belongs to the namespace."""
        self.channel.sendall(b"?")
        _, [descriptor], _, _ = socket.recv_fds(self.channel, 1, 1)
        return socket.socket(fileno=descriptor)

    def get(self, port, path):
        """The status and the text of a plain HTTP answer from the namespace's loopback."""
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.sock = self.socket()
            connection.sock.settimeout(30)
            connection.sock.connect(("127.0.0.1", port))
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")


@contextmanager
def namespace():
    with ExitStack() as stack:
        ours, theirs = socket.socketpair()
        with theirs:
            holder = stack.enter_context(subprocess.Popen([*UNSHARE, sys.executable, "-IS", __file__], stdin=theirs))
        stack.enter_context(ours)  # The holder ends when this is closed.
        # Until it answers, the holder may still be in our own namespace.
        assert ours.recv(1), "could not make a network namespace"
        yield Namespace(holder.pid, ours, stack)


def hold():
    """Brings `lo` up, says so, and then hands out a socket for each byte that it reads."""
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    channel = socket.socket(fileno=sys.stdin.fileno())
    channel.sendall(b"!")
    while channel.recv(1):
        with socket.socket() as new:
            socket.send_fds(channel, [b"!"], [new.fileno()])


if __name__ == "__main__":
    hold()
