"""Real servers for tests, all on loopback."""

import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def html(title, text="", links=()):
    """A page. Each link is a URL, or a URL and its anchor."""
    pairs = [(link, "more") if isinstance(link, str) else link for link in links]
    anchors = " ".join(f'<a href="{escape(url)}">{escape(anchor)}</a>' for url, anchor in pairs)
    return f"<!doctype html><title>{escape(title)}</title><main><p>{text}</p><p>{anchors}</p></main>"


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Hit:
    at: float
    path: str
    headers: dict


class Site:
    """One host. `pages` maps a path to HTML, a Reply, or a function of the request handler.

    A function returns one of the other two, or None if it wrote the response itself. The path "*"
    answers for all that are not listed.
    """

    def __init__(self, pages=None, address="127.0.0.1", tls=None):
        self.pages = dict(pages or {})
        self.hits = []
        self.server = _Server((address, 0), _Handler)
        self.server.site = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.host = f"{address}:{self.server.server_port}"
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path="/"):
        return self.origin + path

    def requested(self):
        """The paths asked for, in order, without robots.txt."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]

    def close(self):
        self.server.shutdown()
        self.server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):  # crawlers get killed in mid-request
            super().handle()

    def do_GET(self):
        site = self.server.site
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.hits.append(Hit(time.monotonic(), self.path, {k.lower(): v for k, v in self.headers.items()}))
        reply = site.pages.get(self.path, site.pages.get("*", Reply("not found", 404)))
        if callable(reply):
            reply = reply(self)
        if reply is not None:
            self.answer(reply if isinstance(reply, Reply) else Reply(reply))

    do_POST = do_GET

    def answer(self, reply):
        time.sleep(reply.delay)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        defaults = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        for name, value in (defaults | reply.headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class RedisServer:
    def __init__(self, folder, *arguments):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.command = [shutil.which("redis-server"), "--bind", "127.0.0.1", "--port", str(self.port)]
        self.command += ["--dir", str(folder), "--save", "", *arguments]
        self.client = redis.Redis.from_url(self.url)
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        wait_until(self.answers)

    def answers(self):
        try:
            return self.client.ping()
        except redis.AuthenticationError:
            return True
        except redis.ConnectionError:
            return False

    def kill(self):
        self.process.kill()
        self.process.wait()
