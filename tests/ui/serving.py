"""`scenthound serve` as a process, and a client for it."""

import http.client
import json
import os
import re
from contextlib import ExitStack, closing, contextmanager
from subprocess import PIPE, Popen
from typing import NamedTuple
from urllib.parse import urlencode

from tests.support.commands import SCENTHOUND
from tests.support.servers import wait_until


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class Client:
    def __init__(self, port):
        self.port = port
        self.origin = f"http://127.0.0.1:{port}"

    def ask(self, method, path, body=None, headers=None):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def get(self, path, headers=None, **query):
        return self.ask("GET", f"{path}?{urlencode(query)}" if query else path, headers=headers)

    def json(self, path, **query):
        answer = self.get(f"{path}.json", **query)
        assert answer.status == 200, answer.text
        return json.loads(answer.text)

    def post(self, path, headers=None, **form):
        headers = {"Origin": self.origin} if headers is None else headers
        return self.ask(
            "POST", path, urlencode(form), {"Content-Type": "application/x-www-form-urlencoded"} | headers
        )

    def fetch(self, url):
        """Ask for a document, and return its page's data once that is no longer waiting."""
        assert self.post("/fetch", url=url).status == 303
        return wait_until(lambda: not (page := self.json("/document", url=url))["waiting"] and page)


@contextmanager
def serving(*words, token="", prefix=()):
    command = [*prefix, *SCENTHOUND, "serve", *map(str, words), "--port=0"]
    environment = os.environ | {"SCENTHOUND_TOKEN": token}
    with (
        Popen(command, stdout=PIPE, stderr=PIPE, text=True, env=environment) as process,
        ExitStack() as stack,
    ):
        stack.callback(process.kill)
        port = re.search(r":(\d+)/", process.stdout.readline())
        assert port, process.stderr.read()
        client = Client(int(port[1]))
        try:
            wait_until(lambda: token or client.get("/search.json").text.endswith('"unindexed":0}'))
            yield client
        finally:
            process.terminate()
            errors = process.communicate(timeout=60)[1]
        assert (process.returncode, errors) == (0, "")
