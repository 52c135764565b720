"""The corpus's main sub-topics: groups of similar pages, each named by the words that tell it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from heapq import nlargest
from itertools import islice
from statistics import median
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from scenthound.contexts.naming import whole_words
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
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
_TERMS, _BATCH = 100, 1000
#: A page is about the words of its title, and half as much about this many of its heaviest terms.
_TELLING, _IN_TEXT = 25, 0.5
#: A name's further words tell the group at least this much as well as its first.
_NEARLY_AS_GOOD = 0.6

About = dict[str, float]


class Subtopic(NamedTuple):
    """A group of the corpus's pages."""

    name: str
    keys: list[int]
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
        self._grouped: set[int] = set()  # the corpus when the groups were made
        self._places: dict[int, str] = {}  # each page's group, or "" for none
        self._frequencies = Frequencies()

    def find(self, catalogue: Catalogue) -> Iterator[list[Subtopic]]:
        """The sub-topics, the largest first, after each batch of pages. The last list is complete."""
        corpus = list_keys(catalogue, ListFilters(in_corpus=True))
        if len(self._grouped.symmetric_difference(corpus)) > _RENEW_AT * len(corpus):
            self._regroup(catalogue, corpus)
        yield self._subtopics(corpus)
        unplaced = iter([key for key in corpus if key not in self._places] if self._groups else ())
        while batch := list(islice(unplaced, _BATCH)):
            for page in filter(None, map(catalogue.page, batch)):
                self._places[page.key] = self._nearest(self._vector(page))
            yield self._subtopics(corpus)

    def _subtopics(self, corpus: Sequence[int]) -> list[Subtopic]:
        members = defaultdict(list)
        for key in corpus:
            members[self._places.get(key)].append(key)
        found = []
        for group in self._groups:
            if keys := members[group.name]:
                titles = [group.titles[key] for key in filter(set(keys).__contains__, group.titles)]
                found.append(Subtopic(group.name, keys, list(dict.fromkeys(filter(None, titles)))[:EXAMPLES]))
        return sorted(found, key=lambda subtopic: (-len(subtopic.keys), subtopic.name))

    def _regroup(self, catalogue: Catalogue, corpus: Sequence[int]) -> None:
        from scenthound.contexts.meanings import Use, group_by_meaning

        pages = list(filter(None, map(catalogue.page, corpus[:SAMPLE])))
        # Counted in the corpus alone, so that what all of its pages share tells none of them apart.
        self._frequencies = Frequencies()
        for page in pages:
            self._frequencies.add(page.terms)
        uses = [Use(count_terms(_naming(page), page.language or "en"), page.terms) for page in pages]
        meanings = group_by_meaning(uses, self._frequencies.idf)
        self._groups, self._grouped, self._places = [], set(corpus), dict.fromkeys(corpus[:SAMPLE], "")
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
                self._places |= {page.key: name for page in members}

    def _group(self, name: str, members: Sequence[Record]) -> _Group:
        vectors, total = list(map(self._vector, members)), Counter[str]()
        for vector in vectors:
            total.update(vector)
        centre = unit(dict(total.most_common(2 * _TERMS)))
        cosines = {page.key: _product(vector, centre) for page, vector in zip(members, vectors, strict=True)}
        nearest = sorted(members, key=lambda page: -cosines[page.key])
        titles = {page.key: page.headline or page.title for page in nearest}
        return _Group(name, centre, median(cosines.values()), titles)

    def _nearest(self, vector: dict[str, float]) -> str:
        cosine, group = max((_product(vector, group.centre), group) for group in self._groups)
        return group.name if cosine >= _NEAR_ENOUGH * group.typical else ""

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
