"""Choose a back end.

A frontier can be used on its own:

    with closing(connect(path=Path("frontier.sqlite"))) as frontier:  # or redis=URL and name=NAME
        frontier.open("an id")
        frontier.begin_run("first", budget=100)
        seed = locate("https://example.org/")
        frontier.add([Entry(seed.key, seed.host, seed.url)])
        for lease in frontier.lease("worker", limit=8, ttl=20).leases:
            frontier.settle([Settlement(lease, "stored", Contact(latency=0.2), found=[])])
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from scenthound.errors import UsageError
from scenthound.frontier.contract import Frontier
from scenthound.frontier.credentials import without_credentials

if TYPE_CHECKING:
    from redis import Redis, RedisCluster

__all__ = ["connect", "without_credentials"]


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
