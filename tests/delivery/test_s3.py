"""Exports and deliveries to a real S3-compatible server: SeaweedFS, on loopback."""

import io
import json
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

import scenthound
from scenthound.delivery.places import RemotePlace
from scenthound.outcomes import Outcome
from tests.conftest import need
from tests.delivery.conftest import apply
from tests.store.building import page, visit, write
from tests.support.servers import wait_until

KEYS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "s3cret-of-the-tests"}


def free_ports(count):
    with ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


@pytest.fixture(scope="module")
def bucket(tmp_path_factory):
    """A client of a server that has the bucket `pages`. The environment leads to it, and nowhere else."""
    import s3fs

    folder = tmp_path_factory.mktemp("s3")
    flags = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(flags))
    words = [need("weed"), "server", "-ip=127.0.0.1", "-master.telemetry=false", "-master.peers=none", "-s3"]
    words += [f"-{flag}={port}" for flag, port in zip(flags, ports, strict=True)]
    words += ["-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock", "-dir=."]
    words += ["-master.volumeSizeLimitMB=16", "-volume.max=30", "-volume.minFreeSpace=0"]
    with ExitStack() as stack:
        patch, log = stack.enter_context(pytest.MonkeyPatch.context()), folder / "log"
        for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_ENDPOINT_URL_S3", "FSSPEC_S3_ENDPOINT_URL"):
            patch.delenv(name, raising=False)
        for name, value in {
            **KEYS,
            **dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), str(folder / "none")),
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports[0]}",
            "AWS_EC2_METADATA_DISABLED": "true",
            "WEED_MASTER_VOLUME_GROWTH_COPY_1": "1",  # it would wait for more servers before a second volume
            "no_proxy": "*",
        }.items():
            patch.setenv(name, value)
        for part, port in zip(("s3", "master", "volume", "filer"), ports[1::2], strict=True):
            stack.callback(Path(f"/tmp/seaweedfs-{part}-grpc-{port}.sock").unlink, missing_ok=True)
        output = stack.enter_context(open(log, "wb"))
        server = stack.enter_context(subprocess.Popen(words, cwd=folder, stdout=output, stderr=output))
        stack.callback(server.kill)
        client = s3fs.S3FileSystem(skip_instance_cache=True, use_listings_cache=False)

        def is_ready():
            assert server.poll() is None, log.read_text()
            with suppress(OSError), socket.create_connection(("127.0.0.1", ports[0])):
                client.makedirs("pages", exist_ok=True)
                client.pipe("pages/ready", b"yes")
                return True

        wait_until(is_ready, 120)
        yield client


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "crawl", *map(page, "abc"))


def test_each_format_arrives_as_it_would_in_a_file(bucket, crawl, command, tmp_path):
    for name, *words in (["a.csv"], ["a.parquet"], ["my chunks.jsonl", "--format", "chunks"]):
        for place in ("local", "s3://pages/files"):
            command("export", crawl, "-o", f"{place}/{name}", *words)
        assert bucket.cat(f"pages/files/{name}") == (tmp_path / "local" / name).read_bytes()
    assert scenthound.open(crawl).export("s3://pages/files/a.jsonl") == 3
    assert len(bucket.cat("pages/files/a.jsonl").splitlines()) == 3
    assert {path.name for path in tmp_path.iterdir()} == {"crawl", "local"}


def test_a_bucket_mirrors_the_corpus(bucket, crawl, command, monkeypatch):
    export = ("export", crawl, "--corpus", "--format", "markdown", "-o", "s3://pages/mirror/")
    bucket.pipe("pages/mirror/notes.md", b"Mine")
    command(*export)
    assert len(bucket.ls("pages/mirror")) == 4
    write(crawl, visit("a", Outcome.GONE, 1), page("b", "new words", 1))
    put, uploads = RemotePlace.write, []
    monkeypatch.setattr(RemotePlace, "write", lambda *given: uploads.append(given) or put(*given))
    command(*export)
    texts = bucket.cat("pages/mirror/*").values()
    assert sorted(text.splitlines()[-1] for text in texts) == [b"Mine", b"new words", b"some words"]
    assert len(uploads) == 1


def test_failures_are_named_and_the_next_delivery_makes_up(bucket, crawl, command, rows, monkeypatch):
    deliver = ("deliver", crawl, "--to", "s3://pages/nights", "--format", "chunks")
    assert "is a folder" in command("export", crawl, "-o", "s3://pages", expect=2)
    command(*deliver)
    write(crawl, visit("a", Outcome.GONE, 1), page("b", "new words", 1))
    with monkeypatch.context() as patch:
        patch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
        assert "cannot write s3://pages/a.csv: " in command(
            "export", crawl, "-o", "s3://pages/a.csv", expect=1
        )
        assert "the delivery to s3://pages/nights failed" in command(*deliver, expect=1)
    assert "1 upsert and 2 deletes" in command(*deliver)
    index = {}
    for name in sorted(bucket.ls("pages/nights")):
        apply(index, map(json.loads, io.BytesIO(bucket.cat(name))))
    assert index == {row["id"]: row for row in rows(crawl, "--corpus", "--format", "chunks")}
