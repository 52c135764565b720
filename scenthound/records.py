"""What is known about a fetched URL. `Link` and `Record` are the stored format: add, never change."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from scenthound.outcomes import Outcome

#: How the name of an import's run begins. Its records have the times of their captures, which are earlier.
IMPORT_RUN = "import-"


class Kind(StrEnum):
    """What a URL is fetched as. Only pages count against the budget."""

    PAGE = "page"
    ROBOTS = "robots"
    SITEMAP = "sitemap"  # also sitemap indexes, RSS and Atom
    TOC = "toc"
    PROBE = "probe"  # a made-up URL that shows how a site answers for missing pages
    SEARCH = "search"  # a query to the service of --search


class Link(Struct, array_like=True, gc=False):
    """A link on a page, with the words in and around it."""

    url: str  # absolute, with no fragment but a route such as #/guide
    key: int  # see `web.urls.locate`
    host: str
    anchor: str = ""
    at: int = -1  # where the anchor starts in the page's main text; -1 in menus, footers and the like
    skipped: Outcome | None = None  # why this link was not queued


class Metadata(Struct, omit_defaults=True):
    """What a page says about itself."""

    description: str = ""  # from meta, Open Graph or JSON-LD
    keywords: list[str] = []  # from meta, Open Graph, JSON-LD and <keyword> elements
    context: str = ""  # declared in <meta name="context"> or a published TOC
    types: list[str] = []  # og:type, article:section, JSON-LD @type
    headings: list[str] = []
    canonical: str = ""
    feeds: list[str] = []


class Record(Struct, omit_defaults=True):
    """One finished lease. The fields after `last_modified` are mostly empty unless it gave a page."""

    url: str
    key: int
    host: str
    outcome: Outcome
    run: str
    fetched_at: float  # seconds since the epoch, by the run's clock
    kind: Kind = Kind.PAGE
    detail: str = ""  # the outcome's particulars, in words
    depth: int = 0  # links from the source; a redirect is not a hop
    source: int = 0  # the key of the seed that it was reached from; 0 if no link led here
    score: float = 0.0  # when it was leased, its host's boost included
    status: int = 0  # 0 if there was no response
    content_type: str = ""
    size: int = 0  # bytes received
    truncated: str = ""  # "length" or "time" if the body was cut, as in WARC-Truncated
    etag: str = ""
    last_modified: str = ""

    modified_at: float | None = None  # the best time label, from the metadata or Last-Modified
    title: str = ""
    text: str = ""  # the main text, a block a line
    language: str = ""
    links: list[Link] = []  # in page order, each key once; for a redirect, its target
    bad_links: int = 0  # hrefs that are no URL
    metadata: Metadata | None = None
    fields: dict[str, Any] = {}  # the user's --field values
    extractor: int = 0  # the version of the code that made text and terms
    terms: dict[str, int] = {}  # raw counts over title and text
    content_hash: str = ""  # of title and text, less what is volatile: differs only after a real change
    sketch: bytes = b""  # for finding near copies
    copy_of: str = ""
    similarity: float = 0.0  # extended Jaccard to the topic
    cosine: float = 0.0  # TF-IDF cosine to the topic
    relevance: float = 0.0  # 0 to 1. As stored, that at fetching; from the catalogue, the latest judgment
    source_similarity: float | None = None
    changed: bool = False  # a revisit found a new version
    version_at: float | None = None  # for an unchanged page: when the stored version was fetched
    dates: list[float | None] = []  # for a sitemap or a feed: the date that it gives each of `links`
    payload_digest: str = ""  # as in WARC-Payload-Digest
    flags: list[str] = []  # such as "keyword-stuffing"
    warc: tuple[str, int, int] | None = None  # file name, offset and length of the response
    link_hash: int = 0  # of where the main text's links lead, less what is volatile
    reread: bool = False  # a later reader has read the response again
    revised_at: float | None = None  # when that was, if it found something else
    headline: str = ""  # the title of the content, without the site's name
    published_at: float | None = None
    published_offset: int = 0  # of the time zone that the page gave, in minutes east of UTC
    author: str = ""  # several are joined by "; "
    site_name: str = ""
    license: str = ""  # a URL, or else a name
    provisional: bool = False  # `relevance` is to give way to a judgment, also to the last version's
    precedence: int = 0  # above 0 for a copy that is to take its original's place; the highest does
    embedding: bytes = b""  # with --semantic: a checksum of the model and the text, then a byte a dimension
    on_demand: bool = False  # a user asked for it, so it is not among its run's changes
    rendered: bool = False  # it was read from the document that a browser made of the response

    def around(self, link: Link, reach: int = 80) -> str:
        """The main text on both sides of a link's anchor."""
        if link.at < 0:
            return ""
        end = link.at + len(link.anchor)
        return f"{self.text[max(0, link.at - reach) : link.at]} {self.text[end : end + reach]}"


class Exchange(Struct):
    """A request and its response as they crossed the wire, less secrets and chunking."""

    url: str
    request_headers: list[tuple[bytes, bytes]]
    status: int
    reason: str
    headers: list[tuple[bytes, bytes]]
    body: bytes  # still in its Content-Encoding
    address: str = ""
    truncated: str = ""
    rendered: bytes = b""  # the document that a browser made of it, in UTF-8
