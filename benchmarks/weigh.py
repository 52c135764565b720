"""Run a command, and write down the peak memory of all its processes together, in MB. For Linux.

    python weigh.py FILE COMMAND...

The referee counts the CPU time only of processes that were waited for, so this fails if another took any.
"""

import os
import resource
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

#: A look takes some milliseconds, which count against the command.
INTERVAL = 2.0


def family(root):
    """The process and all below it, each with the CPU seconds that it has used."""
    stats = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):  # it has just ended
            stats[path.parent.name] = path.read_text().rpartition(")")[2].split()
    members = [str(root)]
    for pid in members:
        members += [other for other, stat in stats.items() if stat[1:2] == [pid]]
    tick = os.sysconf("SC_CLK_TCK")
    return {pid: sum(map(int, stats[pid][11:13])) / tick for pid in members if pid in stats}


def peak_of(pid):
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return 0


def main():
    over, cpu, peaks = threading.Event(), {}, []

    def watch():
        while not over.wait(INTERVAL):
            cpu.update(members := family(command.pid))
            peaks.append(sum(map(peak_of, members)))

    with subprocess.Popen(sys.argv[2:]) as command:
        watcher = threading.Thread(target=watch)
        watcher.start()
    over.set()
    watcher.join()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    if (uncounted := sum(cpu.values()) - usage.ru_utime - usage.ru_stime) > 0.1:
        sys.exit(f"processes that nobody waited for took at least {uncounted:.1f} s of CPU")
    Path(sys.argv[1]).write_text(str(max([usage.ru_maxrss / 1024, *peaks])))
    return command.returncode


if __name__ == "__main__":
    sys.exit(main())
