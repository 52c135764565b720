"""What a worker frees goes back to the system."""

import platform
import subprocess
import sys

import pytest

#: Frees 32 blocks of 2 MB that lie before one that stays, and prints how many MB that gave back.
FREE = """
import resource
from scenthound.worker.memory import releasing_large_blocks

def resident():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() // 2**20

def given_back():
    blocks = [b"x" * 2**21 for _ in range(33)]
    before = resident()
    del blocks[:-1]
    return before - resident()

bytes(2**24)  # from which glibc learns to keep such blocks
with releasing_large_blocks():
    print(given_back())
print(given_back())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="other C libraries have no such setting")
def test_large_blocks_are_given_back_while_a_worker_runs_and_kept_for_the_judging():
    meanwhile, afterwards = map(int, subprocess.check_output([sys.executable, "-c", FREE]).split())
    assert meanwhile >= 60
    assert afterwards < 10
