"""Run a command of Scenthound, and measure its time and its peak memory. It needs Linux."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class Measured(NamedTuple):
    """What a command took, over all of its processes."""

    seconds: float
    cpu_seconds: float
    megabytes: float
    largest_process: float  # in megabytes
    failure: str  # empty if it succeeded


def measure(words, client=None):
    """A server gets a `client`, which is handed its process, uses it, and makes it end."""
    began, ended, peak, failure = time.monotonic(), threading.Event(), 0, ""

    def watch():
        nonlocal peak
        while not ended.wait(0.25):
            peak = max(peak, _resident(process.pid))

    stream = subprocess.PIPE if client else subprocess.DEVNULL
    command = [sys.executable, "-m", "scenthound", *words]
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, stdin=stream, stdout=stream, stderr=errors, text=True) as process,
    ):
        threading.Thread(target=watch, daemon=True).start()
        try:
            if client:
                client(process)
        except (OSError, ValueError) as error:
            failure = f"{error}\n"
        _, status, usage = os.wait4(process.pid, 0)
        ended.set()
        if status or failure:
            errors.seek(0)
            failure += f"exit status {os.waitstatus_to_exitcode(status)}\n{errors.read()[-4000:]}"
    largest, cpu = usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime
    return Measured(time.monotonic() - began, cpu, max(peak, largest) / 1e6, largest / 1e6, failure)


def wait_until_idle(pid):
    before = -10
    while (now := _cpu_ticks(pid)) - before > 5:
        before = now
        time.sleep(2)


def _resident(pid):
    """The bytes in memory of a process and its descendants."""
    total = 0
    with suppress(OSError):  # it has just ended
        total = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for task in Path(f"/proc/{pid}/task").iterdir():
            total += sum(map(_resident, (task / "children").read_text().split()))
    return total


def _cpu_ticks(pid):
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
