"""The corpus's main sub-topics: groups of similar pages, each named by the words that tell it."""

import math
import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from heapq import nlargest
from itertools import compress, islice
from statistics import median
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from scenthound.contexts.naming import whole_words
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.key_set import KeySet
from scenthound.store.page_lists import ListFilters, list_keys
from scenthound.text.terms import count_terms
from scenthound.text.tfidf import Frequencies, unit

MAX_SUBTOPICS, NAME_WORDS, EXAMPLES = 10, 3, 2
#: So many pages are grouped. Each of the others joins the group that it is most like, if any.
SAMPLE = 400
#: The groups and their names stay until this share of the corpus has changed.
_RENEW_AT = 0.2
#: A page joins a group if it is at least this much as like it as a typical member is.
_NEAR_ENOUGH = 0.5
_TERMS, _BATCH, _MOST_BATCHES = 100, 1000, 100
#: The place of a page that is like no group.
_NONE = 255
#: A page is about the words of its title, and half as much about this many of its heaviest terms.
_TELLING, _IN_TEXT = 25, 0.5
#: A name's further words tell the group at least this much as well as its first.
_NEARLY_AS_GOOD = 0.6

About = dict[str, float]


class Subtopic(NamedTuple):
    """A group of the corpus's pages."""

    name: str
    keys: KeySet
    examples: list[str]  # the titles of its most typical pages


class _Group(NamedTuple):
    """What it takes to tell whether a page belongs to a sub-topic."""

    name: str
    centre: dict[str, float]
    typical: float  # its members' cosine to the centre
    titles: dict[int, str]  # of those members by key, the nearest to the centre first


class SubtopicFinder:
    """Follows a corpus, and reads each page once for as long as the groups stay."""

    def __init__(self) -> None:
        self._groups: list[_Group] = []
        self._grouped = self._corpus = KeySet()  # when the groups were made, and when it was last looked at
        self._places = bytearray()  # for each page of `_corpus`, its group's number from 1, or `_NONE`
        self._sample: dict[int, int] = {}  # the same for the pages that were grouped, by key
        self._frequencies = Frequencies()

    def find(self, catalogue: Catalogue) -> Iterator[list[Subtopic]]:
        """The sub-topics, the largest first, after each batch of pages. The last list is complete."""
        corpus = list_keys(catalogue, ListFilters(in_corpus=True))
        common = sum(map(self._grouped.__contains__, corpus))
        if len(self._grouped) + len(corpus) - 2 * common > _RENEW_AT * len(corpus):
            self._regroup(catalogue, corpus)
        self._follow(corpus)
        yield self._subtopics()
        unplaced = (at for at, place in enumerate(self._places) if not place and self._groups)
        while batch := list(islice(unplaced, max(_BATCH, len(corpus) // _MOST_BATCHES))):
            for at in batch:
                if page := catalogue.page(corpus.ascending[at]):
                    self._places[at] = self._nearest(self._vector(page))
            yield self._subtopics()

    def _follow(self, corpus: KeySet) -> None:
        """The pages that were in the corpus before keep their places. The others have none yet."""
        before, places = self._corpus, self._places
        self._corpus, self._places = corpus, bytearray(len(corpus))
        for at, key in enumerate(corpus):
            known = before.place_of(key)
            self._places[at] = self._sample.get(key, 0) if known is None else places[known]

    def _subtopics(self) -> list[Subtopic]:
        found = []
        for number, group in enumerate(self._groups, 1):
            is_member = self._places.translate(bytes(place == number for place in range(256)))
            if keys := KeySet(compress(self._corpus, is_member)):
                titles = [title for key, title in group.titles.items() if key in keys]
                found.append(Subtopic(group.name, keys, list(dict.fromkeys(filter(None, titles)))[:EXAMPLES]))
        return sorted(found, key=lambda subtopic: (-len(subtopic.keys), subtopic.name))

    def _regroup(self, catalogue: Catalogue, corpus: KeySet) -> None:
        from scenthound.contexts.meanings import Use, group_by_meaning

        pages = list(filter(None, map(catalogue.page, islice(corpus, SAMPLE))))
        # Counted in the corpus alone, so that what all of its pages share tells none of them apart.
        self._frequencies = Frequencies()
        for page in pages:
            self._frequencies.add(page.terms)
        uses = [Use(count_terms(_naming(page), page.language or "en"), page.terms) for page in pages]
        meanings = group_by_meaning(uses, self._frequencies.idf)
        self._groups, self._grouped, self._corpus = [], corpus, KeySet()
        self._sample = dict.fromkeys(islice(corpus, SAMPLE), _NONE)
        topic = count_terms(wording := catalogue.manifest.options.topic)
        about = [
            dict.fromkeys(nlargest(_TELLING, vector, key=vector.__getitem__), _IN_TEXT)
            | dict.fromkeys(use.near, 1.0)
            for use, vector in zip(uses, map(self._vector, pages), strict=True)
        ]
        for meaning in meanings[:MAX_SUBTOPICS]:
            members = [pages[place] for place in meaning.members]
            terms = _best_terms([about[place] for place in meaning.members], about, topic)
            words = whole_words(terms, members, wording or " ", NAME_WORDS)
            name = ", ".join(_with_capitals(word, members) for word in words)
            if name and 1 < len(members) < len(pages) and all(name != group.name for group in self._groups):
                self._groups.append(self._group(name, members))
                self._sample |= {page.key: len(self._groups) for page in members}

    def _group(self, name: str, members: Sequence[Record]) -> _Group:
        vectors, total = list(map(self._vector, members)), Counter[str]()
        for vector in vectors:
            total.update(vector)
        centre = unit(dict(total.most_common(2 * _TERMS)))
        cosines = {page.key: _product(vector, centre) for page, vector in zip(members, vectors, strict=True)}
        nearest = sorted(members, key=lambda page: -cosines[page.key])
        titles = {page.key: page.headline or page.title for page in nearest}
        return _Group(name, centre, median(cosines.values()), titles)

    def _nearest(self, vector: dict[str, float]) -> int:
        numbered = enumerate(self._groups, 1)
        cosine, group, number = max((_product(vector, group.centre), group, at) for at, group in numbered)
        return number if cosine >= _NEAR_ENOUGH * group.typical else _NONE

    def _vector(self, page: Record) -> dict[str, float]:
        terms, idf = page.terms, self._frequencies.idf
        common = nlargest(_TERMS, terms, key=terms.__getitem__)
        return unit({term: (1 + math.log(terms[term])) * idf(term) for term in common})


def _product(a: dict[str, float], b: dict[str, float]) -> float:
    return sum(a[term] * b[term] for term in a.keys() & b.keys())


def _naming(page: Record) -> str:
    """The words by which a page's site names it: its title and its folder."""
    folder = unquote(urlsplit(page.url).path).split("/")[-2]
    return f"{page.headline or page.title}\n{folder.replace('_', ' ')}"


def _best_terms(inside: Sequence[About], everywhere: Sequence[About], topic: Container[str]) -> list[str]:
    """The terms that most of a group's pages are about, and few others."""
    ours, total = Counter[str](), Counter[str]()
    for counts, pages in ((ours, inside), (total, everywhere)):
        for about in pages:
            counts.update(about)
    scores = {
        term: amount / (len(inside) + total[term])  # half the F1 of telling the group by this term
        for term, amount in ours.items()
        if len(term) > 1 and term not in topic and not term.isdigit()
    }
    best = sorted(scores, key=lambda term: (-scores[term], term))[: 4 * NAME_WORDS]
    return [term for term in best if scores[term] >= _NEARLY_AS_GOOD * scores[best[0]]]


def _with_capitals(word: str, members: Sequence[Record]) -> str:
    """As the group's pages mostly write it."""
    text = "\n".join(f"{page.title}\n{page.text[:3000]}" for page in members)
    spellings = Counter[str](re.findall(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text, re.IGNORECASE))
    return max(spellings, key=spellings.__getitem__, default=word)
