"""Read a page's metadata from its markup and HTTP headers: title, dates, keywords and robots directives."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scenthound.extract.flatten import one_line
from scenthound.extract.linked_data import linked_data
from scenthound.extract.selecting import Selector
from scenthound.records import Metadata
from scenthound.web.dates import parse_time

MAX_TITLE, MAX_DESCRIPTION, MAX_KEYWORD, MAX_ITEMS = 500, 1000, 100, 100

_DESCRIPTIONS = ("description", "og:description", "twitter:description", "dc.description")
_KEYWORDS = ("keywords", "news_keywords", "article:tag", "dc.subject")
_TYPES = ("og:type", "article:section")
_DATES = (  # the most telling first
    "article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "last-modified",
    "article:published_time", "datepublished", "dc.date", "date",
)  # fmt: skip
_FEEDS = ("application/rss+xml", "application/atom+xml", "application/feed+json")
_DECLARING = Selector("html, title, base, meta, link, keyword, script[type]")
_REFRESH = re.compile(r"\s*(\d{0,9})[\d.]*(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.+)", re.I | re.S)
_CANONICAL_HEADER = re.compile(r"""<([^<>]*)>[^,<]*;\s*rel\s*=\s*"?canonical\b""", re.I)
_WITH_VALUE = ("max-snippet", "max-image-preview", "max-video-preview", "unavailable_after")


@dataclass
class Head:
    """The metadata and robots directives that a page declares, in its markup or its HTTP headers."""

    title: str = ""
    base: str | None = None
    language: str = ""
    canonical: str = ""
    refresh: tuple[int, str] | None = None  # seconds, and where to
    directives: set[str] = field(default_factory=set)
    feeds: list[str] = field(default_factory=list)
    next_pages: list[str] = field(default_factory=list)
    values: dict[str, list[str]] = field(default_factory=dict)  # of meta elements and JSON-LD

    @property
    def noindex(self) -> bool:
        return "noindex" in self.directives or "none" in self.directives

    @property
    def nofollow(self) -> bool:
        return "nofollow" in self.directives or "none" in self.directives

    def all(self, *names: str) -> list[str]:
        return [value for name in names for value in self.values.get(name, ())]

    def modified_at(self) -> float | None:
        return next(filter(None, map(parse_time, self.all(*_DATES)[:MAX_ITEMS])), None)

    def metadata(self) -> Metadata:
        """Less the headings and URLs, which take the rest of the page."""
        if not self.values:
            return Metadata()
        keywords = [word for value in self.all(*_KEYWORDS) for word in re.split("[,;，、]", value)]
        return Metadata(
            description=one_line(next(iter(self.all(*_DESCRIPTIONS)), ""), MAX_DESCRIPTION),
            keywords=_short_list(keywords + self.all("<keyword>"), MAX_KEYWORD),
            context=one_line(next(iter(self.all("context")), ""), MAX_TITLE),
            types=_short_list(self.all(*_TYPES), MAX_KEYWORD),
        )


def _short_list(items: list[str], length: int) -> list[str]:
    cleaned = (one_line(item, length) for item in items[: 10 * MAX_ITEMS])
    return list(dict.fromkeys(filter(None, cleaned)))[:MAX_ITEMS]


def read_headers(headers: Mapping[str, str], agent: str) -> Head:
    head = Head(language=headers.get("content-language", ""))
    if "refresh" in headers:
        head.refresh = _refresh(headers["refresh"])
    if "link" in headers and (found := _CANONICAL_HEADER.search(headers["link"])):
        head.canonical = found[1]
    for line in headers.get("x-robots-tag", "").lower().splitlines():
        ours = True
        for directive in line.split(","):
            name, colon, rest = (part.strip() for part in directive.partition(":"))
            if colon and name not in _WITH_VALUE and " " not in name:  # "otherbot: noindex, nofollow"
                ours, directive = name in (agent, "*", "robots"), rest
            if ours and ":" not in directive:
                head.directives.update(directive.split())
    return head


def read_elements(head: Head, tree: LexborHTMLParser, agent: str) -> None:
    for node in _DECLARING.all(tree):
        tag, attributes = node.tag, node.attributes
        if tag == "meta":
            _read_meta(head, node, attributes, agent)
        elif tag == "link":
            _read_link(head, attributes)
        elif tag == "html":
            head.language = attributes.get("lang") or attributes.get("xml:lang") or head.language
        elif tag == "title":
            if not head.title and not _within(node, "svg"):
                head.title = one_line(node.text_lexbor(), MAX_TITLE)
        elif tag == "base":
            if head.base is None and "href" in attributes:
                head.base = attributes["href"] or ""
        elif tag == "keyword":
            if len(keywords := head.values.setdefault("<keyword>", [])) < 10 * MAX_ITEMS:
                keywords.append(node.text_lexbor()[: 8 * MAX_KEYWORD])
        elif "ld+json" in (attributes.get("type") or ""):
            for name, value in linked_data(node.text_lexbor()):
                head.values.setdefault(name, []).append(value)


def _read_meta(head: Head, node: LexborNode, attributes: Mapping[str, str | None], agent: str) -> None:
    if not (content := attributes.get("content")):
        return
    name = next(filter(None, map(attributes.get, ("name", "property", "http-equiv", "itemprop"))), "")
    name = name.strip().lower()
    if name in ("robots", "x-robots-tag", agent):
        head.directives.update(re.split(r"[\s,;]+", re.sub(r"[\w-]+:\s*\w+", "", content[:1000].lower())))
    elif name == "refresh":
        # One inside <noscript> sends away only those without scripts, mostly to an apology.
        if head.refresh is None and "http-equiv" in attributes and not _within(node, "noscript"):
            head.refresh = _refresh(content)
    elif name == "content-language":
        head.language = head.language or content
    else:
        head.values.setdefault(name, []).append(content)


def _read_link(head: Head, attributes: Mapping[str, str | None]) -> None:
    relations, href = (attributes.get("rel") or "").lower().split(), attributes.get("href")
    if not href:
        return
    if "canonical" in relations:
        head.canonical = head.canonical or href
    elif "license" in relations:
        head.values.setdefault("<license>", []).append(href)
    elif "next" in relations:
        head.next_pages.append(href)
    elif "alternate" in relations and (attributes.get("type") or "").lower().startswith(_FEEDS):
        head.feeds.append(href)


def _refresh(content: str) -> tuple[int, str] | None:
    found = _REFRESH.match(content[:10_000].strip())
    if not found:
        return None
    url = found[2]
    if url[0] in "'\"":
        url = url[1:].partition(url[0])[0]
    return int(found[1] or 0), url


def _within(node: LexborNode, tag: str) -> bool:
    parent = node.parent
    for _ in range(8):
        if parent is None or parent.tag == tag:
            return parent is not None
        parent = parent.parent
    return False
