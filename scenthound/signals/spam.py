"""Signs that a page was made to fool a ranking."""

import re
from heapq import nlargest

from scenthound.records import Record

KEYWORD_STUFFING = "keyword-stuffing"
LINK_FARM = "link-farm"
FLAGS = (KEYWORD_STUFFING, LINK_FARM)

_WORD = re.compile(r"[^\W\d_]{2,}")


def flags(record: Record) -> list[str]:
    """For a page whose terms are counted."""
    return [flag for flag, applies in zip(FLAGS, (_is_stuffed, _is_farm), strict=True) if applies(record)]


def is_spam(record: Record) -> bool:
    return KEYWORD_STUFFING in record.flags or LINK_FARM in record.flags


def listed_sites(record: Record) -> list[str]:
    """The other sites that a page links to, if it is little else than a list of them."""
    if len(record.links) < 5 or not _is_thin(record):
        return []
    outward = [link.host for link in record.links if link.host != record.host]
    hosts = sorted(set(outward))
    return hosts if len(hosts) >= 4 and 2 * len(outward) > len(record.links) else []


def _is_stuffed(record: Record) -> bool:
    counts = record.terms.values()
    total = sum(counts)
    return total >= 60 and sum(nlargest(5, counts)) > 0.7 * total


def _is_farm(record: Record) -> bool:
    """Many links that all say the same, and little else. A real directory's anchors differ."""
    links = record.links
    if len(links) < 15 or not _is_thin(record):
        return False
    words = _WORD.findall(" ".join(link.anchor for link in links).casefold())
    if not words or len(words) < 8 * len(set(words)):
        return False
    # A run of "Slide 1", "Slide 2" inside one site is honest.
    return len(words) >= 2 * len(links) or len({link.host for link in links}) >= 10


def _is_thin(record: Record) -> bool:
    """Whether there are only a few words a link, beside the anchors."""
    allowed = 25 * len(record.links)
    return len(record.text) - sum(len(link.anchor) for link in record.links if link.at >= 0) < allowed
