import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

from tests.frontier.contender import BUDGET


def test_processes_that_start_together_share_one_crawl_without_overlap(attach, place):
    command = [sys.executable, "-m", "tests.frontier.contender"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[2]}
    processes = [
        subprocess.Popen([*command, name, json.dumps(place, default=str)], **pipes) for name in "abcd"
    ]
    try:
        for process in processes:
            process.stdout.readline()
        for process in processes:
            process.stdin.write(b"\n")
            process.stdin.flush()
        reports = [json.loads(process.communicate(timeout=120)[0]) for process in processes]
    finally:
        for process in processes:
            process.kill()

    assert len({report["crawl"] for report in reports}) == 1
    assert sum(report["began"] for report in reports) == 1
    lent = sorted(one for report in reports for one in report["lent"])
    assert len(lent) == len({key for *_, key in lent}) == BUDGET
    for (host, _, end, _), (next_host, next_start, _, _) in pairwise(lent):
        assert host != next_host or end <= next_start
    frontier = attach(**place)
    frontier.open()
    assert frontier.status().outcomes == {"stored": BUDGET}
    assert frontier.read(["list"])["list"].data == b"x" * 80
