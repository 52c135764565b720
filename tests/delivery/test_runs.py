"""--deliver, at the end of real runs."""

import json
import subprocess
import uuid
from contextlib import closing

import pytest

import scenthound
from scenthound.crawl.deliver_run import RunDelivery
from scenthound.crawl.open import open_crawl
from scenthound.store.folder import Folder
from scenthound.store.segments import SegmentWriter, read_records
from tests.delivery.conftest import SECRET
from tests.store.building import page, write
from tests.support.commands import SCENTHOUND, crawl
from tests.support.servers import Reply, html, wait_until
from tests.support.webs import prose, workers_of


def bees(number, links=()):
    return html(f"Honey bees {number}", "Honey bees make honey. " * 9 + prose(number), links)


@pytest.fixture
def web(site):
    pages = {f"/{n}": bees(n) if n % 3 else html(f"Other {n}", prose(n)) for n in range(1, 13)}
    return site({"/": bees(0, list(pages)), **pages})


def corpus(*folders):
    return {page.id: (page.text, page.relevance) for page in scenthound.open(folders).corpus()}


def held(receiver):
    return {id: (row["text"], row["relevance"]) for id, row in receiver.index.items()}


def test_a_failed_delivery_is_reported_and_the_next_run_makes_up_for_it(tmp_path, web, receiver):
    out, words = tmp_path / "crawl", (web.url(), "--topic", "honey bees", "--deliver", receiver.url)
    receiver.refusal = lambda _: Reply(status=403)
    done = crawl(out, *words, expect=1)
    assert "13 stored" in done.stdout
    assert "failed: it answered 403; the next run or `scenthound deliver` makes up for it" in done.stderr

    receiver.refusal, web.pages["/1"] = lambda _: None, Reply(status=410)
    summary = scenthound.crawl(out=out, run="nightly", now="2100-01-01", workers=2, quiet=True).summary
    assert held(receiver) == corpus(out)
    assert [(batch["run"], batch["format"]) for batch in receiver.batches] == [("2100-01-01", "jsonl")]
    # The gone page was in the batch that failed, and so may have arrived.
    assert summary.delivered == {"target": receiver.site.origin, "upserts": len(corpus(out)), "deletes": 1}
    assert summary.gone == 1 and len(corpus(out)) > 5

    stored = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert SECRET[6:] not in done.stdout + done.stderr + stored.decode("latin-1")


@pytest.mark.parametrize("on_redis", [False, True], ids=["sqlite", "redis"])
def test_two_commands_deliver_once_and_after_the_judging(tmp_path, web, receiver, request, on_redis):
    redis = request.getfixturevalue("redis_url") if on_redis else None
    folders = [tmp_path / "one", tmp_path / ("two" if on_redis else "one")]
    words = [*SCENTHOUND, "crawl", web.url(), "--topic", "honey bees", "--delay", "0.05", "--json"]
    words += ["--deliver", receiver.url, *(["--redis", redis, "--name", uuid.uuid4().hex] if redis else [])]
    start, opened = web.pages["/"], []
    web.pages["/"] = lambda _: wait_until(lambda: opened, 120) and start
    commands = [
        subprocess.Popen([*words, "--timeout=150", "--out", out], stdout=subprocess.PIPE) for out in folders
    ]
    try:
        wait_until(lambda: web.requested() and (folders[0] / "manifest.json").exists())
        wait_until(lambda: len(workers_of(folders[0], redis)) == 2)
        opened.append(True)
        summaries = [json.loads(command.communicate(timeout=150)[0]) for command in commands]
    finally:
        for command in commands:
            command.kill()
    assert sorted(summary["delivered"]["upserts"] for summary in summaries) == [0, len(corpus(*folders))]
    assert len(receiver.batches) == 1 and held(receiver) == corpus(*folders)
    at_fetching = {record.url: record.relevance for out in folders for record in read_records(Folder(out))}
    assert any(row["relevance"] != at_fetching[row["url"]] for row in receiver.index.values())


@pytest.mark.parametrize(
    ("case", "note"),
    [
        ("sound", "Delivered 1 upsert"),
        ("others write", "left to the workers that are still running"),
        ("interrupted", "as the run was interrupted"),
        ("judging interrupted", "as the run was interrupted"),
        ("failed", "as the run failed"),
    ],
)
def test_only_the_last_command_of_a_sound_run_delivers(tmp_path, web, monkeypatch, case, note):
    monkeypatch.chdir(tmp_path)
    opened = open_crawl({"urls": [web.url()], "topic": "words", "deliver": "new"})
    assert opened.folder.manifest().options.deliver == str(tmp_path / "new")
    other = SegmentWriter(Folder(write(tmp_path / "crawl", page("a"))), "other", "Test/1")
    summary = scenthound.Summary("crawl", None, opened.run, False, "", 0, failure="no" * (case == "failed"))
    if case != "others write":
        other.close()
    with closing(opened.connect()) as frontier:
        frontier.open()
        delivery = RunDelivery(opened, frontier, case == "interrupted")
    if case == "others write":
        other.close()  # while this command judges
    delivery.end(summary, case == "judging interrupted")
    assert note in summary.notes[0] and (tmp_path / "new").exists() == (case == "sound")


def test_a_target_that_cannot_work_is_refused_before_the_crawl(tmp_path, web, monkeypatch):
    monkeypatch.delenv("SCENTHOUND_WEBHOOK_SECRET", raising=False)
    with pytest.raises(scenthound.UsageError, match="needs SCENTHOUND_WEBHOOK_SECRET"):
        open_crawl({"urls": [web.url()], "out": str(tmp_path / "crawl"), "deliver": web.url("/hook")})
    monkeypatch.chdir(tmp_path)
    with pytest.raises(scenthound.UsageError, match="--out takes a folder on this machine"):
        open_crawl({"urls": [web.url()], "out": "s3://bucket/crawl"})
    assert not list(tmp_path.iterdir())
