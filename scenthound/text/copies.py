"""Detect exact copies, near copies and non-canonical pages, across all of a crawl's workers.

The first page to claim a text in the frontier is its original, and each copy points to an original. A page
marks itself as a copy before it checks that its original is not marked. So of any pages that would form a
cycle, one sees another's mark and stays an original.
"""

import re
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

import msgspec
from xxhash import xxh3_64_intdigest

from scenthound.outcomes import Outcome
from scenthound.records import Link, Record
from scenthound.text.sketch import Sketch, features, overlap, sketch_of
from scenthound.text.traits import Traits
from scenthound.web.series import is_dated
from scenthound.web.urls import link_to, locate, locate_page, route_of
from scenthound.web.versions import are_versions, recency, without_version

Claim = Callable[[Sequence[tuple[int, bytes]]], Awaitable[Sequence[bytes]]]
Tally = Callable[[Sequence[tuple[int, int]]], Awaitable[Sequence[int]]]

#: The overlap that makes a near copy, under the same title or heading and under another.
NEAR, NEAR_RETITLED = 0.8, 0.92
#: Pages that overlap less than this have met in a band by chance.
_RELATED = 0.5
_CANONICAL = 2**60  # above any version
#: Below this length, where its links lead is much of what a page says.
_SHORT_TEXT = 200

_INDEX = r"(?:index|default|home|welcome)(?:\.\w+)?"
_HOME = re.compile(rf"/(?:[a-z]{{2}}(?:-[a-z]{{2}})?(?:/|$))?(?:{_INDEX}/?)?", re.I)
_LATER_PAGE = re.compile(r"[?&/](?:page|paged|start|offset|pg)[=/-]?(?!0\b|1\b)(\d+)", re.I)


class _Original(msgspec.Struct, array_like=True):
    """The frontier's entry for the first page with a text: its URL, MinHash, hashed titles and traits."""

    url: str
    bins: bytes
    titles: list[int]
    traits: Traits | None = None  # release 0.1.0 kept none
    is_canonical: bool = False  # it says so itself


class Fingerprint(NamedTuple):
    """What a page is compared with others by."""

    sketch: Sketch
    traits: Traits

    @classmethod
    def of(cls, record: Record, images: Sequence[str] = ()) -> "Fingerprint":
        hashes = features(record.text)
        return cls(sketch_of(hashes), Traits.of(record, hashes, images))


class Earlier(NamedTuple):
    """A page that another repeats, and what that makes of the other."""

    outcome: Outcome
    url: str
    precedence: int = 0  # see `Record.precedence`


_decode = msgspec.msgpack.Decoder(_Original).decode


def is_home(url: str) -> bool:
    return _HOME.fullmatch(locate(url).path) is not None and not route_of(url)


def link_names(record: Record) -> list[str]:
    """The last part of each link, which is the same wherever a page with relative links is served."""
    return [link.url.rpartition("/")[2] for link in record.links]


def canonical_of(record: Record) -> Link | None:
    """The other URL that the page names as canonical, unless that is one of the two usual mistakes."""
    if not (record.metadata and record.metadata.canonical):
        return None
    canonical = link_to(record.metadata.canonical)
    if canonical.key == locate(record.url).key:
        return None
    if is_home(canonical.url) and not is_home(record.url.partition("?")[0]):
        return None  # a template gives every page the home page's URL
    if _LATER_PAGE.findall(record.url) != _LATER_PAGE.findall(canonical.url):
        return None  # the later pages of a list name the first
    return canonical


class Copies:
    """Detects duplicate pages through the frontier's shared claims and counters."""

    def __init__(self, claim: Claim, tally: Tally) -> None:
        self._claim, self._tally = claim, tally

    async def find(self, record: Record, fingerprint: Fingerprint | None = None) -> list[Earlier]:
        """Claim the page's text, and return the earlier pages that it repeats, the closest first."""
        if not record.text:
            return []
        (record.sketch, bands), traits = fingerprint or Fingerprint.of(record)
        links = " ".join(link_names(record)) if len(record.text) < _SHORT_TEXT else ""
        name = _name(f"text {record.content_hash} {links}".encode() + traits.images)
        headings = record.metadata.headings[:1] if record.metadata else []
        titles = [_name(title.encode()) & 0xFFFF for title in (record.title, *headings)]
        key, named = locate_page(record.url).key, record.metadata.canonical if record.metadata else ""
        page = _Original(record.url, record.sketch, titles, traits, bool(named) and locate(named).key == key)
        own, pointer = msgspec.msgpack.encode(page), name.to_bytes(8)
        first, *pointers = await self._claim([(name, own), *((_name(b"band" + b), pointer) for b in bands)])

        found = [] if first == own else [(2.0, Outcome.COPY, _decode(first))]
        near, template = await self._compare(page, set(pointers) - {pointer})
        if template:
            # All pages of a template lead to its first. Their own copies have their title or their place.
            likes = (f"titled {template} {record.title}", f"placed {without_version(record.url)}")
            more = await self._claim([(_name(like.encode()), pointer) for like in likes])
            near += (await self._compare(page, set(more) - {pointer, *pointers}))[0]
        found += [(shared, Outcome.NEAR_COPY, other) for shared, other in near]
        found.sort(key=lambda one: (one[0], one[2].url), reverse=True)
        others = [(outcome, other) for _, outcome, other in found if locate_page(other.url).key != key]
        return [Earlier(outcome, other.url, _precedence(page, other)) for outcome, other in others]

    async def _compare(
        self, page: _Original, pointers: set[bytes]
    ) -> tuple[list[tuple[float, _Original]], str]:
        """Each that the page nearly copies, with its overlap, and the URL of one that has its template."""
        near, template = [], ""
        claimed = await self._claim([(int.from_bytes(other), b"") for other in pointers]) if pointers else []
        for other in map(_decode, filter(None, claimed)):
            shared = overlap(page.bins, other.bins)
            if other.url == page.url or shared < _RELATED:
                continue
            least = NEAR_RETITLED if set(page.titles).isdisjoint(other.titles) else NEAR
            if are_versions(page.url, other.url):
                least = NEAR
            elif await self._share_only_a_template(page, other):
                least = 2.0
            if shared >= least:
                near.append((shared, other))
            else:
                template = max(template, other.url)
        return near, template

    async def _share_only_a_template(self, page: _Original, other: _Original) -> bool:
        here, there = locate(page.url), locate(other.url)
        if page.traits is None or other.traits is None:
            return here.host == there.host and page.titles[0] != other.titles[0]
        if not page.traits.differ(other.traits, by_date=is_dated(here.path) and is_dated(there.path)):
            return False
        (is_template,) = await self._tally(
            [(_name(f"template {other.url}".encode()), int(here.host == there.host))]
        )
        if is_template:
            return True
        # Another site's reprint has a title and a byline of its own too, but that site has only one.
        own = page.url.encode()
        return (await self._claim([(_name(f"like {other.url} {here.host}".encode()), own)]))[0] != own

    async def attach(self, record: Record, originals: Sequence[Earlier]) -> bool:
        """Make the page a copy of the first of these that is no copy itself, if there is one."""
        if not originals:
            return False
        own = _copy_mark(record.key)
        _, *marks = await self._tally(
            [(own, 1), *((_copy_mark(locate_page(one.url).key), 0) for one in originals)]
        )
        for (outcome, url, precedence), marked in zip(originals, marks, strict=True):
            if marked <= 0:
                record.outcome, record.copy_of, record.precedence = outcome, url, precedence
                record.detail = f"names {url}" if outcome is Outcome.NOT_CANONICAL else f"of {url}"
                return True
        await self._tally([(own, -1)])
        return False


def _precedence(page: _Original, other: _Original) -> int:
    """Above 0 if the page is the better one to keep: its site's canonical URL, or else the newer version."""
    if locate(page.url).host != locate(other.url).host:
        return 0
    versioned = are_versions(page.url, other.url)
    own, others = (_CANONICAL * one.is_canonical + versioned * recency(one.url) for one in (page, other))
    return own if own > others else 0


def _name(data: bytes) -> int:
    return xxh3_64_intdigest(data) >> 1


def _copy_mark(key: int) -> int:
    return _name(b"copy %d" % key)
