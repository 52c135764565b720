"""Deliveries of folders that are made by hand."""

import json
import random
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
import trustme
from msgspec.structs import replace

import scenthound
from scenthound.delivery import webhook
from scenthound.outcomes import Outcome
from scenthound.store.folder import Folder
from tests.delivery.conftest import SECRET, apply
from tests.extract.documents import prose
from tests.store.building import article, page, visit, write, write_articles
from tests.store.test_chunks import NAMES, judge, random_night
from tests.support.servers import Reply, free_port


def comparable(rows):
    """Weights move with the whole corpus, so an index keeps the terms but not those."""
    return {row["id"]: row | {"terms": sorted(row.get("terms", ()))} for row in rows}


def delivered_to(folder):
    index = {}
    for path in sorted(folder.iterdir()):
        apply(index, map(json.loads, path.read_bytes().splitlines()))
    return index


@pytest.mark.parametrize(("seed", "form"), [(0, "jsonl"), (1, "chunks"), (2, "chunks")])
def test_whatever_fails_in_between_a_delivery_gives_the_full_export(
    tmp_path, rows, receiver, monkeypatch, seed, form
):
    rng, site = random.Random(seed), {}
    monkeypatch.setattr(webhook.Webhook, "max_rows", 3)
    for night in range(8):
        write_articles(tmp_path, *random_night(rng, night, site))
        judge(tmp_path, night, {name: rng.choice([0.2, 0.7, 0.8]) for name in rng.sample(NAMES, 2)})
        crawl, size = scenthound.open(tmp_path), {"jsonl": None, "chunks": 150 + 50 * (night > 4)}[form]
        if night % 3 == 1:
            crawl.prune(keep_runs=1)
        if night % 2 == 0:  # batches are refused, or taken without that being told
            receiver.refusal = lambda _: rng.random() < 0.2 and Reply(status=400)
            receiver.answer = lambda: Reply(status=rng.choice([200, 400]))
            with suppress(scenthound.ScenthoundError):
                crawl.deliver(receiver.url, form, chunk_size=size)
            continue
        receiver.refusal, receiver.answer = lambda _: None, Reply
        crawl.deliver(receiver.url, form, chunk_size=size)
        full = rows(tmp_path, "--corpus", "--format", form, *(["--chunk-size", size] if size else []))
        assert comparable(receiver.index.values()) == comparable(full)
        assert crawl.deliver(receiver.url, form, chunk_size=size) == scenthound.Delivered(
            receiver.site.origin
        )
    assert max(len(batch["rows"]) for batch in receiver.batches) == 3


def test_a_batch_that_arrived_unanswered_is_undone_when_the_page_changes_back(tmp_path, receiver):
    crawl = scenthound.open(write_articles(tmp_path, article("a", {"x": "One."})))
    crawl.deliver(receiver.url, "chunks")
    first, receiver.answer = dict(receiver.index), lambda: Reply(status=400)
    write_articles(tmp_path, article("a", {"x": "Two."}, 1))
    with pytest.raises(scenthound.ScenthoundError):
        crawl.deliver(receiver.url, "chunks")
    assert receiver.index != first
    write_articles(tmp_path, article("a", {"x": "One."}, 2))
    receiver.answer = Reply
    crawl.deliver(receiver.url, "chunks")
    assert receiver.index == first


def test_a_folder_gets_a_file_for_each_delivery_that_has_differences(tmp_path, command, rows):
    crawl, folder = tmp_path / "crawl", tmp_path / "new"
    deliver = ("deliver", crawl, "--to", folder, "--format", "chunks")
    write_articles(crawl, article("a", {"x": "One.", "y": prose(1, 400)}), page("b"))
    command(*deliver)
    assert command(*deliver) == f"Nothing to deliver: {folder} is up to date.\n"
    write_articles(crawl, article("a", {"x": "Two.", "y": prose(1, 400)}, 1), visit("b", Outcome.GONE, 1))
    assert json.loads(command(*deliver, "--json")) == {"target": str(folder), "upserts": 1, "deletes": 2}
    first, second = sorted(folder.iterdir())
    differences = rows(crawl, "--corpus", "--format", "chunks", "--changed-since", "n0")
    assert list(map(json.loads, second.read_text().splitlines())) == differences
    full = delivered_to(folder)
    first.unlink()
    command(*deliver, "--everything")
    assert delivered_to(folder) == full


def test_markdown_is_delivered_as_a_mirror(tmp_path):
    crawl = scenthound.open(write(tmp_path / "crawl", *map(page, "abc")))
    crawl.deliver(tmp_path / "delivered", "markdown")
    write(tmp_path / "crawl", visit("a", Outcome.GONE, 1), page("b", "new words", 1))
    assert "1 upsert and 1 delete" in str(crawl.deliver(tmp_path / "delivered", "markdown"))
    crawl.export(tmp_path / "exported", "markdown", corpus=True)
    delivered, exported = (
        {path.name: path.read_bytes() for path in (tmp_path / name).iterdir()}
        for name in ("delivered", "exported")
    )
    assert delivered == exported and len(exported) == 2


def test_folders_share_a_ledger_and_one_that_is_not_read_loses_no_page(tmp_path):
    one, two = write(tmp_path / "one", page("a")), write(tmp_path / "two", page("b"))
    with ThreadPoolExecutor() as threads:
        both = threads.map(
            lambda crawl: scenthound.open(crawl).deliver(tmp_path / "to"), [(one, two), (two, one)]
        )
        assert sorted(delivered.upserts for delivered in both) == [0, 2]
    (holder,) = (path.parent for path in tmp_path.glob("*/deliveries"))
    assert scenthound.open(holder).deliver(tmp_path / "to").deletes == 0


def test_after_a_restart_the_old_pages_go_once_there_are_new_ones(tmp_path):
    folder, to = Folder(write(tmp_path / "crawl", page("a"), page("b"))), tmp_path / "to"
    crawl = scenthound.open(folder.path)
    crawl.deliver(to)
    folder.segments.rename(tmp_path / "earlier")
    folder.save_manifest(replace(folder.manifest(), crawl_id="another"))
    assert crawl.deliver(to).deletes == 0
    write(folder.path, page("b"), page("c"))
    crawl.deliver(to)
    assert {row["title"] for row in delivered_to(to).values()} == {"b", "c"}


def test_batches_are_bounded_and_shrink_for_a_receiver_that_takes_less(tmp_path, receiver):
    crawl = scenthound.open(write(tmp_path, *(page(str(n), "word " * 10_000) for n in range(12))))
    assert crawl.deliver(receiver.url).upserts == 12
    assert len(receiver.sizes) == 2 and max(receiver.sizes) <= 1_000_000
    receiver.index, receiver.refusal = {}, lambda body: len(body) > 200_000 and Reply(status=413)
    crawl.deliver(receiver.url, everything=True)
    assert len(receiver.index) == 12


def test_a_passing_fault_is_outlasted_under_one_id(tmp_path, receiver):
    faults = [Reply(status=503), Reply(status=429, headers={"Retry-After": "0.3"})]
    receiver.refusal = lambda _: faults and faults.pop(0)
    assert scenthound.open(write(tmp_path, page("a"))).deliver(receiver.url).upserts == 1
    hits = receiver.site.hits
    assert len(hits) == 3 and len({hit.headers["webhook-id"] for hit in hits}) == 1
    assert hits[2].at - hits[1].at >= 0.3 and hits[2].path == "/hook?token=t0ken"


@pytest.mark.parametrize(
    ("reply", "tries", "cause"),
    [
        (Reply(status=500), 7, "it answered 500, on the last of 7 tries"),
        (Reply(status=401), 1, "it answered 401"),
        (Reply(status=413), 1, "it answered 413"),
        (Reply(status=503, headers={"Retry-After": "3600"}), 1, "it answered 503"),
        (
            Reply(status=302, headers={"Location": "/login"}),
            1,
            "it answered 302, and redirects are not followed",
        ),
    ],
)
def test_a_failure_is_named_without_the_urls_token(
    tmp_path, command, receiver, monkeypatch, reply, tries, cause
):
    monkeypatch.setenv("SCENTHOUND_RETRY_FOR", "0")
    receiver.refusal = lambda _: reply
    said = command("deliver", write(tmp_path, page("a")), "--to", receiver.url, expect=1)
    assert said == f"scenthound: the delivery to {receiver.site.origin} failed: {cause}\n"
    assert len(receiver.site.hits) == tries


def test_no_answer_and_a_strange_certificate_are_named(tmp_path, command, receiver, site, monkeypatch):
    monkeypatch.setenv("SCENTHOUND_RETRY_FOR", "0")
    deliver = ("deliver", write(tmp_path, page("a")), "--to")
    assert "Connection refused, on the last" in command(
        *deliver, f"http://127.0.0.1:{free_port()}/", expect=1
    )
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    url = site({"/": receiver.receive}, tls=context).url()
    assert "the certificate was refused" in command(*deliver, url, expect=1)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert "Delivered 1 upsert" in command(*deliver, url)


@pytest.mark.parametrize(
    ("words", "secret", "cause"),
    [
        ([], SECRET, "this crawl has no --deliver"),
        (["--to", "http://127.0.0.1:1/"], "", "needs SCENTHOUND_WEBHOOK_SECRET"),
        (["--to", "http://127.0.0.1:1/"], "whsec_no base64", "the rest is not base64"),
        (["--to", "http://me:pass@127.0.0.1:1/"], SECRET, "cannot hold a user's password"),
        (["--to", "http:/me:pass@127.0.0.1:1/"], SECRET, "cannot hold a user's password"),
        (["--to", "http://"], SECRET, "is not a valid one"),
        (["--to", "http://127.0.0.1:1/", "--format", "markdown"], SECRET, "needs a folder or a bucket"),
        (["--to", "manifest.json"], SECRET, "is a file, not a folder"),
        (["--to", "s4://bucket"], SECRET, "no scheme"),
        (["--to", "out", "--format", "chunks", "--chunk-size", "9"], SECRET, "at least 100"),
    ],
)
def test_mistakes_are_named(tmp_path, command, monkeypatch, words, secret, cause):
    monkeypatch.setenv("SCENTHOUND_WEBHOOK_SECRET", secret)
    monkeypatch.chdir(write(tmp_path, page("a")))
    said = command("deliver", ".", *words, expect=2)
    assert cause in said and "no base64" not in said and "me:pass" not in said
