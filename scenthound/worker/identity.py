"""A worker's id names its machine and process, and is safe in a file name."""

import os
import re
import socket


def new_id() -> str:
    return f"{_machine()}-{os.getpid()}-{os.urandom(3).hex()}"


def is_local(worker: str) -> bool:
    return worker.startswith(f"{_machine()}-")


def _machine() -> str:
    # The end, since that is where the names of a cluster's containers differ.
    return re.sub(r"[^A-Za-z0-9]+", "_", socket.gethostname())[-32:]
