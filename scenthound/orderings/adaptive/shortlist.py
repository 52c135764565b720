"""Brings the URLs of sitemaps, feeds and long seed lists before the link model.

There can be far more of them than a fit can take. So each fit gets those whose terms and patterns the
last one liked best, as the links of a page without text.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence, Set
from typing import TYPE_CHECKING

import numpy as np

from scenthound.orderings.adaptive.memory import Memory
from scenthound.orderings.adaptive.notes import Listed, Note, add_links, url_facts, url_title
from scenthound.orderings.adaptive.tables import BITS, Array, buckets
from scenthound.records import Link
from scenthound.relevance.strengths import hashed
from scenthound.relevance.topic import Topic
from scenthound.text.terms import terms_of

if TYPE_CHECKING:
    from scenthound.orderings.adaptive.estimate import Estimate
    from scenthound.orderings.adaptive.meaning import Embeddings

#: The most queued URLs in a fit, and the most fetched ones, which it learns from.
QUEUED, FETCHED = 1000, 300
#: No page has a negative key, and -1 is that of examples.
KEY = -2


class Shortlist:
    """All listed URLs as hashed terms, from which it picks the most promising."""

    def __init__(self, topic: Topic, embeddings: Embeddings | None) -> None:
        self._topic, self._embeddings, self._language = topic, embeddings, ""
        self._terms: dict[int, bytes] = {}

    def follow(self, listed: Sequence[Listed], language: str) -> None:
        """Take the present list, which must not be empty. Only its new URLs are analysed."""
        known = self._terms if language == self._language else {}
        self._language, by_key = language, {one.link.key: one for one in listed}
        self._terms = {key: known.get(key) or self._hashed(one.link) for key, one in by_key.items()}
        self._by_key, self._listed = by_key, list(by_key.values())
        self._keys = np.fromiter(by_key, np.int64)
        self._recent = np.array([one.modified_at is not None for one in self._listed])
        self._buckets = buckets(b"".join(self._terms.values()))
        self._starts = np.cumsum([0, *(len(terms) // 4 for terms in self._terms.values())])[:-1]

    def links(self, keys: Set[int]) -> list[Link]:
        """Those of the keys that are listed."""
        return [self._by_key[key].link for key in sorted(keys) if key in self._by_key]

    def note(self, memory: Memory, last: Estimate | None, wanted: int | None = None) -> Note:
        """The note of a page that links to the best URLs by the `last` fit, and to the `wanted` key."""
        keys = self._keys
        fetched = np.isin(keys, array("q", memory.notes))
        finished = fetched | np.isin(keys, array("q", [*memory.forgotten, *memory.moved]))
        # A link from a page says more than a place in a list.
        linked = np.isin(keys, np.frombuffer(b"".join(n.link_keys for n in memory.notes.values()), np.int64))
        by_bucket = np.zeros(2**BITS, np.float32)
        if last is not None:
            by_bucket[last.tables.terms] = last.term_worth()[: len(last.tables.terms)]
        keywords = self._topic.keywords(self._language)  # no page or link of that fit may have had them
        by_bucket[buckets(hashed(keywords))] += np.fromiter(keywords.values(), np.float32)
        worth = np.add.reduceat(by_bucket[self._buckets], self._starts) + self._recent
        if wanted is not None:
            worth[keys == wanted] = np.inf
        rows = np.concatenate(
            [
                _best(~finished & ~linked, worth, keys, QUEUED),
                _best(fetched, np.zeros(len(keys)), keys, FETCHED),
            ]
        )
        chosen = (self._listed[row].link for row in np.sort(rows).tolist())
        links = [Link(to.url, to.key, to.host, to.anchor or url_title(to.url)) for to in chosen]
        dated = (self._listed[row] for row in np.flatnonzero(self._recent & ~finished).tolist())
        note = Note(KEY, "", self._language, dates={one.link.key: one.modified_at or 0.0 for one in dated})
        add_links(note, None, links, ())
        if self._embeddings:
            note.link_vectors = b"".join(self._embeddings.of_links(links))
        return note

    def _hashed(self, link: Link) -> bytes:
        url = url_facts(link.url, self._language)
        return url.patterns + url.terms + hashed(terms_of(link.anchor, self._language))


def _best(allowed: Array, worth: Array, keys: Array, most: int) -> Array:
    """The rows of most worth. Ties go by key, which is a hash, so no part of a list is favoured."""
    rows = np.flatnonzero(allowed)
    if len(rows) > most:
        rows = rows[worth[rows] >= np.partition(worth[rows], -most)[-most]]
    best: Array = rows[np.lexsort((keys[rows], -worth[rows]))[:most]]
    return best
