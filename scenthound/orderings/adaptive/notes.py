"""What a worker tells the ranker about a page: its chief terms and its links, packed as numbers."""

import re
from array import array
from collections.abc import Collection, Container, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import islice
from math import log1p
from operator import add
from struct import pack
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from scenthound.records import Link, Record
from scenthound.relevance.strengths import LEAD_BONUS, hashed, strengths_of
from scenthound.relevance.topic import LEAD, lead_terms
from scenthound.text.terms import terms_of

MAX_TERMS, FIRST_TERMS = 240, 80
MAX_LINKS = 2000
MAX_PARAMETERS = 6
#: Characters of text on each side of an anchor.
REACH = 60
_INDEX = re.compile(r"(?:index|default|home|welcome)\.\w+$", re.I)
_ENDING = re.compile(r"\.[a-z]{2,5}$")
_PREFIX = re.compile(r"[^\W_]+[:_~@-]")
_SHAPES = ((re.compile(r"[^\W\d]+"), "a"), (re.compile(r"\d+"), "9"))


class Fact:
    """The columns of `Note.facts`."""

    AT, STEPS, FOLDER, KIN, ANCHOR_TERMS, CONTEXT_TERMS, URL_TERMS, PATTERNS = range(8)
    COUNT = 8
    #: The bits of KIN. The URL is within its page's folder; it is elsewhere, and repeats its page's name.
    BELOW, ECHO = 1, 2


class Content(IntEnum):
    """What a request gave to the crawl, apart from links."""

    TEXT = 0
    THIN = 1  # a page of a few words, or mostly of links
    NOTHING = 2  # an error, a copy, or a page that is not kept


class Listed(Struct, array_like=True, gc=False):
    """A URL from a sitemap, a feed or a seed list. Its anchor is its title there, if it has one."""

    link: Link
    modified_at: float | None = None  # only a recent and credible date


class Note(Struct, array_like=True, gc=False):
    """Terms are 32-bit hashes. A URL that gave no page has only a key and a host, a sitemap only `listed`."""

    key: int
    host: str
    language: str = ""
    lead: str = ""  # for spelling learned terms
    mentions: Sequence[float] = (0.0, 0.0, 0.0, 0.0)
    terms: bytes = b""
    strengths: bytes = b""  # float32, one for each term
    vector: bytes = b""  # int8, the page's embedding
    spam: bool = False
    updated_at: float | None = None
    moved_to: tuple[int, str] | None = None
    dates: dict[int, float] = {}  # recent ones from a sitemap, by key

    link_keys: bytes = b""  # int64
    link_hosts: list[str] = []  # "" for a URL that was finished already; it has no terms either
    facts: bytes = b""  # int32, a row for each link
    anchors: bytes = b""
    contexts: bytes = b""
    url_terms: bytes = b""
    patterns: bytes = b""
    link_vectors: bytes = b""  # int8, the embedding of the anchor of each link that has a host

    depth: int = 1
    content: Content = Content.TEXT
    listed: list[Listed] = []

    @property
    def size(self) -> int:
        """About the bytes that it takes."""
        terms = len(self.anchors) + len(self.contexts) + len(self.url_terms) + len(self.patterns)
        return 1000 + 2 * len(self.terms) + 2 * len(self.facts) + terms + len(self.link_vectors)


def add_terms(note: Note, title: str, text: str, terms: dict[str, int], most: int = MAX_TERMS) -> None:
    """The most used terms, and those of the title and the lead, which count more."""
    common: Collection[str] = terms
    if len(terms) > most:
        least = sorted(terms.values())[-most]
        common = [term for term, count in terms.items() if count > least]
        if len(common) < most // 2:  # most terms tie, so the earliest of those go in
            common += islice((term for term, count in terms.items() if count == least), most - len(common))
    strengths = strengths_of(common, lead_terms(title, text, note.language), terms)
    note.terms, note.strengths = hashed(strengths), array("f", strengths.values()).tobytes()
    note.lead = f"{title[:200]}\n{text[:LEAD]}"


def add_first_terms(note: Note, terms: dict[str, int]) -> None:
    """A quick stand-in for `add_terms`. Terms are counted in the order in which the page first uses them."""
    strengths = map(add, map(log1p, islice(terms.values(), FIRST_TERMS)), LEAD_BONUS)
    note.terms, note.strengths = hashed(islice(terms, FIRST_TERMS)), array("f", strengths).tobytes()


def add_links(
    note: Note, page: Record | None, links: Sequence[Link], finished: Container[int], around: bool = True
) -> None:
    language = note.language or "en"
    own = url_facts(page.url, language) if page else None
    folder, name = (own.within, own.name) if own else ("", "")
    facts: list[int] = []
    hosts, anchors, contexts, url_terms, patterns = [], [], [], [], []
    for link in links:
        if link.key in finished:
            hosts.append("")
            facts += (link.at, 0, 0, 0, 0, 0, 0, 0)
            continue
        terms, families, steps, is_folder, _, its_name = url_facts(link.url, language)
        anchor, context = _hashed_anchor(link.anchor[:200], language), b""
        if page and around and link.at >= 0:
            context = _hashed_text(page.around(link, REACH), language)
        kin = Fact.BELOW if folder and link.url.startswith(folder) else 0
        if name and name in link.url and not its_name.startswith(name):
            kin |= Fact.ECHO
        facts += (link.at, steps, is_folder, kin)
        facts += (len(anchor) // 4, len(context) // 4, len(terms) // 4, len(families) // 4)
        hosts.append(link.host)
        anchors.append(anchor)
        contexts.append(context)
        url_terms.append(terms)
        patterns.append(families)
    note.link_keys, note.link_hosts = array("q", [link.key for link in links]).tobytes(), hosts
    note.facts = pack(f"{len(facts)}i", *facts)  # several times quicker than an array
    note.anchors, note.contexts = b"".join(anchors), b"".join(contexts)
    note.url_terms, note.patterns = b"".join(url_terms), b"".join(patterns)


def _hashed_text(text: str, language: str) -> bytes:
    """Its distinct terms."""
    return hashed(dict.fromkeys(terms_of(text, language)))


_hashed_anchor = lru_cache(maxsize=2**13)(_hashed_text)


def url_title(url: str) -> str:
    """The words at the end of a URL, which stand in for a title or an anchor."""
    name = _ENDING.sub("", _INDEX.sub("", url)).rstrip("/").rpartition("/")[2]
    return re.sub(r"[\W_]+", " ", unquote(name)).strip()


class UrlFacts(NamedTuple):
    """What a URL alone says about its page."""

    terms: bytes
    patterns: bytes  # see `_patterns`
    steps: int  # parts of its path and query
    is_folder: bool
    within: str  # its folder's URL, unless that is the site's root
    name: str  # the last part of its path, if that is long enough to tell pages apart


@lru_cache(maxsize=2**13)
def url_facts(url: str, language: str) -> UrlFacts:
    scheme, _, host, rest = [*url.split("/", 3), ""][:4]
    path, _, query = rest.partition("?")
    *folders, name = _INDEX.sub("", path).split("/")
    return UrlFacts(
        _hashed_text(unquote(rest[:300]), language),
        hashed(dict.fromkeys(_patterns(host, folders, name, query))),
        len(folders) + bool(name) + (query.count("&") + 1 if query else 0),
        not name and not query,
        f"{scheme}//{host}/{'/'.join(folders)}/" if folders else "",
        name if len(name) >= 3 else "",
    )


def _patterns(host: str, folders: list[str], name: str, query: str) -> list[str]:
    """The families that a URL belongs to. The first is its own folder.

    The others are its host and upper folders; its shape, in which 9 stands for digits and a for letters;
    how its last parts begin; and its parameters.
    """
    shape = f"{folders[-1] if folders else ''}/{name}?{query}"[:100]
    for pattern, sign in _SHAPES:
        shape = pattern.sub(sign, shape)
    found = ["/".join((host, *folders[:depth])) for depth in (len(folders), *range(min(4, len(folders))))]
    found += (f"{len(folders)} {shape[:16]}", shape.partition("/")[2][:12])
    found += (f"^{prefix[0]}" for part in (*folders[-1:], name) if (prefix := _PREFIX.match(part)))
    if len(folders) > 1:
        found.append(f"/{name or folders[-1]}")
    if query:
        found += (f"{host}?", f"{found[0]}/{name}?")
        for parameter in query.split("&")[:MAX_PARAMETERS]:
            key, _, value = parameter.partition("=")
            found += (f"?{key}", f"?{key}={prefix[0] if (prefix := _PREFIX.match(value)) else value}")
    return found
