"""URLs that name one document in several versions, as /docs/2.1/intro and /docs/stable/intro do."""

import re

from scenthound.web.urls import locate, route_of

_CURRENT = {"current": 3, "stable": 3, "latest": 2}
_UNRELEASED = ("dev", "devel", "next", "nightly", "master", "main", "unstable")
# A bare number is more often a date or an id, so it must begin the path or follow a word for a manual.
_VERSION = re.compile(
    rf"""/(?: (?P<name>{"|".join((*_CURRENT, *_UNRELEASED))})
        | (?: v | version-? | release-? | (?:[a-z]+-v?)?(?=\d+\.)
            | (?<=^/)(?=\d+/\D) | (?<=/docs/) | (?<=/doc/) | (?<=/manual/) )
          (?P<number>\d{{1,3}}(?:\.\d{{1,4}}){{0,3}})(?:\.x)? )(?=/)""",
    re.I | re.A | re.X,
)
_PART = 2**14


def without_version(url: str) -> str:
    address = locate(url)
    path, mark, query = address.path.partition("?")
    place = address.origin + _VERSION.sub("", path, count=1) + mark + query
    return f"{place}#{_VERSION.sub('', route, count=1)}" if (route := route_of(url)) else place


def are_versions(one: str, other: str) -> bool:
    return one != other and without_version(one) == without_version(other)


def recency(url: str) -> int:
    """Higher for a later release, highest for the current one, and 1 for one that is not released yet."""
    version = _VERSION.search(locate(url).path.partition("?")[0])
    if version is None:  # beside numbered versions, this is the current one
        return _PART**4 + 1
    if version["number"]:
        parts = [*map(int, version["number"].split(".")), 0, 0, 0][:4]
        return 2 + sum(part * _PART ** (3 - place) for place, part in enumerate(parts))
    name = version["name"].lower()
    return _PART**4 + _CURRENT[name] if name in _CURRENT else 1
