"""Choose a back end."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote_plus

from scenthound.errors import UsageError
from scenthound.frontier.contract import Frontier

if TYPE_CHECKING:
    from redis import Redis, RedisCluster

_CREDENTIALS = {"username", "password", "sentinel_username", "sentinel_password", "ssl_password"}


def connect(
    *, path: Path | None = None, redis: str | Redis | RedisCluster | None = None, name: str | None = None
) -> Frontier:
    """A frontier that has yet to be opened: the crawl `name` in Redis if that is given, else a file.

    `redis` is a URL, or a client of the caller's own, which the frontier leaves open.
    """
    if redis is not None and redis != "":
        if not name:
            raise UsageError("a crawl in Redis needs a name: add --name NAME")
        from scenthound.frontier.redis import RedisFrontier

        return RedisFrontier(redis, name)
    if path is None:
        raise ValueError("a frontier needs a path or a Redis")
    from scenthound.frontier.sqlite import SqliteFrontier

    return SqliteFrontier(Path(path))


def without_credentials(url: str) -> str:
    """The URL as it may be shown and stored. It errs towards hiding, as the URL may be malformed."""
    scheme, rest = re.findall(r"(?s)^([\w+.-]+://)?(.*)", url)[0]
    rest = re.sub(r"(?s)(?<=[?&])([^=&?]*)=[^&]*(&|$)", _unless_secret, rest)
    return f"{scheme}{rest.rpartition('@')[2].rstrip('?&')}"


def _unless_secret(parameter: re.Match[str]) -> str:
    return "" if unquote_plus(parameter[1]).lower() in _CREDENTIALS else parameter[0]
