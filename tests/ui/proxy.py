"""nginx as a TLS proxy on loopback."""

import grp
import os
import socket
import subprocess
from contextlib import contextmanager, suppress

import trustme

from tests.conftest import need
from tests.support.servers import free_port, wait_until

CONFIGURATION = """
daemon off; master_process off; pid nginx.pid; error_log stderr; {user}
events {{}}
http {{
    access_log off;
    client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    ssl_certificate own.pem; ssl_certificate_key own.pem;
    {servers}
}}
"""
SERVER = """server {{
    listen 127.0.0.1:{port} ssl;
    location / {{ proxy_pass {origin}; proxy_set_header Host $host; }}
}}"""


@contextmanager
def tls_proxy(folder, name, *origins):
    """Serves each origin under `name` on a port of its own, and yields their https origins."""
    trustme.CA().issue_cert(name).private_key_and_cert_chain_pem.write_to_path(folder / "own.pem")
    ports = [free_port() for _ in origins]
    servers = (SERVER.format(port=port, origin=origin) for port, origin in zip(ports, origins, strict=True))
    # As root it looks up its default group, which Debian lacks.
    user = f"user root {grp.getgrgid(0).gr_name};" if os.geteuid() == 0 else ""
    (folder / "nginx.conf").write_text(CONFIGURATION.format(user=user, servers="".join(servers)))
    command = [need("nginx"), "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]
    with subprocess.Popen(command) as process:
        try:
            wait_until(lambda: process.poll() is not None or _listens(ports[-1]))
            assert process.poll() is None
            yield [f"https://{name}:{port}" for port in ports]
        finally:
            process.terminate()


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
