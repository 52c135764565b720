"""Crawls that are busy enough for the pool."""

import os
import random
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import scenthound
from scenthound.pool.pool import pool_size
from scenthound.store.folder import Folder
from scenthound.store.segments import read_records
from scenthound.store.warc import digest, read_response
from scenthound.text.sketch import sketch
from scenthound.text.terms import count_terms
from tests.support.commands import SCENTHOUND
from tests.support.servers import html, wait_until

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not pool_size(1), reason="needs /proc and two cores"
)

PIPELINES = {"tests.pool.watching.Watching": 1}


def heavy(handler):
    """One of endless pages that take long to read."""
    rng = random.Random(handler.path + handler.headers["Host"])
    items = "".join(f"<li><b>{rng.choice('abcdefgh') * rng.randint(3, 30)}</b>" for _ in range(3000))
    names = ("".join(rng.choices("bcdfghjklm", k=7)) for _ in range(3))
    return html(str(rng.randrange(10**6)), f"<ul>{items}</ul>", [f"/{name}" for name in names])


def pooled():
    return Path("pooled").read_text().split() if Path("pooled").exists() else []


def wait_for_pool(worker):
    wait_until(lambda: pooled() or worker.poll() is not None)
    assert worker.poll() is None, worker.stderr.read()


def pool_of(worker):
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        if state(folder.name)[1:2] == [str(worker)] and b"pool.child" in (folder / "cmdline").read_bytes():
            found.append(int(folder.name))
    return found


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return ["Z"]


@pytest.fixture
def sites(site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    return [site({"*": heavy, "/robots.txt": ""}) for _ in range(3)]


def command(sites):
    words = ["crawl", *(one.url() for one in sites), "--delay", "0", "--out", "out", "--max-pages", "100000"]
    words += ["--order", "bfs", "-s", f"ITEM_PIPELINES={PIPELINES}".replace("'", '"')]
    return subprocess.Popen([*SCENTHOUND, *words], stderr=subprocess.PIPE, text=True, start_new_session=True)


def test_a_crawl_from_python_stores_the_same_with_the_pool(sites):
    with scenthound.start(
        [one.url() for one in sites], delay=0, out="out", max_pages=100_000, order="bfs",
        settings={"ITEM_PIPELINES": PIPELINES},
    ):  # fmt: skip
        wait_until(lambda: len(pooled()) >= 40)
    folder = Folder("out")
    records = [record for record in read_records(folder) if record.kind == "page"]
    assert sorted(record.url for record in records) == sorted(
        one.url(path) for one in sites for path in one.requested()
    )
    from_pool = [record for record in records if record.url in set(pooled())]
    assert {"zebra" in record.terms for record in from_pool} == {True, False}
    for record in records:
        assert record.terms == count_terms(f"{record.title}\n{record.text}", record.language or "en")
        assert record.sketch == sketch(record.text).bins
        name, *place = record.warc
        body = read_response(folder.segments / name, *place).body
        assert digest(body) == record.payload_digest and f"<title>{record.title}<".encode() in body


def test_ctrl_c_is_clean_and_a_killed_process_costs_no_page(sites):
    with command(sites) as worker:
        try:
            wait_for_pool(worker)
            os.kill(first := pool_of(worker.pid)[0], signal.SIGKILL)
            others = wait_until(lambda: set(pool_of(worker.pid)) - {first})
            os.killpg(worker.pid, signal.SIGINT)
            said = worker.communicate(timeout=60)[1]
        finally:
            worker.kill()
    assert said.count("has died") == 1 and "Traceback" not in said and "ERROR" not in said, said
    assert all(state(pid)[0] == "Z" for pid in others)
    stored = sorted(record.url for record in read_records(Folder("out")) if record.text)
    assert stored == sorted(one.url(path) for one in sites for path in one.requested())


def test_no_process_outlives_a_killed_worker(sites):
    with command(sites) as worker:
        try:
            wait_for_pool(worker)
            os.kill(stuck := pool_of(worker.pid)[0], signal.SIGSTOP)
        finally:
            worker.kill()
    wait_until(lambda: state(stuck)[0] == "Z", 20)
