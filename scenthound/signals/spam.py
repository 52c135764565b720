"""Signs that a page was made to fool a ranking."""

import re
from itertools import compress

from scenthound.records import Record
from scenthound.text.terms import terms_of

KEYWORD_STUFFING = "keyword-stuffing"
LINK_FARM = "link-farm"
FLAGS = (KEYWORD_STUFFING, LINK_FARM)

#: So many words in a row are stuffing if they are of at most so many kinds.
_STRETCHES = ((40, 4), (120, 12))
_TOKEN = re.compile(r"\w+")
_WORD = re.compile(r"[^\W\d_]+")
#: Cuts ASCII text into the same words, several times quicker.
_LETTERS = "".join(letter if letter.isalpha() else " " for letter in map(chr, range(128)))


def flags(record: Record, stuffed: bool | None = None) -> list[str]:
    """For a page whose terms are counted. `stuffed` is what `is_stuffed` says, if that is known."""
    found = (is_stuffed(record) if stuffed is None else stuffed, _is_farm(record))
    return list(compress(FLAGS, found))


def is_spam(record: Record) -> bool:
    return KEYWORD_STUFFING in record.flags or LINK_FARM in record.flags


def listed_sites(record: Record) -> list[str]:
    """The other sites that a page links to, if it is little else than a list of them."""
    if len(record.links) < 5 or not _is_thin(record):
        return []
    outward = [link.host for link in record.links if link.host != record.host]
    hosts = sorted(set(outward))
    return hosts if len(hosts) >= 4 and 2 * len(outward) > len(record.links) else []


def is_stuffed(record: Record) -> bool:
    """Long stretches that repeat a few words. In an honest table or index, numbers and names vary."""
    counts = sorted(record.terms.values()) or [0]
    total, top = sum(counts), counts[-1]
    if top < 8 or sum(counts[-12:]) < 0.4 * total:
        return False  # nearly all pages, at little cost
    if top >= max(30, total / 2):
        return True
    words = _TOKEN.findall(record.text.casefold())
    if total > 2 * len(words):  # a script without spaces
        words = terms_of(record.text, record.language)
    for length, most in _STRETCHES:
        stretches = (set(words[at : at + length]) for at in range(0, len(words) - length + 1, length))
        stuffed = sum(len(kinds) <= most and all(map(_WORD.search, kinds)) for kinds in stretches)
        if stuffed * length >= max(length, len(words) / 5):
            return True
    return False


def _is_farm(record: Record) -> bool:
    """Many links that all say the same, and little else. A real directory's anchors differ."""
    links = record.links
    if len(links) < 15 or not _is_thin(record):
        return False
    anchors = " ".join([link.anchor for link in links]).casefold()
    words = anchors.translate(_LETTERS).split() if anchors.isascii() else _WORD.findall(anchors)
    if not words or len(words) < 8 * len(set(words)):
        return False
    # A run of "Slide 1", "Slide 2" inside one site is honest.
    return len(words) >= 2 * len(links) or len({link.host for link in links}) >= 10


def _is_thin(record: Record) -> bool:
    """Whether there are only a few words a link, beside the anchors."""
    allowed = 25 * len(record.links)
    return len(record.text) - sum([len(link.anchor) for link in record.links if link.at >= 0]) < allowed
