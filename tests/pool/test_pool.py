"""The pool with real processes, outside a crawl."""

import asyncio
import gzip
import os
import re
import signal
import sys
import time

import pytest
import uvloop

from scenthound.extract.images import telling_images
from scenthound.outcomes import Outcome
from scenthound.pool import child, wire
from scenthound.pool import pool as pools
from scenthound.pool import process as processes
from scenthound.pool.jobs import Job
from scenthound.pool.pool import Pool
from scenthound.records import Exchange, Link, Record
from scenthound.relevance.profile import Profiler, TopicWords
from scenthound.signals.spam import is_stuffed
from scenthound.store import warc
from scenthound.text.copies import Fingerprint
from scenthound.text.terms import count_page
from tests.support.servers import html

URL, NOW = "http://example.org/a", 1_700_000_000.0
BEES = html("Bees", "<h1>Hives</h1>" + "Bees make honey in 12 hives. " * 30 + "<img src=a.png>", ["/b"])


def job_for(text, zipped=False, **keywords):
    body, headers = text.encode(), [(b"Content-Type", b"text/html")]
    exchange = Exchange(URL, [], 200, "OK", headers, gzip.compress(body) if zipped else body)
    return Job(body, URL, {"content-type": "text/html"}, exchange=exchange, fetched_at=NOW, **keywords)


def record_of(page):
    record = Record(URL, 1, "example.org", page.outcome, "run", NOW)
    page.fill(record)
    return record


def without_ids(member):
    return re.sub(rb"<urn:uuid:.*?>", b"", gzip.decompress(member))


async def until(condition):
    async with asyncio.timeout(60):
        while not await condition():
            await asyncio.sleep(0.02)


async def started(pool):
    """Keep it busy until a process has read a page, and give that process."""

    async def is_pooled():
        return (await pool.read(job_for(BEES)))[1]

    await until(is_pooled)
    return next(process for process in pool.processes if process.is_ready)


def run(check, size=1, runner=uvloop.run, **keywords):
    async def main():
        pool = Pool(size, **keywords)
        try:
            await check(pool)
        finally:
            await pool.close()
        for process in pool.processes:
            with pytest.raises(ChildProcessError):  # it has been waited for
                os.waitpid(process.pid, os.WNOHANG)

    runner(main())


@pytest.fixture(autouse=True)
def always_busy(monkeypatch):
    monkeypatch.setattr(pools, "REVIEW_AFTER", 0.0)
    monkeypatch.setattr(pools, "BUSY", 1e-6)
    monkeypatch.setattr(processes, "PATIENCE", 60.0)


def test_a_process_gives_the_profile_of_a_page_that_stays_as_it_was_read():
    topic = TopicWords("bees and their hives", "wasps", "")

    async def check(pool):
        await started(pool)
        page, ahead = await pool.read(job_for(BEES, topic=topic))
        record = record_of(page)
        count_page(record)
        assert ahead.profile(record) is None  # it may have been counted from another text
        record.terms, record.flags = ahead.terms(record), ["link-farm"]
        assert ahead.profile(record) == Profiler(topic).profile(record)
        record.links.append(Link("http://example.org/canonical", 2, "example.org"))
        assert ahead.profile(record) is None

    run(check)


@pytest.mark.parametrize("runner", [uvloop.run, asyncio.run], ids=["uvloop", "asyncio"])
def test_a_process_gives_what_the_worker_would(runner):
    jobs = [
        job_for(BEES),
        job_for(BEES, zipped=True, fields={"heading": "h1", "none": "h2"}),
        job_for(html("Пчёлы", "Пчёлы делают мёд. 蜜蜂酿造蜂蜜。" * 40_000)),  # more than a pipe holds
        job_for(html("Short", "Hello")),
    ]

    async def check(pool):
        await started(pool)
        for job, (page, ahead) in zip(jobs, await asyncio.gather(*map(pool.read, jobs)), strict=True):
            assert page == job.read()
            count_page(record := record_of(page))
            assert list(ahead.terms(record).items()) == list(record.terms.items())
            assert ahead.is_stuffed(record) is is_stuffed(record)
            own = Fingerprint.of(record, telling_images(job.body, record.text))
            assert ahead.fingerprint(record, job.body) == own
            *made, digest = ahead.members(record, job.exchange)
            assert [*map(without_ids, made)] == [*map(without_ids, warc.members(record, job.exchange))]
            assert digest == record.payload_digest

        unsendable = job_for(BEES)
        unsendable.headers["server"] = "\udcff"
        assert await pool.read(unsendable) == (job_for(BEES).read(), None)
        with pytest.raises(Exception, match="Expected selector"):  # the worker's own error
            await pool.read(job_for(BEES, fields={"broken": ">>"}))
        assert (await pool.read(job_for(BEES)))[1]

    run(check, runner=runner)


def test_work_done_ahead_is_dropped_if_the_page_changes():
    async def check(pool):
        await started(pool)
        page, ahead = await pool.read(job := job_for(BEES))
        for name in ("title", "text", "language"):
            setattr(record := record_of(page), name, "de")
            assert ahead.terms(record) is ahead.fingerprint(record, job.body) is None
            assert ahead.is_stuffed(record) is None
        record = record_of(page)
        assert ahead.fingerprint(record, b"rendered") is ahead.members(record, None) is None
        record.outcome = Outcome.UNCHANGED
        assert ahead.members(record, job.exchange) is None
        record.outcome = Outcome.COPY
        assert ahead.members(record, job.exchange)
        job.exchange.headers.clear()
        assert ahead.members(record, job.exchange) is None

    run(check)


@pytest.mark.parametrize(("size", "busy", "has_other_work"), [(0, 0, True), (1, 0.5, True), (1, 0, False)])
def test_no_process_starts_without_a_core_or_a_need(monkeypatch, size, busy, has_other_work):
    monkeypatch.setattr(pools, "BUSY", busy)
    monkeypatch.setattr(pools, "REVIEW_AFTER", 1e-9)

    async def check(pool):
        await asyncio.sleep(0.05)
        pool._reviewed_at -= 1000  # a page now and then
        for _ in range(2):
            await pool.read(job_for(BEES))
        assert not pool.processes

    run(check, size, has_other_work=lambda: has_other_work)


def test_the_pool_grows_to_its_size_and_shrinks_when_idle(monkeypatch, caplog):
    monkeypatch.setattr(pools, "SATURATED", 0.0)

    async def check(pool):
        async def has(count):
            await pool.read(job_for(BEES))
            return len(pool.processes) == count and all(one.is_ready for one in pool.processes)

        await until(lambda: has(2))
        assert await has(2) and await has(2)
        monkeypatch.setattr(pools, "BUSY", 100)
        monkeypatch.setattr(pools, "IDLE_SECONDS", 0)
        await until(lambda: has(0))

    run(check, 2)
    assert not caplog.records


@pytest.mark.parametrize(("cores", "kept"), [(2, 0), (3, 1)])
def test_a_judging_takes_a_process_s_place_unless_there_is_a_core_for_each(caplog, cores, kept):
    judging = asyncio.Event()

    async def check(pool):
        await started(pool)
        under_way = asyncio.gather(*(pool.read(job_for(BEES)) for _ in range(4)))
        await asyncio.sleep(0)
        judging.set()
        for _ in range(3):
            assert bool((await pool.read(job_for(BEES)))[1]) == bool(kept)
        assert [page.title for page, _ in await under_way] == ["Bees"] * 4
        async with asyncio.timeout(60):
            await asyncio.gather(*(one.ended() for one in pool.processes[kept:]))
        judging.clear()
        await started(pool)

    run(check, cores=cores, is_judging=judging.is_set)
    assert not caplog.records


def test_a_process_that_dies_costs_no_page_and_is_replaced(caplog):
    async def check(pool):
        process = await started(pool)
        os.kill(process.pid, signal.SIGSTOP)
        jobs = [job_for(html(f"Page {number}", "word " * 50_000)) for number in range(8)]
        reads = asyncio.gather(*map(pool.read, jobs))
        await asyncio.sleep(0)
        assert process.backlog == len(jobs)
        os.kill(process.pid, signal.SIGKILL)
        assert [page for page, _ in await reads] == [job.read() for job in jobs]
        assert (await started(pool)).pid != process.pid

    run(check)
    assert [record.getMessage() for record in caplog.records] == [
        "a process that reads pages has died; no page is lost"
    ]


def test_a_process_that_hangs_holds_up_one_page_and_is_killed(monkeypatch, caplog):
    async def check(pool):
        process = await started(pool)
        os.kill(process.pid, signal.SIGSTOP)
        monkeypatch.setattr(processes, "PATIENCE", 0.05)
        first, *others = (asyncio.create_task(pool.read(job_for(BEES))) for _ in range(4))
        assert [page.title for page, _ in await asyncio.gather(*others)] == ["Bees"] * 3
        assert (await pool.read(job_for(BEES)))[0].title == "Bees"
        assert not first.done()
        monkeypatch.setattr(processes, "MAX_SECONDS", 0)
        assert (await first)[0].title == "Bees"
        await process.ended()

    run(check)
    assert "has hung" in caplog.text


def test_a_worker_that_was_suspended_does_not_blame_its_process(monkeypatch, caplog):
    async def check(pool):
        process = await started(pool)
        monkeypatch.setattr(processes, "MAX_SECONDS", 1)
        os.kill(process.pid, signal.SIGSTOP)
        read = asyncio.create_task(pool.read(job_for(BEES)))
        await asyncio.sleep(0)
        time.sleep(1.2)
        await asyncio.sleep(0.01)
        monkeypatch.setattr(processes, "MAX_SECONDS", 60)
        os.kill(process.pid, signal.SIGCONT)
        assert (await read)[1]

    run(check)
    assert not caplog.records


@pytest.mark.parametrize("program", ["/no/such/python", "/usr/bin/false"])
def test_pages_are_read_if_no_process_can_start(monkeypatch, caplog, program):
    monkeypatch.setattr(sys, "executable", program)

    async def check(pool):
        async def has_failed_twice():
            assert (await pool.read(job_for(BEES)))[0].title == "Bees"
            return len(caplog.records) == 2

        await until(has_failed_twice)
        await asyncio.gather(*(process.ended() for process in pool.processes))
        assert await has_failed_twice() and not pool.processes  # it waits before the next try

    run(check)


def test_small_jobs_that_wait_are_done_together_and_a_large_one_alone(tmp_path):
    small, large = b"s" * 100, b"l" * (child.BATCH_BYTES + 1)
    jobs = [small] * (child.BATCH_JOBS + 2) + [large, small]
    (tmp_path / "jobs").write_bytes(b"".join(wire.JOB.pack(len(job)) + job for job in jobs))
    with open(tmp_path / "jobs", "rb") as waiting:
        assert list(child.batches(waiting)) == [[small] * child.BATCH_JOBS, [small] * 2, [large], [small]]


def test_a_job_that_fails_costs_those_beside_it_nothing():
    async def check(pool):
        process = await started(pool)
        os.kill(process.pid, signal.SIGSTOP)
        jobs = [job_for(html("One", "a")), job_for(BEES, fields={"broken": ">>"}), job_for(html("Two", "b"))]
        reads = asyncio.gather(*map(pool.read, jobs), return_exceptions=True)
        await asyncio.sleep(0.01)
        os.kill(process.pid, signal.SIGCONT)
        first, error, last = await reads
        assert "Expected selector" in str(error)
        assert [(page.title, bool(ahead)) for page, ahead in (first, last)] == [("One", True), ("Two", True)]

    run(check)
