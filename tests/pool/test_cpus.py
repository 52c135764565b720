"""How many cores a worker takes."""

import os
import sys

import pytest

from scenthound.pool import pool
from scenthound.pool.cpus import usable_cpus

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="control groups and affinity are Linux's")

VERSION_1 = "3:memory:/docker/ab\n2:cpu,cpuacct:/docker/ab\n"


@pytest.mark.parametrize(
    ("groups", "files", "limit"),
    [
        ("0::/\n", {"cpu.max": "50000 100000\n"}, 0.5),
        ("0::/\n", {"cpu.max": "max 100000\n"}, None),
        ("0::/\n", {"cpu.max": "99900000 100000\n"}, None),
        ("0::/a/b\n", {"a/b/cpu.max": "max 100000\n", "a/cpu.max": "25000 100000\n"}, 0.25),
        ("0::/a\n", {"other/cpu.max": "25000 100000\n"}, None),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": "75000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 0.75),
        (VERSION_1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, None),
        (None, {}, None),
    ],
)
def test_a_limit_on_cpu_counts(tmp_path, groups, files, limit):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (files | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cpus(tmp_path) == (limit or len(os.sched_getaffinity(0)))


def test_a_worker_that_is_pinned_to_one_core_has_no_pool():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert pool.pool_size(1) == 0
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.parametrize(
    ("cores", "workers", "size"), [(2, 1, 2), (2, 2, 0), (1.2, 1, 0), (8, 4, 2), (64, 1, 3)]
)
def test_workers_share_the_cores(monkeypatch, cores, workers, size):
    monkeypatch.setattr(pool, "usable_cpus", lambda: cores)
    assert pool.pool_size(workers) == size
