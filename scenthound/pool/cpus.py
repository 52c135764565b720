"""How many cores this process may keep busy."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def usable_cpus(root: Path = Path("/")) -> float:
    """The cores that it may run on, or the CPU limit of its container or service if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *map(_limit, _control_groups(root))])


def _control_groups(root: Path) -> Iterator[Path]:
    """The process's own and all above them. A container may see its own as the topmost."""
    try:
        lines = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, name = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            top, own = (
                root / "sys/fs/cgroup" / ("cpu" if controllers else ""),
                PurePosixPath(name.lstrip("/")),
            )
            yield from (top / group for group in (own, *own.parents))


def _limit(group: Path) -> float:
    for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # cgroups version 2, and 1
        with suppress(OSError, ValueError):  # "max" is no number
            quota, period = map(int, " ".join((group / name).read_text() for name in files).split())
            if quota > 0:
                return quota / period
    return math.inf
