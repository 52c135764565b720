"""Memory and CPU time of `scenthound import` by a WARC file's size: `python -m benchmarks.importing`.

Each file has the same pages, and images of random bytes to make up its size. One record in a thousand is cut.
"""

import argparse
import gzip
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

IMAGE_BYTES = 50_000


def member(url, content_type, body):
    block = b"HTTP/1.1 200 OK\r\nContent-Type: %b\r\n\r\n%b" % (content_type, body)
    fields = (
        f"WARC/1.1\r\nWARC-Type: response\r\nWARC-Target-URI: {url}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return gzip.compress(fields.encode() + block + b"\r\n\r\n", 1 if content_type == b"text/html" else 0)


def write(path, megabytes, pages):
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghiklmnoprstuw", k=7)) for _ in range(20_000)]
    images = random.Random(1)
    with open(path, "wb") as file:
        for number in range(pages):
            paragraphs = "".join(f"<p>{' '.join(chance.choices(words, k=60))}</p>" for _ in range(10))
            links = "".join(f'<a href="/{word}">{word}</a> ' for word in chance.choices(words, k=40))
            body = f"<!doctype html><title>{words[number % 20_000]}</title><nav>{links}</nav>{paragraphs}"
            record = member(f"http://site{number % 20}.test/page/{number}", b"text/html", body.encode())
            file.write(record[:-100] if number % 1000 == 500 else record)
            while file.tell() < megabytes * 1e6 * (number + 1) / pages:
                file.write(
                    member(f"http://images.test/{file.tell()}", b"image/png", images.randbytes(IMAGE_BYTES))
                )


def measure(path, out):
    command = [sys.executable, "-m", "scenthound", "import", path, "--out", out, "--topic", "honey bees"]
    with subprocess.Popen([*command, "--json", "--quiet"], stdout=subprocess.PIPE) as process:
        summary = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return (
        summary,
        usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        usage.ru_utime + usage.ru_stime,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[10, 100, 1000])
    parser.add_argument("--pages", type=int, nargs="+", default=[1000])
    arguments = parser.parse_args()
    print(
        "| File, MB | Pages | Other records | Damaged | Peak memory, MB | CPU s |\n|---|---|---|---|---|---|"
    )
    for pages in arguments.pages:
        for megabytes in arguments.megabytes:
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder) / "in.warc.gz", megabytes, pages)
                summary, memory, seconds = measure(path, Path(folder) / "out")
                counts = (
                    summary["stored"],
                    *(summary["skipped"].get(why, 0) for why in ("no_page", "damaged")),
                )
                cells = (path.stat().st_size / 1e6, *counts, memory / 1e6, seconds)
            print("|", " | ".join(f"{cell:,.0f}" for cell in cells), "|", flush=True)


if __name__ == "__main__":
    main()
