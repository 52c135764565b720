"""Find the frontier of a crawl that exists."""

import os

from scenthound.errors import ScenthoundError, UsageError
from scenthound.frontier.connect import connect, without_credentials
from scenthound.frontier.contract import Frontier
from scenthound.store.folder import Folder, Manifest

REDIS_VARIABLE = "SCENTHOUND_REDIS_URL"


def redis_url(manifest: Manifest | None, given: str | None = None) -> str | None:
    """The Redis to use. A folder's own comes before the environment's, which may lend it credentials."""
    ambient = os.environ.get(REDIS_VARIABLE) or None
    if given or manifest is None:
        return given or ambient
    if manifest.redis and ambient and without_credentials(ambient) == manifest.redis:
        return ambient
    return manifest.redis


def open_frontier(folder: Folder, redis: str | None = None) -> Frontier:
    manifest = folder.manifest()
    url = redis_url(manifest, redis)
    if url or folder.frontier_path.exists():
        frontier = connect(redis=url, name=manifest.name) if url else connect(path=folder.frontier_path)
        if frontier.open() == manifest.crawl_id:
            return frontier
        frontier.close()
    place = f"in Redis under the name {manifest.name!r}" if url else "in its folder"
    raise ScenthoundError(f"the frontier of {folder.path} is no longer {place}; crawling again rebuilds it")


def open_named(redis: str | None, name: str) -> Frontier:
    url = redis_url(None, redis)
    if url is None:
        raise UsageError(f"--name needs --redis or {REDIS_VARIABLE}")
    frontier = connect(redis=url, name=name)
    if frontier.open() is None:
        frontier.close()
        raise UsageError(f"there is no crawl named {name!r} in {without_credentials(url)}")
    return frontier
