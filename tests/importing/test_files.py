"""From files to captures: formats, damage, and the URLs of local files."""

import bz2
import gzip
import io
import lzma
import os
import random

import brotli
import pytest
from warcio.statusandheaders import StatusAndHeaders

from scenthound.errors import UsageError
from scenthound.importing.captures import Skip
from scenthound.importing.compression import zstd
from scenthound.importing.sources import Sources
from scenthound.importing.spool import Spool
from scenthound.importing.warc_records import read_records
from scenthound.web.codings import decoded
from scenthound.web.urls import locate
from tests.importing.archives import HTML, Archive, page

SITE = "http://site.test"
URLS = [f"{SITE}/{number}" for number in range(12)]


def twelve(gzip):
    archive = Archive(gzip)
    for url in URLS:
        archive.response(url, page(url), Record_ID=f"<{url}#id>")  # else a random one
    return archive


def read(data, limit=2**20, is_gzip=False):
    """The URLs of the sound records, and how many are damaged."""
    records = list(read_records(io.BytesIO(data), limit, is_gzip))
    sound = [record.field("warc-target-uri") for record in records if record and not record.fails_digest()]
    return sound, len(records) - len(sound)


def spooled(*paths, base_url="", max_bytes=2**20):
    """The chosen responses by URL, and what was skipped."""
    with Spool(paths[0].parent) as spool:
        for found in Sources(list(map(str, paths)), base_url, "out", max_bytes, lambda _: None):
            spool.add(found)
        spool.choose()
        return {one.url: spool.response(one) for one in spool.due()}, +spool.skipped


def with_dictionary(members):
    words = zstd.train_dict(members * 20, 2000)
    packed = zstd.compress(words.dict_content)
    frames = b"".join(zstd.compress(member, zstd_dict=words) for member in members)
    return b"\x5d\x2a\x4d\x18" + len(packed).to_bytes(4, "little") + packed + frames


def in_blocks(members):
    whole = b"".join(members)
    return b"".join(gzip.compress(whole[at : at + 700]) for at in range(0, len(whole), 700))


PACKINGS = {
    "plain": b"".join,
    "gzip as a whole": lambda members: gzip.compress(b"".join(members)),
    "gzip in blocks": in_blocks,
    "bzip2": lambda members: bz2.compress(b"".join(members)),
    "xz": lambda members: lzma.compress(b"".join(members)),
    "zstd": lambda members: b"".join(map(zstd.compress, members)),
    "zstd with a dictionary": with_dictionary,
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("limit", [100, 2**20])
def test_every_compression_gives_all_records(packing, limit):
    assert read(PACKINGS[packing](twelve(gzip=False).members), limit) == (URLS, 0)


@pytest.mark.parametrize("is_gzip", [True, False])
def test_damage_to_one_record_is_counted_and_costs_no_other(is_gzip):
    members, chance = twelve(is_gzip).members, random.Random(1)
    for _ in range(400):
        number = chance.randrange(len(members))
        member, harm = members[number], chance.choice(["cut", "noise", "zeros"])
        # Nothing can notice a change to a plain record's fields, or to the time in gzip's header.
        first = 12 if is_gzip or harm == "cut" else member.index(b"HTTP/1.1")
        at = chance.randrange(first, len(member) - 24)
        rest = {"cut": b"", "noise": chance.randbytes(20), "zeros": bytes(20)}[harm]
        broken = member[:at] + (rest and rest + member[at + 20 :])
        data = b"".join([*members[:number], broken, *members[number + 1 :]])
        assert read(data) == (URLS[:number] + URLS[number + 1 :], 1), (number, harm, at)


@pytest.mark.parametrize("packing", ["plain", "gzip as a whole"])
@pytest.mark.parametrize("length", [b"9", b"3000", b"99999999999", b"-1", b"many"])
@pytest.mark.parametrize("limit", [100, 2**20])
def test_a_wrong_length_swallows_nothing(packing, length, limit):
    members = twelve(gzip=False).members
    members[3] = members[3].replace(b"Content-Length: ", b"Content-Length: %b\r\nWas: " % length)
    assert read(PACKINGS[packing](members), limit) == (URLS[:3] + URLS[4:], 1)


def test_a_file_that_lacks_its_start_or_its_end_gives_the_rest():
    assert read(b"".join(twelve(gzip=True).members)[30:], is_gzip=True) == (URLS[1:], 1)
    assert read(b"".join(twelve(gzip=False).members)[30:]) == (URLS[1:], 1)
    sound, damaged = read(PACKINGS["gzip as a whole"](twelve(gzip=False).members)[:-500])
    assert (sound[:9], damaged) == (URLS[:9], 1)


def chunked(body):
    chunks = (body[at : at + 100] for at in range(0, len(body), 100))
    return b"".join(b"%x;note\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks) + b"0\r\n\r\n"


def test_bodies_are_taken_out_of_their_chunks_and_codings(tmp_path):
    body, archive = page("a"), Archive()
    chunks, zipped = ("Transfer-Encoding", "chunked"), ("Content-Encoding", "gzip")
    for name, sent, *headers in [
        ("chunked", chunked(body), chunks),
        ("both", chunked(gzip.compress(body)), chunks, zipped),
        ("brotli", brotli.compress(body), ("Content-Encoding", "br")),
        ("undone by its writer", body, chunks, zipped, ("Set-Cookie", "session=secret")),
    ]:
        archive.response(f"{SITE}/{name.split()[0]}", sent, headers=[*HTML, *headers])
    archive.response(f"{SITE}/cut", chunked(body)[:250], headers=[*HTML, chunks])
    found, skipped = spooled(archive.save(tmp_path / "no ending"))
    cut = found.pop(f"{SITE}/cut")
    assert (cut.truncated, body.startswith(cut.body), len(cut.body)) == ("length", True, 219)
    assert [(decoded(one, 2**20)[0], one.truncated) for one in found.values()] == [(body, "")] * 4
    assert "secret" not in str(found) and not skipped


def test_each_url_gets_its_best_capture_also_through_revisits_in_another_file(tmp_path):
    first, second = Archive(), Archive(gzip=False)
    old = first.response(f"{SITE}/back", page("old"), day=1)
    first.response(f"{SITE}/back", page("between"), day=2)
    first.response(f"{SITE}/newest", page("new"), day=5)
    first.response(f"{SITE}/newest", page("stale"), day=4)
    first.response(f"{SITE}/newest", b"down", "503 Unavailable", day=6)
    first.response(f"{SITE}/newest", page("part"), day=7, Truncated="time")
    first.record(f"{SITE}/newest", "conversion", b"its text", day=8, content_type="text/plain")
    posted = first.response(f"{SITE}/newest", page("thanks"), day=9)["WARC-Record-ID"]
    post = StatusAndHeaders("POST /newest HTTP/1.1", [], is_http_request=True)
    first.record(f"{SITE}/newest", "request", head=post, Concurrent_To=posted)
    first.response(f"{SITE}/a.png", b"\x89PNG" + bytes(99), headers=[("Content-Type", "image/png")])
    first.response(f"{SITE}/robots.txt", b"User-agent: *", headers=[("Content-Type", "text/plain")])
    first.record("dns:site.test", "response", b"127.0.0.1", content_type="text/dns")
    first.record("file:///etc/passwd", "resource", b"root", content_type="text/plain")
    digest = old["WARC-Payload-Digest"]
    second.response(f"{SITE}/back", kind="revisit", day=3, Payload_Digest=digest)
    second.response(f"{SITE}/twin", kind="revisit", Refers_To=old["WARC-Record-ID"])
    second.response(f"{SITE}/moved", b"", "301 Moved", [("Location", "/twin")], "revisit")
    second.response(f"{SITE}/orphan", kind="revisit", Payload_Digest="sha1:" + "A" * 32)
    found, skipped = spooled(second.save(tmp_path / "2.warc"), first.save(tmp_path / "1.warc.gz"))
    assert {url.removeprefix(SITE): one.body for url, one in found.items()} == {
        "/back": page("old"), "/newest": page("new"), "/twin": page("old"), "/moved": b"",
    }  # fmt: skip
    assert skipped == {Skip.SURPASSED: 6, Skip.NO_PAGE: 2, Skip.NO_ORIGINAL: 1}


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(page(ascii(name)))
    return folder


def test_local_files_are_named_by_their_paths(tmp_path):
    odd = os.fsdecode(b"caf\xe9.HTM")
    notes = write(tmp_path / "notes", "a b#1?.html", odd, "no-ending", "1.2/x.html", "notes.old/x.html")
    write(notes, ".git/x.html", "x.html.orig", "~$lock.docx", "logo.svg", "app.js")
    (notes / "loop").symlink_to(notes)
    (notes / "empty.txt").touch()
    os.mkfifo(notes / "pipe.html")
    found, skipped = spooled(notes)
    assert {url.removeprefix(f"http://files.invalid{notes}/") for url in found} == {
        "a%20b%231%3F.html", "caf%E9.HTM", "no-ending", "1.2/x.html", "notes.old/x.html",
    }  # fmt: skip
    assert skipped == {Skip.NO_PAGE: 3}


def test_a_mirror_and_a_base_url_give_files_their_sites_urls(tmp_path):
    names = (
        "index.html",
        "a/index.html",
        "a/b.html",
        "list.php?page=2.html",
        "c.php.html",
        "d",
        "robots.txt",
    )
    mirror = write(tmp_path / "wget" / "www.example.org", *names)
    (mirror / "e.html").write_text('<link rel="canonical" href="https://www.example.org/e"><p>Text')
    paths = {"/", "/a/", "/a/b.html", "/list.php?page=2", "/c.php", "/d", "/e"}
    for folder in (mirror, mirror.parent):
        assert set(spooled(folder)[0]) == {f"https://www.example.org{path}" for path in paths}
    elsewhere = spooled(mirror, base_url="http://site.test/docs/")[0]
    assert {locate(url).path for url in elsewhere} == {
        f"/docs{path}" for path in paths - {"/e"} | {"/e.html"}
    }


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone.warc", "no such file"), ("", "no such file"), ("s3://bucket/a.warc", "download it first")],
)
def test_what_cannot_be_a_source_is_refused(name, message):
    with pytest.raises(UsageError, match=message):
        Sources([name], "", "out", 1, print)
