"""What the judge keeps of a page: its chief terms, its links and its use of the topic's words."""

import re
from array import array
from functools import lru_cache
from itertools import islice, pairwise
from math import exp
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


def cues_of(description: Description) -> list[Cue]:
    cues = []
    for number, (words, weight) in enumerate(phrases(description.words, description.language)):
        cues += [Cue(pair, weight, number, True) for pair in pairwise(words)]
        cues += [Cue((word,), weight, number, len(words) == 1) for word in words]
    return sorted(cues, key=lambda cue: -cue.weight)[:MAX_CUES]


class Profiler:
    """Makes the profiles of pages for one topic."""

    def __init__(self, description: Description) -> None:
        self.cues, self._description = cues_of(description), description
        self._cue_terms = lru_cache(64)(self._cue_terms_in)
        self._excluded = lru_cache(64)(self._excluded_in)
        self._anchor = lru_cache(20_000)(self._anchor_in)

    def profile(self, page: Record, vector: bytes = b"") -> Profile:
        language, links = page.language or "en", page.links[:MAX_LINKS]
        lead = lead_terms(page.title, page.text, language)
        title = terms_of(page.title[:200], language)
        host, *folders, name = _path(page.url)
        shape = re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", "/".join([*folders[-1:], name])))[:12]
        common = sorted(page.terms, key=page.terms.__getitem__, reverse=True)[:MAX_TERMS]
        strengths = strengths_of(common, lead[:MAX_LEAD_TERMS], page.terms)
        anchor = self._anchor
        return Profile(
            page.key,
            page.url,
            sum(page.terms.values()),
            len(title),
            is_spam(page),
            self._cues(page, language, lead, title, " ".join([*folders, name]).lower()),
            max((page.terms.get(term, 0) for term in self._excluded(language)), default=0),
            hashed(strengths),
            array("f", strengths.values()).tobytes(),
            hashed({*title, *(f"/{term}" for term in terms_of(name, language))}),
            hashed(
                [
                    f"{len(folders)} {shape}",
                    *("/".join([host, *folders[:end]]) for end in range(len(folders) + 1)),
                ]
            ),
            array("q", [link.key for link in links]).tobytes(),
            array("i", [link.at for link in links]).tobytes(),
            array("f", [anchor(link.anchor, language) for link in links]).tobytes(),
            vector,
        )

    def _cues(self, page: Record, language: str, lead: list[str], title: list[str], path: str) -> bytes:
        headings = "\n".join(page.metadata.headings[:40]).lower() if page.metadata else ""
        # A text that hardly uses its title's words is mostly in another language. The title speaks for it.
        half = HALF_DENSITY * (sum(page.terms.values()) + PADDING)
        echo = max((page.terms.get(term, 0) - 2 for term in title[:8]), default=0)
        untranslated = UNTRANSLATED * max(0.0, half - max(0, echo))
        columns, text, lowered = [], "", ""
        for cue, terms in zip(self.cues, self._cue_terms(language), strict=True):
            counts, find = [page.terms.get(term, 0) for term in terms], pattern(cue.words, language)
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

    def _cue_terms_in(self, language: str) -> list[list[str]]:
        return [terms_of(" ".join(cue.words), language) for cue in self.cues]

    def _excluded_in(self, language: str) -> set[str]:
        return set(terms_of(self._description.exclude, language)).difference(*self._cue_terms(language))

    def _anchor_in(self, anchor: str, language: str) -> float:
        terms = terms_of(anchor[:120], language)
        found = [
            cue.weight * (1.0 if cue.is_whole else 0.3)
            for cue, wanted in zip(self.cues, self._cue_terms(language), strict=True)
            if wanted and wanted[0] in terms and all(map(terms.__contains__, wanted))
        ]
        return min(1.5, sum(found))


def _name(words: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"\b{re.escape(' '.join(words))}\b")


def _path(url: str) -> list[str]:
    """The host, up to five folders and the name, with the query as part of the name."""
    place, _, query = url.partition("://")[2].partition("?")
    host, *folders, name = unquote(place if "/" in place else f"{place}/").split("/")
    return [host, *folders[:5], f"{_INDEX.sub('', name)} {unquote(query)}".strip()[:200]]
