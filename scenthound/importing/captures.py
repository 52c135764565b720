"""What an import takes from its files: captures, which are URLs with the responses that they once gave."""

from enum import Enum, IntEnum
from typing import NamedTuple

from scenthound.extract.formats import format_of
from scenthound.records import Exchange
from scenthound.web.codings import decoded, header_map

_GLANCE = 2**12


class Skip(Enum):
    """Why something is not imported. The value follows a count in the summary."""

    DAMAGED = "damaged or unreadable"
    NO_PAGE = "not pages: images, styles, scripts and the like"
    NO_ORIGINAL = "revisit records whose original is in none of the files"
    SURPASSED = "other captures of the same URLs"
    RULED_OUT = "outside --allow or --deny"
    KNOWN = "in the crawl already"
    BLOCKED = "on hosts that are blocked"


class Worth(IntEnum):
    """Of a URL's captures, the one of most worth is imported, and among equals the latest."""

    ERROR = 0
    REDIRECT = 1
    TEXT = 2  # another tool's extract of the page
    PART = 3
    PAGE = 4

    @classmethod
    def of(cls, exchange: Exchange) -> "Worth":
        if exchange.status // 100 == 2:
            return cls.PART if exchange.truncated else cls.PAGE
        return cls.REDIRECT if exchange.status // 100 == 3 else cls.ERROR


class Capture(NamedTuple):
    """One response, with when it was received and the file that holds it."""

    exchange: Exchange
    date: float
    worth: Worth
    file: str
    record_id: str = ""
    digest: str = ""  # of its payload, as its writer spelt it
    request_id: str = ""
    aliases: tuple[str, ...] = ()  # other URLs by which links may mean it


class Revisit(NamedTuple):
    """A capture that has no body of its own, and names its original in up to three ways."""

    url: str
    date: float
    file: str
    digest: str
    original_id: str
    original_url: str
    is_page: bool  # by its own headers


class NotGet(NamedTuple):
    """A request that was no GET, so that its response is not what the URL shows."""

    request_id: str
    response_id: str


class Skipped(NamedTuple):
    """A record or a file that is passed over."""

    why: Skip
    file: str


Found = Capture | Revisit | NotGet | Skipped


def is_document(exchange: Exchange) -> bool:
    """Whether the body is in a format that can be read."""
    content_type, start = header_map(exchange).get("content-type", ""), decoded(exchange, _GLANCE)[0]
    if start.startswith(b"PK"):  # the part that tells may come anywhere in a zip file
        start = decoded(exchange, max(_GLANCE, 2 * len(exchange.body)))[0]
    return bool(start) and format_of(start, content_type) is not None
