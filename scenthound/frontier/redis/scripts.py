"""Running the scripts of lua/ on one crawl, so that a repeated call is applied once.

A script declares one key and derives the others from it, all in one cluster slot, since a crawl's keys grow
in number with its URLs. Redis and Valkey allow that. Dragonfly needs
`--default_lua_flags=allow-undeclared-keys`, and Alibaba Cloud's clusters `script_check_enable` set to 0.
Neither is tested, nor is a proxy that routes a script by the keys that it declares.
"""

import hashlib
import itertools
import math
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from typing import Any, Protocol
from urllib.parse import quote

import msgspec
import xxhash
from redis.exceptions import NoScriptError

from scenthound.errors import ScenthoundError
from scenthound.frontier.arguments import slices, token_stem
from scenthound.frontier.contract import FrontierLostError, FrontierUnavailableError
from scenthound.frontier.redis.server import ERRORS, Client, client_maker, describe, explain

_LIBRARY = ("keys", "crawl", "map", "order", "hosts", "entries", "leases", "frame")


class Step(Protocol):
    """Runs one script as part of a call that must be applied once."""

    def __call__(self, script: str, *arguments: object, data: bytes = b"") -> Any: ...


@cache
def _lua(name: str) -> str:
    return files(__package__).joinpath(f"lua/{name}.lua").read_text("utf-8")


@cache
def _script(name: str) -> tuple[bytes, str]:
    source = "".join([*(_lua(f"lib/{part}") for part in _LIBRARY), _lua(name)]).encode()
    return source, hashlib.sha1(source, usedforsecurity=False).hexdigest()


class Scripts:
    """The connection to one crawl in Redis, through which its Lua scripts are run."""

    def __init__(self, server: str | Client, name: str) -> None:
        self._make_client: Callable[[], Client] | None = None
        self._client: Client | None = None
        if isinstance(server, str):
            self._make_client = client_maker(server)
        else:
            self._client = server
        self.server = describe(server)
        self.crawl_id: str | None = None
        self._name = name
        self._key = f"scenthound:{{{quote(name, safe='')}}}:crawl"  # a brace in the name would end the tag
        self._ever_reached = self._reachable = False
        self.client_id = secrets.token_urlsafe(6)
        self._unfinished_calls: dict[str, tuple[str, float]] = {}  # by name: its id and start
        self._receipts: set[str] = set()

    def run(self, script: str, *arguments: object) -> Any:
        """Run a script that does no harm when it runs twice."""
        return self._evaluate(script, msgspec.msgpack.encode(arguments))

    @contextmanager
    def call(self, name: str, repeat_within: float = math.inf) -> Iterator[Step]:
        """The steps of a call that must be applied once.

        A call keeps its id until it has succeeded. So when it is repeated, the steps that Redis has applied
        find their receipts, and those that it never got, or lost in a failover, are applied now.
        """
        now = time.monotonic()
        if name not in self._unfinished_calls or now - self._unfinished_calls[name][1] > repeat_within:
            self._unfinished_calls[name] = token_stem(), now
        call_id, _ = self._unfinished_calls[name]
        numbers = itertools.count()

        def step(script: str, *arguments: object, data: bytes = b"") -> Any:
            packed = msgspec.msgpack.encode(arguments)
            receipt = f"{self.client_id} {name} {next(numbers)}"
            step_id = xxhash.xxh3_128(f"{call_id} {receipt}".encode())
            step_id.update(packed)
            step_id.update(data)
            self._receipts.add(receipt)
            return self._evaluate(script, packed, receipt, step_id.hexdigest()[:20], data)

        yield step
        del self._unfinished_calls[name]

    def close(self) -> None:
        if self._reachable:
            with suppress(ScenthoundError):  # the next run clears them otherwise
                for receipts in slices(list(self._receipts), 1000):
                    self.run("close", receipts)
        self._receipts.clear()
        self.crawl_id = None
        if self._make_client is not None and self._client is not None:
            self._client.close()
            self._client = None

    def _evaluate(self, script: str, *argv: str | bytes) -> Any:
        source, digest = _script(script)
        arguments = (1, self._key, self.crawl_id or "", *argv)
        try:
            reply = self._send("EVALSHA", digest, *arguments)
            if isinstance(reply, NoScriptError):  # a server forgets its scripts when it restarts
                reply = self._send("EVAL", source, *arguments)
        except ERRORS as error:
            if str(error).startswith("LOST "):
                raise FrontierLostError(f"{self.server} no longer has the crawl {self._name!r}") from None
            explained = explain(error, self.server, self._ever_reached)
            self._reachable = not isinstance(explained, FrontierUnavailableError)
            raise explained from None  # redis-py's own words may hold credentials
        self._ever_reached = self._reachable = True
        return reply

    def _send(self, *command: object) -> Any:
        if self._client is None:
            assert self._make_client is not None
            self._client = self._make_client()
        try:
            return self._client.execute_command(*command, NEVER_DECODE=True)  # type: ignore[no-untyped-call]
        except NoScriptError as error:
            return error
