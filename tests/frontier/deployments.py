"""Redis as people deploy it, on loopback. `start` is the `own_redis` fixture."""

import select
import socket
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
import redis
import trustme

from tests.support.servers import RedisServer, free_port, wait_until


def certificates(folder):
    """An authority's file, and the arguments that make a Redis speak TLS on the returned port."""
    authority, port = trustme.CA(), free_port()
    files = SimpleNamespace(ca=folder / "ca.pem", own=folder / "own.pem")
    authority.cert_pem.write_to_path(files.ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(files.own)
    arguments = ["--tls-port", port, "--tls-ca-cert-file", files.ca]
    arguments += ["--tls-cert-file", files.own, "--tls-key-file", files.own]
    return files, port, list(map(str, arguments))


def cluster(start):
    """Two shards, and their URL."""
    if int(start().client.info()["redis_version"].partition(".")[0]) < 7:
        pytest.skip("before Redis 7 a cluster's bus cannot be given a free port")
    buses = [str(free_port()), str(free_port())]
    nodes = [start("--cluster-enabled", "yes", "--cluster-port", bus) for bus in buses]
    for node, slots in zip(nodes, [(0, 8191), (8192, 16383)], strict=True):
        node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", *slots)
    nodes[0].client.execute_command("CLUSTER", "MEET", "127.0.0.1", nodes[1].port, buses[1])
    for node in nodes:
        wait_until(lambda node=node: node.client.cluster("INFO")["cluster_state"] == "ok")
    return nodes, f"redis+cluster://127.0.0.1:{nodes[0].port}"


class Sentinel(RedisServer):
    def __init__(self, folder, master, *lines):
        self.file = folder / "sentinel.conf"
        # So patient that a busy machine is not taken for a dead master. See `notice_failures`.
        watch = [f"monitor main 127.0.0.1 {master.port} 1", "down-after-milliseconds main 600000"]
        self.file.write_text("".join(f"{line}\n" for line in [*(f"sentinel {w}" for w in watch), *lines]))
        super().__init__(folder)

    def start(self):
        # The same binary, with the file first and without the option that only a server takes.
        self.command = [self.command[0], str(self.file), "--sentinel", *self.command[1:-2]]
        super().start()

    def notice_failures(self):
        self.client.sentinel_set("main", "failover-timeout", 5000)
        self.client.sentinel_set("main", "down-after-milliseconds", 3000)


def replicate(start, master):
    master.client.config_set("repl-diskless-sync-delay", 0)
    replica = start("--replicaof", "127.0.0.1", str(master.port))
    wait_until(lambda: replica.client.info("replication")["master_link_status"] == "up")
    return replica


def cut_off(replica, master):
    """From now on the master's writes are not replicated."""
    replica.client.config_set("masterauth", "not the password")
    with suppress(redis.ResponseError):
        master.client.client_kill_filter(_type="replica")


class LossyLink:
    """Passes one connection at a time on to a Redis, and can lose a reply as a broken network would."""

    def __init__(self, server):
        self.server, self.replies_left = server, None
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"redis://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.serve, daemon=True).start()

    def lose_reply(self, number):
        self.replies_left = number

    def serve(self):
        with suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                with near, socket.create_connection(("127.0.0.1", self.server.port)) as far:
                    self.relay(near, far)

    def relay(self, near, far):
        last = far
        while True:
            source = select.select([near, far], [], [])[0][0]
            data = source.recv(1 << 20)
            is_answer = source is far and last is near and not data.startswith(b"-NOSCRIPT")
            if is_answer and self.replies_left:
                self.replies_left -= 1
                if not self.replies_left:
                    return
            if not data:
                return
            (near if source is far else far).sendall(data)
            last = source

    def close(self):
        with suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
