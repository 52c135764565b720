"""Crawls as each format's release stored them. Make the next one with:  python -m tests.support.formats

A sample is never made again: it stands for what users have on their disks.
"""

import json
import shutil
import tarfile
import tempfile
from pathlib import Path

import msgspec

import scenthound
from scenthound.store.folder import FORMAT
from tests.support.commands import crawl
from tests.support.servers import RedisServer, Site, html
from tests.support.webs import prose

SAMPLES = Path(__file__).parents[1] / "formats"
#: Reached through a proxy, so that the stored URLs do not depend on a free port.
URLS = [f"http://127.0.0.1:{81 + number % 2}/{prose(number, 1)}" for number in range(16)]
STORED = 6
#: From format 3 on, the first page is rendered, three have answers, and the corpus was delivered here.
BUCKET = "memory://sample"
READ = {
    b"string": ("GET",),
    b"hash": ("HGETALL",),
    b"list": ("LRANGE", 0, -1),
    b"set": ("SMEMBERS",),
    b"zset": ("ZRANGE", 0, -1, "WITHSCORES"),
}
WRITE = {b"string": "SET", b"hash": "HSET", b"list": "RPUSH", b"set": "SADD", b"zset": "ZADD"}
#: Plain words, whatever the client would make of each reply.
FLAT = "local r = redis.call(unpack(ARGV)) if type(r) ~= 'table' then return {r} end return r"


def pages():
    return {
        url: html(f"Hive {number}", f"honey bees {prose(number)}", URLS[2 * number + 1 : 2 * number + 3])
        for number, url in enumerate(URLS)
    }


def dump(client):
    """As commands, since DUMP's own format differs between Redis versions."""
    commands = []
    for key in sorted(client.keys()):
        kind = client.type(key)
        words = client.eval(FLAT, 0, READ[kind][0], key, *READ[kind][1:])
        commands.append([WRITE[kind], key, *(words[::-1] if kind == b"zset" else words)])
    return msgspec.msgpack.encode(commands)


def load(client, path):
    for command in msgspec.msgpack.decode(path.read_bytes()):
        client.execute_command(*command)


def main():
    shell = f"<div id=root></div><script>document.write({json.dumps(pages()[URLS[0]])})</script>"
    proxy = Site(pages() | {URLS[0]: shell})
    with (
        tempfile.TemporaryDirectory() as scratch,
        tarfile.open(SAMPLES / f"{FORMAT}.tar.gz", "x:gz") as archive,
    ):
        folder, server = Path(scratch), RedisServer(scratch)
        try:
            words = [URLS[0], "--topic", "honey bees", "--max-pages", STORED, "--proxy", proxy.origin]
            words += ["--render", "auto"]
            crawl(folder / "sqlite", *words)
            crawl(folder / "redis", *words, "--redis", server.url, "--name", "sample")
            for back_end, redis in (("sqlite", None), ("redis", server.url)):
                stored = scenthound.open(folder / back_end, redis=redis)
                stored.teach(yes=URLS[0], no=URLS[1])
                stored.judge(judge=lambda page: True, judge_model="sample", judge_budget=1)
                stored.deliver(BUCKET, format="chunks")
            (folder / "redis.commands").write_bytes(dump(server.client))
        finally:
            server.kill()
        for name in ("sqlite", "redis", "redis.commands"):
            archive.add(folder / name, name)
    proxy.close()


def unpack(sample, folder):
    shutil.unpack_archive(sample, folder, filter="data")


if __name__ == "__main__":
    main()
