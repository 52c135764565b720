"""Search services: how a query becomes a URL, what an answer lists, and which service a page belongs to.

Every service comes down to an OpenSearch URL template. Answers are told apart by their content.
"""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec
from selectolax.lexbor import LexborHTMLParser

from scenthound.errors import UsageError
from scenthound.records import Link
from scenthound.web.charsets import decode
from scenthound.web.sitemaps import MAX_TITLE, read_listing
from scenthound.web.urls import locate, resolve

#: The results that are asked for, and the most that are taken. MediaWiki gives no more to a plain client.
RESULTS = 50
_TERMS = re.compile(r"\{searchTerms\??\}")
_PARAMETER = re.compile(r"\{([\w.:-]+)(\??)\}")
_FEED = re.compile(r"<(?:[\w.-]+:)?(?:rss|feed|RDF)[\s>]")
_DESCRIPTION = re.compile(r"<(?:[\w.-]+:)?OpenSearchDescription[\s>]")
_MEDIAWIKI = (
    f"action=query&generator=search&gsrsearch={{searchTerms}}&gsrwhat=text&gsrlimit={RESULTS}"
    "&prop=info&inprop=url&format=json&formatversion=2"
)
_SEARXNG = "q={searchTerms}&format=json"


class SearchError(UsageError):
    """A search service gave no usable answer. The message says why, without naming the service."""


class Dialect(StrEnum):
    """The kinds of service."""

    SEARXNG = "SearXNG"
    MEDIAWIKI = "MediaWiki"
    OPENSEARCH = "OpenSearch"


class Service(msgspec.Struct):
    """How to ask a search service."""

    dialect: Dialect
    template: str
    first_index: int = 1
    first_page: int = 1

    def url_for(self, words: str, language: str = "") -> str:
        values = {
            "searchTerms": words,
            "count": str(RESULTS),
            "startIndex": str(self.first_index),
            "startPage": str(self.first_page),
            "language": language or "*",
            "inputEncoding": "UTF-8",
            "outputEncoding": "UTF-8",
        }

        def fill(parameter: re.Match[str]) -> str:
            name, is_optional = parameter.groups()
            if name not in values and not is_optional:
                raise SearchError(f"its template needs {parameter[0]}: give it with a value in that place")
            is_left_out = name == "language" and is_optional and not language
            return "" if is_left_out else quote(values.get(name, ""), safe="*")

        if (address := resolve(_PARAMETER.sub(fill, self.template), "about:blank")) is None:
            raise SearchError("its template is no http or https URL")
        return address.url


class Described(NamedTuple):
    """Where a page says that its site's OpenSearch description is."""

    url: str


def service_at(url: str) -> Service | None:
    """The service that a URL shows by itself: a template, or a MediaWiki's api.php."""
    if _TERMS.search(url):
        return Service(Dialect.OPENSEARCH, url)
    return _with_query(Dialect.MEDIAWIKI, url, _MEDIAWIKI) if _place(url).endswith("/api.php") else None


def searxng_at(url: str) -> Service:
    return _with_query(Dialect.SEARXNG, url, _SEARXNG)


def service_in(body: bytes, url: str) -> Service | Described | None:
    """The service that an OpenSearch description offers, or that a site's page points to."""
    text = decode(body, "")[0]
    if _DESCRIPTION.search(text, 0, 2**12):
        return _described(body, url)
    tree = LexborHTMLParser(text)

    def target(selector: str) -> str:
        href = (node := tree.css_first(selector)) and node.attributes.get("href")
        return address.url if href and (address := resolve(href, url)) else ""

    if wiki := service_at(_place(target('link[rel="EditURI"]'))):
        return wiki
    if tree.css_first('meta[name="generator"][content^="searx" i]'):
        return searxng_at(url)
    description = target('link[rel~="search"][type="application/opensearchdescription+xml"]')
    return Described(description) if description else None


def read_results(body: bytes, url: str) -> list[Link]:
    """The pages that an answer lists, the best first. Each link's anchor is its title."""
    text = decode(body, "")[0]
    if text.lstrip().startswith("{"):
        try:
            found = _in_json(msgspec.json.decode(text))
        except (msgspec.DecodeError, AttributeError, TypeError, RecursionError):
            raise SearchError("its answer is not the JSON of SearXNG or of MediaWiki") from None
    elif _FEED.search(text, 0, 2**16):
        listing = read_listing(body, url)
        found = [(page, listing.titles.get(page, "")) for page, _ in listing.pages]
    else:
        raise SearchError("it answers neither with JSON nor with an RSS or Atom feed")
    links: dict[int, Link] = {}
    for href, title in found:
        if isinstance(href, str) and href and len(links) < RESULTS and (to := resolve(href, url)):
            anchor = " ".join(title.split())[:MAX_TITLE] if isinstance(title, str) else ""
            links.setdefault(to.key, Link(to.url, to.key, to.host, anchor))
    return list(links.values())


def _in_json(answer: Any) -> list[tuple[object, object]]:
    if error := answer.get("error"):
        said = error.get("info") or error.get("code") if isinstance(error, dict) else error
        raise SearchError(f"it says {str(said)[:200]!r}")
    if "results" in answer:
        if not answer["results"] and (down := answer.get("unresponsive_engines")):
            raise SearchError(f"it found nothing, and engines failed: {_engines(down)!r}")
        return [(result.get("url"), result.get("title")) for result in answer["results"]]
    if not {"query", "batchcomplete"} & answer.keys():
        raise TypeError
    pages = answer.get("query", {}).get("pages", [])
    ranked = sorted(
        pages.values() if isinstance(pages, dict) else pages, key=lambda page: page.get("index", 0)
    )
    return [(page.get("fullurl"), page.get("title")) for page in ranked]


def _engines(failures: Iterable[Any]) -> str:
    return ", ".join(": ".join(map(str, one)) if isinstance(one, list) else str(one) for one in failures)[
        :200
    ]


def _described(body: bytes, url: str) -> Service:
    from lxml import etree

    root = etree.fromstring(body, etree.XMLParser(recover=True, resolve_entities=False, no_network=True))
    offers = [offer for offer in ([] if root is None else root.iter("{*}Url")) if offer.get("template")]
    templates = [_absolute(str(offer.get("template")), url) for offer in offers]
    for offer, template in zip(offers, templates, strict=True):
        is_feed = re.search(r"(?:rss|atom)\+xml", offer.get("type", ""))
        gives_results = "results" in (offer.get("rel") or "results").split()
        if (
            is_feed
            and gives_results
            and offer.get("method", "get").lower() == "get"
            and _TERMS.search(template)
        ):
            offsets = (offer.get(name, "") for name in ("indexOffset", "pageOffset"))
            return Service(Dialect.OPENSEARCH, template, *(int(n) if n.isdecimal() else 1 for n in offsets))
    # These two describe only their HTML, but their descriptions show where the APIs are.
    if wiki := next(filter(None, (service_at(_place(template)) for template in templates)), None):
        return wiki
    if templates and b"searx" in body.lower():
        return searxng_at(_place(templates[0]))
    raise SearchError("its OpenSearch description offers no RSS or Atom results")


def _absolute(template: str, base: str) -> str:
    """A URL parser would escape the braces, so only what comes before them is resolved."""
    start, brace, rest = template.partition("{")
    address = resolve(start, base)
    return address.url + brace + rest if address and "://" not in start else template


def _with_query(dialect: Dialect, url: str, query: str) -> Service:
    """The user's own parameters stay, such as a language or a namespace."""
    ours = {part.partition("=")[0] for part in query.split("&")}
    place, _, given = locate(url).url.partition("?")
    kept = [part for part in given.split("&") if part and part.partition("=")[0] not in ours]
    return Service(dialect, f"{place}?{'&'.join([*kept, query])}")


def _place(url: str) -> str:
    return url.partition("?")[0]
