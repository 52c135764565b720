"""What the judge keeps of a page: its chief terms, its links and its use of the topic's words."""

import re
from array import array
from functools import lru_cache
from itertools import islice, pairwise, repeat
from math import exp
from typing import NamedTuple, Self
from urllib.parse import unquote

from msgspec import Struct

from scenthound.records import Record
from scenthound.relevance.strengths import hashed, strengths_of
from scenthound.relevance.topic import HALF_DENSITY, LEAD_FADE, PADDING, Description, lead_terms
from scenthound.relevance.wording import pattern, phrases
from scenthound.signals.spam import is_spam
from scenthound.text.terms import terms_of

MAX_TERMS, MAX_LEAD_TERMS, MAX_LINKS, MAX_CUES = 150, 200, 1500, 48
#: How much of a text is searched for phrases, in characters.
SEARCHED = 60_000
#: What a word in the title of an untranslated page counts, in multiples of HALF_DENSITY.
UNTRANSLATED = 6
_INDEX = re.compile(r"(?:index|default|home|welcome)?\.\w{2,5}$", re.I)
_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W\d]+")


class TopicWords(NamedTuple):
    """All of a topic that profiles depend on."""

    words: str
    exclude: str
    language: str

    @classmethod
    def of(cls, description: Description) -> Self:
        return cls(description.words, description.exclude, description.language)


class Place:
    """The rows of `Profile.cues`."""

    TEXT, TITLE, LEAD, HEADINGS, URL = range(5)
    COUNT = 5


class Profile(Struct, array_like=True, gc=False):
    """One page. Terms and other words are 32-bit hashes."""

    key: int
    url: str
    length: int  # in terms
    title_length: int
    spam: bool
    cues: bytes  # float32: for each `Place`, how much of each of the topic's cues it has
    excluded: float  # how often it uses the excluded word that it uses most
    terms: bytes
    strengths: bytes  # float32, one for each term
    names: bytes  # the words of its title and of its URL's last part
    folders: bytes  # its host, each folder above it, and its URL's shape
    links: bytes  # int64 keys, in the page's order
    places: bytes  # int32: where each link is in the main text; -1 outside it
    anchors: bytes  # float32: how far each link's anchor is the topic's words
    vector: bytes = b""  # its packed embedding


class Cue(Struct, frozen=True):
    """A word or a phrase of the topic."""

    words: tuple[str, ...]
    weight: float
    phrase: int  # which of the topic's phrases it is, or is a word of
    is_whole: bool  # it is all of that phrase


def cues_of(topic: TopicWords) -> list[Cue]:
    cues = []
    for number, (words, weight) in enumerate(phrases(topic.words, topic.language)):
        cues += [Cue(pair, weight, number, True) for pair in pairwise(words)]
        cues += [Cue((word,), weight, number, len(words) == 1) for word in words]
    return sorted(cues, key=lambda cue: -cue.weight)[:MAX_CUES]


class _Wording(NamedTuple):
    """The topic as a page in one language would have it."""

    cues: list[tuple[Cue, list[str], re.Pattern[str]]]  # each with its terms, and what finds it in a text
    wanted: set[str]  # all those terms
    excluded: set[str]


class Profiler:
    """Makes the profiles of pages for one topic."""

    def __init__(self, topic: TopicWords) -> None:
        self.cues, self._exclude = cues_of(topic), topic.exclude
        self._wording = lru_cache(64)(self._wording_in)
        self._anchor = lru_cache(20_000)(self._anchor_in)

    def profile(self, page: Record, vector: bytes = b"") -> Profile:
        language, links = page.language or "en", page.links[:MAX_LINKS]
        lead = lead_terms(page.title, page.text, language)
        title = terms_of(page.title[:200], language)
        host, *folders, name = _path(page.url)
        shape = _DIGITS.sub("9", _LETTERS.sub("a", "/".join([*folders[-1:], name])))[:12]
        length, excluded = sum(page.terms.values()), self._wording(language).excluded
        common = sorted(page.terms, key=page.terms.__getitem__, reverse=True)[:MAX_TERMS]
        strengths = strengths_of(common, lead[:MAX_LEAD_TERMS], page.terms)
        return Profile(
            page.key,
            page.url,
            length,
            len(title),
            is_spam(page),
            self._cues(page, length, lead, title, " ".join([*folders, name]).lower()),
            max(map(page.terms.get, excluded, repeat(0)), default=0),
            hashed(strengths),
            array("f", strengths.values()).tobytes(),
            hashed({*title, *(f"/{term}" for term in terms_of(name, language))}),
            hashed([f"{len(folders)} {shape}"]) + _folders(host, *folders),
            array("q", [link.key for link in links]).tobytes(),
            array("i", [link.at for link in links]).tobytes(),
            array("f", map(self._anchor, [link.anchor for link in links], repeat(language))).tobytes(),
            vector,
        )

    def _cues(self, page: Record, length: int, lead: list[str], title: list[str], path: str) -> bytes:
        headings = "\n".join(page.metadata.headings[:40]).lower() if page.metadata else ""
        # A text that hardly uses its title's words is mostly in another language. The title speaks for it.
        echo = max(map(page.terms.get, title[:8], repeat(0)), default=0) - 2
        untranslated = UNTRANSLATED * max(0.0, HALF_DENSITY * (length + PADDING) - max(0, echo))
        columns, text, lowered = [], "", ""
        for cue, terms, find in self._wording(page.language or "en").cues:
            counts = [page.terms.get(term, 0) for term in terms]
            count = early = in_title = 0.0
            if len(cue.words) == 1 and terms:
                # In Chinese or Japanese a word has several terms, and a page must have most of them.
                count = sorted(counts)[len(terms) // 4]
                if count and (places := [lead.index(term) for term in terms if term in lead]):
                    early = exp(-min(places) / LEAD_FADE) * (len(places) / len(terms)) ** 2
                    in_title = (sum(term in title for term in terms) / len(terms)) ** 2
            elif all(counts):  # a phrase, or a name such as "IT" that has no term
                text = text or f"{page.title}\n{page.text[:SEARCHED]}"
                lowered = lowered or text.lower()
                found = find.finditer(lowered) if terms else _name(cue.words).finditer(text)
                if places := [match.start() for match in islice(found, 200)]:
                    count, early, in_title = len(places), exp(-places[0] / 130), places[0] < len(page.title)
            count += untranslated * in_title**2 * early
            in_headings = len(find.findall(headings)) / (headings.count("\n") + 3) if count else 0
            columns.append((count, in_title, early, in_headings, bool(find.search(path))))
        return array("f", [value for row in zip(*columns, strict=True) for value in row]).tobytes()

    def _wording_in(self, language: str) -> _Wording:
        cues = [
            (cue, terms_of(" ".join(cue.words), language), pattern(cue.words, language)) for cue in self.cues
        ]
        wanted = {term for _, terms, _ in cues for term in terms}
        return _Wording(cues, wanted, set(terms_of(self._exclude, language)) - wanted)

    def _anchor_in(self, anchor: str, language: str) -> float:
        terms, wording = terms_of(anchor[:120], language), self._wording(language)
        if wording.wanted.isdisjoint(terms):
            return 0.0
        found = [
            cue.weight * (1.0 if cue.is_whole else 0.3)
            for cue, wanted, _ in wording.cues
            if wanted and all(map(terms.__contains__, wanted))
        ]
        return min(1.5, sum(found))


#: For those who make profiles page by page.
profiler_for = lru_cache(1)(Profiler)


@lru_cache(1024)
def _folders(*path: str) -> bytes:
    return hashed("/".join(path[: end + 1]) for end in range(len(path)))


def _name(words: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"\b{re.escape(' '.join(words))}\b")


def _path(url: str) -> list[str]:
    """The host, up to five folders and the name, with the query as part of the name."""
    place, _, query = url.partition("://")[2].partition("?")
    host, *folders, name = unquote(place if "/" in place else f"{place}/").split("/")
    return [host, *folders[:5], f"{_INDEX.sub('', name)} {unquote(query)}".strip()[:200]]
