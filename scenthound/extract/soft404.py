"""Detect soft 404s: error pages that are served with status 200.

A page that looks like one causes a probe for a made-up URL. Pages that match its answer are soft 404s.
"""

import re
from collections.abc import Set
from urllib.parse import unquote

from msgspec import Struct

from scenthound.records import Record
from scenthound.text.copies import NEAR, is_home, link_names
from scenthound.text.sketch import overlap, sketch
from scenthound.web.urls import locate, route_of

#: Apologies are short, and they apologise at the start.
_SHORT_TEXT, _START = 1500, 300
_MOST_LINKS = 200
_APOLOGY = re.compile(
    r"""\b(?: (?:error|http|fehler|erreur|ошибка)\W{1,3}404 | 404\W{1,3}(?:error|page)
        | not\ (?:be\ )?found | (?:not|cannot|unable\ to)\ (?:seem\ to\ )?(?:find|locate)
        | (?:does\ not|no\ longer)\ (?:seem\ to\ )?exist | no\ longer\ available | page\ is\ (?:missing|gone)
        | no\ such\ (?:page|file|article) | nothing\ (?:was\ )?(?:found|here)
        | nicht\ gefunden | existiert\ nicht | introuvable | non\ trouvée | n['’]existe\ p
        | no\ (?:se\ )?(?:ha\ )?(?:encontr|existe) | non\ trovat | não\ (?:foi\ )?encontrad
        | niet\ gevonden | nie\ znaleziono | не\ найден | не\ существует | bulunamad)
    | n['’]t\ (?:seem\ to\ )?(?:be\ found|find|locate|exist) | ^404\b
    | 不存在 | 未找到 | 找不到 | 見つかりません | 찾을\ 수\ 없""",
    re.X | re.M,
)
#: Looking for these first spares nearly every short page the search above.
_CUES = (
    "404", "found", "find", "locate", "exist", "no longer", "page is", "no such", "nothing", "gefunden",
    "trouv", "encontr", "trovat", "gevonden", "znalez", "bulunamad",
)  # fmt: skip
_WORD = re.compile(r"\w+")
_LAST_NAME = re.compile(r"/(?:(?:index|default|home|welcome)\.\w+)?$", re.I)


class Answer(Struct):
    """What a site gave for a URL that cannot exist. All but `run` is empty if it gave an honest error."""

    run: str
    content_hash: str = ""
    bins: bytes = b""
    words: frozenset[str] = frozenset()
    links: frozenset[str] = frozenset()
    redirect: int = 0  # the key of the URL that it redirects to

    @classmethod
    def of(cls, probe: Record) -> "Answer":
        return cls(probe.run, probe.content_hash, sketch(probe.text).bins, _words(probe), _links(probe))

    def matches(self, record: Record, apologising: bool) -> bool:
        if apologising and (record.key == self.redirect or _shared(_words(record), self.words) >= 0.7):
            return True
        if not self.content_hash:
            return False
        if record.content_hash != self.content_hash:
            bins = sketch(record.text).bins
            if overlap(bins, self.bins) < (1 + NEAR) / 2:
                return False
        # The pages of a list can have one text and still lead to different places.
        return not (record.links or self.links) or _shared(_links(record), self.links) >= 0.5


def apologises(record: Record) -> bool:
    if len(record.text) > _SHORT_TEXT:
        return False
    start = f"{record.title}\n{record.text[:_START]}".lower()
    return (not start.isascii() or any(map(start.__contains__, _CUES))) and bool(_APOLOGY.search(start))


def repeats_oddly(record: Record, original: str) -> bool:
    """Whether a copy looks like a site's one answer to many URLs, more than like a page's second name."""
    own, other = locate(record.url), locate(original)
    if own.origin != other.origin:
        return False
    if _place(own.path) == _place(other.path):
        return route_of(record.url).partition("?")[0] != route_of(original).partition("?")[0]
    if is_home(original) or is_home(record.url):
        return True
    # "/~ann/" and "/~ann/ann.html" are one page.
    return len(record.text) <= _SHORT_TEXT and not any(
        a.endswith("/") and b.startswith(a) for a, b in ((own.path, other.path), (other.path, own.path))
    )


def _place(path: str) -> str:
    return _LAST_NAME.sub("", path.partition("?")[0])


def _words(record: Record) -> frozenset[str]:
    """Less those of its URL, which an apology often repeats."""
    words = _WORD.findall(f"{record.title}\n{record.text[:_SHORT_TEXT]}".lower())
    return frozenset(words).difference(_WORD.findall(unquote(record.url).lower()))


def _links(record: Record) -> frozenset[str]:
    return frozenset(name[:100] for name in link_names(record)[:_MOST_LINKS])


def _shared(a: Set[str], b: Set[str]) -> float:
    return len(a & b) / (len(a | b) or 1)
