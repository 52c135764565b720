"""Folders made by hand, without a crawl."""

from collections import Counter
from typing import NamedTuple

from warcio.archiveiterator import ArchiveIterator

from scenthound.outcomes import Outcome
from scenthound.records import Exchange, Record
from scenthound.store.folder import Folder, Manifest
from scenthound.store.segments import SegmentWriter
from scenthound.web.urls import link_to, locate

DAY = 86_400


def key(name):
    return locate(f"http://a.test/{name}").key


def visit(name, outcome=Outcome.STORED, night=0, **fields):
    address = locate(f"http://a.test/{name}")
    fields = {"fetched_at": night * DAY + 1.0, "status": 200} | fields
    return Record(address.url, address.key, address.host, outcome, f"n{night}", **fields)


def page(name, text="some words", night=0, outcome=Outcome.STORED, links=(), **fields):
    fields = {"title": name, "relevance": 0.9, "content_hash": text} | fields
    links = [link_to(f"http://a.test/{target}") for target in links]
    return visit(name, outcome, night, text=text, terms=dict(Counter(text.split())), links=links, **fields)


def exchange(record, body=None, status=200, headers=((b"Content-Type", b"text/html"),)):
    body = f"<title>{record.title}</title><p>{record.text}</p>".encode() if body is None else body
    return Exchange(record.url, [(b"Host", b"a.test")], status, "OK", list(headers), body, "127.0.0.1")


def new_folder(path, **settings):
    folder = Folder(path)
    if not folder.has_crawl():
        folder.path.mkdir(parents=True, exist_ok=True)
        folder.save_manifest(Manifest("crawl-id", 0.0, settings={"topic": "words"} | settings))
    return folder


def write(path, *records):
    """One worker's life."""
    writer = SegmentWriter(new_folder(path), "worker", "Test/1")
    for record in records:
        writer.append(record, exchange(record))
    writer.close()
    return path


class Archived(NamedTuple):
    kind: str
    fields: dict
    content: bytes


def archived(path):
    """Every WARC record of a folder, as warcio reads it. A wrong digest raises."""
    found = []
    for archive in sorted(Folder(path).segments.glob("*.warc.gz")):
        with open(archive, "rb") as file:
            for entry in ArchiveIterator(file, check_digests="raise"):
                content = entry.content_stream().read()
                entry.raw_stream.read()
                assert entry.digest_checker.passed or entry.rec_type == "revisit"
                found.append(Archived(entry.rec_type, dict(entry.rec_headers.headers), content))
    return found


def article(name, sections, night=0, **fields):
    """A page of sections, given as {id: text}, and its response."""
    html = f"<title>{name}</title><h1>{name}</h1>"
    html += "".join(f"<h2 id={anchor}>On {anchor}</h2><p>{text}" for anchor, text in sections.items())
    text = "\n".join([name, *(f"On {anchor}\n{text}" for anchor, text in sections.items())])
    record = page(name, text, night, content_type="text/html", **fields)
    return record, exchange(record, html.encode())


def write_articles(path, *entries):
    """As `write`, for records and for what `article` gives."""
    writer = SegmentWriter(new_folder(path), "worker", "Test/1")
    for entry in entries:
        writer.append(*(entry if isinstance(entry, tuple) else (entry, exchange(entry))))
    writer.close()
    return path
