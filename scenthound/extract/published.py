"""Find when a page was published: in its metadata, its markup, its URL, or the words near its headline."""

import re
from collections.abc import Iterator
from datetime import datetime

from selectolax.lexbor import LexborNode

from scenthound.extract.head import MAX_ITEMS, Head
from scenthound.extract.hints import bits, hints_in
from scenthound.extract.selecting import Selector
from scenthound.web.dates import parse_moment, written_date

_DECLARED = (  # the most telling first
    "datepublished", "article:published_time", "og:article:published_time", "og:published_time",
    "article:published", "citation_publication_date", "citation_date", "dc.date.issued", "dcterms.issued",
    "parsely-pub-date", "sailthru.date", "pubdate", "publishdate", "publish-date", "publish_date",
    "publication_date", "published_time", "published_at", "datecreated", "dcterms.created", "dc.date.created",
)  # fmt: skip
_VAGUE = ("date", "dc.date", "dcterms.date", "uploaddate")
_MARKED = Selector("[itemprop~=datePublished], [itemprop~=dateCreated], time[pubdate], .dt-published")
_NAMED = Selector(
    "time, relative-time, [class*=date], [class*=Date], [class*=datum], [class*=publish], [class*=posted]"
)
_TIMES = Selector("time, relative-time, [class*=date]")
_ELSEWHERE = bits("related sidebar comments menu")
_IN_URL = re.compile(r"(?<![\d.])((?:19|20)\d\d)([/_-]?)(0[1-9]|1[0-2])\2([0-3]\d)(?![\d.]\d|\d)")
_REVISED = re.compile(r"updat|modif|edited|revis|aktualis|geändert|mis à jour|joined|regist", re.I)
_BEFORE, _AFTER = 150, 500  # characters around the headline
_MAX_BEFORE, _MAX_AFTER = 5000, 20_000  # the same, with white space


def declared_date(head: Head, body: LexborNode | None) -> datetime | None:
    """The date that the page marks as that of its publication."""
    for value in head.all(*_DECLARED)[:MAX_ITEMS]:
        if moment := _moment(value):
            return moment
    for node in _MARKED.all(body)[:MAX_ITEMS] if body else ():
        if moment := _of_element(node, head.language):
            return moment
    return None


def likely_date(head: Head, body: LexborNode, url: str, heading: LexborNode | None) -> datetime | None:
    """The date that a reader would take for that of its publication."""
    return next(filter(None, _guesses(head, body, url, heading)), None)


def _guesses(head: Head, body: LexborNode, url: str, heading: LexborNode | None) -> Iterator[datetime | None]:
    if found := _IN_URL.search(url):
        yield parse_moment(f"{found[1]}-{found[3]}-{found[4]}")
    yield from map(_moment, head.all(*_VAGUE)[:MAX_ITEMS])
    scopes = [body]
    node = heading
    while node and node.mem_id != body.mem_id and len(scopes) < 30:
        scopes.insert(-1, node)
        node = node.parent
    seen: set[int] = set()
    searches = [(scope, _NAMED) for scope in scopes[:-1][3:4]]  # near the headline first
    for scope, selector in [*searches, (body, _TIMES if searches else _NAMED)]:
        for node in selector.all(scope)[:12]:
            if node.mem_id not in seen:
                seen.add(node.mem_id)
                moment = _of_element(node, head.language)
                if moment and not _is_revision(node) and not _is_elsewhere(node, scope):
                    yield moment
    if heading:
        yield _near(heading, scopes[min(5, len(scopes) - 1)], head.language)


def _near(heading: LexborNode, scope: LexborNode, language: str) -> datetime | None:
    """A date on a short line, such as a byline, just after or before the heading."""
    for lines, room in ((_lines_after(heading, scope), _AFTER), (_lines_up_to(heading, scope), _BEFORE)):
        last = ""
        for line in filter(None, map(str.strip, lines)):
            if (
                len(line) < 100
                and (moment := written_date(line, language))
                and not _REVISED.search(last + line)
            ):
                return moment
            room, last = room - len(line), line[-20:]
            if room < 0:
                break
    return None


def _lines_after(node: LexborNode, scope: LexborNode) -> Iterator[str]:
    left = _MAX_AFTER
    while left > 0 and node.mem_id != scope.mem_id:
        if (following := node.next) is None:
            node = node.parent or scope
            continue
        for part in (node := following).traverse(include_text=True):
            if left > 0 and (text := part.text_content):
                yield from text[:left].split("\n")
                left -= len(text) + 1


def _lines_up_to(node: LexborNode, scope: LexborNode) -> Iterator[str]:
    """Backwards, from the node's own last line."""
    left, text = _MAX_BEFORE, node.text(separator="\n")
    while left > 0 and node.mem_id != scope.mem_id:
        if text:
            yield from reversed(text[-left:].split("\n"))
            left -= len(text) + 1
        if (before := node.prev) is None:
            node, text = node.parent or scope, ""
        else:
            node, text = before, before.text(separator="\n")


def _moment(value: str) -> datetime | None:
    return parse_moment(value) or written_date(value[:100])


def _of_element(node: LexborNode, language: str) -> datetime | None:
    attributes = node.attributes
    for name in ("datetime", "content", "title"):
        if (value := attributes.get(name)) and len(value) > 7 and (moment := _moment(value)):
            return moment
    text = node.text_lexbor()
    text = " ".join(node.text(separator=" ").split()) if len(text) < 1000 else ""
    return written_date(text, language) if len(text) < 120 else None


def _is_revision(node: LexborNode) -> bool:
    names = f"{node.attrs.get('class')} {node.attrs.get('itemprop')}"
    return (
        "publish" not in names and _REVISED.search(f"{names} {node.text_lexbor().strip()[:20]}") is not None
    )


def _is_elsewhere(node: LexborNode, scope: LexborNode) -> bool:
    """Whether the element is in a teaser, a comment or a sidebar."""
    parent = node.parent
    for _ in range(6):
        if parent is None or parent.mem_id == scope.mem_id:
            break
        if parent.tag in ("aside", "nav") or hints_in(parent.attrs.get("class")) & _ELSEWHERE:
            return True
        parent = parent.parent
    return False
