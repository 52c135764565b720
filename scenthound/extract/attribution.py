"""What it takes to cite an HTML page: its headline, date, author, site and licence."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from scenthound.extract.flatten import one_line
from scenthound.extract.head import MAX_ITEMS, MAX_TITLE, Head
from scenthound.extract.page import Page
from scenthound.extract.published import declared_date, likely_date
from scenthound.extract.selecting import Selector
from scenthound.web.urls import resolve

MAX_NAME = 200

_HEADLINES = ("og:title", "headline", "twitter:title", "citation_title", "dc.title")
_AUTHORS = ("ld:author", "citation_author", "author", "article:author", "dc.creator", "parsely-author", "byl")
_SITES = ("og:site_name", "ld:site", "ld:publisher", "application-name", "citation_journal_title")
_LICENCES = ("license", "dcterms.license", "dc.rights.license")
_BYLINES = Selector("[itemprop~=author], [rel~=author], .p-author, .author-name, .byline, .author")
_LICENCE_LINK = Selector("a[rel~=license][href]")
_DIVIDER = re.compile(r"\s+(?:[-–—|·•»«›/~]|::|--|>>?)\s+|\s*[|｜]\s*")
_WORD = re.compile(r"\w+")
_BY = re.compile(
    r"^(?:(?:(?:written|posted|words) )?(?:by|von|par|por|door|author|autor)\b:?|[~—–-])\s*", re.I
)
_NOT_A_NAME = re.compile(r"https?:|www\.|\d{3}|\d:\d|^\W*$")


def attribute(page: Page, head: Head, body: LexborNode, base: str) -> None:
    """Fill in the five fields. The body must still be whole, since bylines are often boilerplate."""
    site = _first(head.all(*_SITES), MAX_NAME)
    headline, heading = _headline(head, body, site, base)
    page.headline = headline
    page.site_name = site or _site_in_title(head.title, headline)
    page.author = _author(head, body, heading)
    page.license = _license(head, body, base)
    if moment := declared_date(head, body):
        head.values["datepublished"] = [moment.isoformat()]
    if moment := moment or likely_date(head, body, base, heading):
        page.published_at = moment.timestamp()
        offset = moment.utcoffset()
        page.published_offset = int(offset.total_seconds()) // 60 if offset else 0


def _first(values: Iterable[str], length: int) -> str:
    return next(filter(None, (one_line(value, length) for value in values)), "")


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _headline(head: Head, body: LexborNode, site: str, url: str) -> tuple[str, LexborNode | None]:
    """The heading that agrees best with the page's titles, or else a title less the site's name."""
    own = _own_names(site, url)
    titles = dict.fromkeys(one_line(title, MAX_TITLE) for title in (*head.all(*_HEADLINES)[:5], head.title))
    known = [(title, set(_words(title))) for title in (_less_site(title, own) for title in titles) if title]
    best: tuple[float, str, LexborNode | None] = (0, known[0][0] if known else "", None)
    headings = body.css("h1, h2, h3")[:60]
    for node in sorted(headings, key=lambda node: node.tag != "h1")[:20]:
        if node.tag != "h1" and best[0] > 0.7:
            break
        text = (
            node.text(separator=" ")
            if node.tag == "h1" and node.css_first("br, div, p")
            else node.text_lexbor()
        )
        text = one_line(text, MAX_TITLE).rstrip("¶# ")
        words = _words(text)
        if not words or "".join(words) in own:
            continue
        shared = (len(title.intersection(words)) / len(title.union(words)) for _, title in known)
        agreement = max(shared, default=0.5)
        if node.tag == "h1" and node.css_first("span"):
            apart = one_line(node.text(separator=" "), MAX_TITLE)
            if any(
                len(title.intersection(_words(apart))) > len(title.intersection(words)) for _, title in known
            ):
                text, agreement = apart, max(agreement, 0.5)
        score = agreement + 0.3 if node.tag == "h1" else agreement * (agreement > 0.75)
        if score > best[0]:
            best = score, text, node
    if best[0] <= 0.4 and known:  # the heading has little in common with any title
        return known[0][0], best[2]
    return best[1], best[2]


def _own_names(site: str, url: str) -> set[str]:
    """The ways in which a title may name the site, as letters alone."""
    labels = url.partition("//")[2].partition("/")[0].replace("-", "").removeprefix("www.").split(".")
    return {"".join(_words(site)), "".join(labels), *labels[:-1], "home", "startseite"}


def _less_site(title: str, own: set[str]) -> str:
    """A title without the parts at its ends that name the site or its section."""
    dividers = list(_DIVIDER.finditer(title))
    if not dividers:
        return "" if "".join(_words(title)) in own else title
    first, last = title[: dividers[0].start()], title[dividers[-1].end() :]
    if "".join(_words(first)) in own:
        return title[dividers[0].end() :]
    rest = title[: dividers[-1].start()]
    if "".join(_words(last)) in own or "|" in dividers[-1][0] or len(last) < min(len(rest), 30):
        return max(rest.split(" | "), key=len)
    return title


def _site_in_title(title: str, headline: str) -> str:
    """What the title says beside the headline."""
    if not headline or headline not in title:
        return ""
    before, _, after = title.partition(headline)
    parts = _DIVIDER.split(after)[1:] or _DIVIDER.split(before)[:-1][:1]
    return parts[-1].strip() if parts and len(parts[-1]) <= 50 else ""


def _author(head: Head, body: LexborNode, heading: LexborNode | None) -> str:
    for source in _AUTHORS:
        if source in head.values and (found := _names(head.values[source])):
            return found
    scope = heading
    for _ in range(4):  # further from the headline, they are the authors of teasers and comments
        scope = scope.parent if scope and scope.mem_id != body.mem_id else scope
    for byline in _BYLINES.all(scope or body)[:3]:
        node = byline.css_first("[itemprop~=name], .fn, .author-name") or byline.css_first("a") or byline
        text = node.attributes.get("content") or node.text_lexbor()
        if len(text) < 10 * MAX_NAME and len(text.split()) <= 8 and (found := _names([text])):
            return found
    return ""


def _names(values: list[str]) -> str:
    found = (_BY.sub("", one_line(value, MAX_NAME)) for value in values[:MAX_ITEMS])
    return "; ".join(dict.fromkeys(name for name in found if not _NOT_A_NAME.search(name)))


def _license(head: Head, body: LexborNode, base: str) -> str:
    if declared := _first(head.all(*_LICENCES), 2000):
        return declared
    hrefs = head.all("<license>")[:1]
    if not hrefs and (link := _LICENCE_LINK.first(body)):
        hrefs = [link.attributes.get("href") or ""]
    return next((address.url for href in hrefs if (address := resolve(href, base))), "")
