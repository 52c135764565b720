"""Run the replay's referee, and serve its webs."""

import socket
import subprocess
import sys
from contextlib import contextmanager


def referee(replay, *words):
    """What it prints."""
    return subprocess.check_output([sys.executable, replay / "referee.py", *map(str, words)], text=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def served(replay, web, folder, port):
    """Serve a web, with its seeds and labels in `folder`. Yields the path of its log of requests."""
    referee(replay, "files", folder, "--port", port)
    log = folder / "requests.tsv"
    command = [sys.executable, replay / "web.py", web, "--port", str(port), "--log", log]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            if not server.stdout.readline():
                sys.exit(f"the web did not start on port {port}")
            yield log
        finally:
            server.terminate()
