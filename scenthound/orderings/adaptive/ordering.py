"""The part of the adaptive ordering that runs in every worker: it judges pages and writes their notes."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import unquote

import msgspec

from scenthound.frontier.contract import Merge
from scenthound.orderings.adaptive.finished import Finished
from scenthound.orderings.adaptive.notes import (
    MAX_LINKS,
    MAX_TERMS,
    Content,
    Listed,
    Note,
    add_first_terms,
    add_links,
    add_terms,
    url_facts,
)
from scenthound.orderings.adaptive.ranker import AdaptiveRanker
from scenthound.orderings.adaptive.score import UNKNOWN, Formula
from scenthound.orderings.adaptive.weights import SEMANTIC, WORDS_ONLY
from scenthound.orderings.protocol import Ordering, Ranker, Rating, Setting
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Link, Record
from scenthound.signals.site_score import credible_dates
from scenthound.signals.spam import is_spam
from scenthound.text.terms import anchor_terms, terms_of

if TYPE_CHECKING:
    from scenthound.orderings.adaptive.meaning import Embeddings
    from scenthound.orderings.adaptive.pages import PageModel

#: Until the ranker has rated it: the chance of a URL that the logs show, and what a word of the topic adds.
VISITED, NAMED = 0.01, 0.1
#: With --semantic, the most links of a page that the ranker hears of.
MAX_EMBEDDED_LINKS = 400
#: With a topic, the most URLs of one sitemap that the ranker hears of.
MAX_LISTED_A_FILE = 20_000
#: Above this budget speed counts too: notes get half the terms and none of a menu's links to finished URLs,
#: and a page that shows little sign of the topic is only skimmed, without the text around its links.
LARGE_BUDGET, WORTH_READING = 20_000, 0.2
#: A page is thin with fewer distinct terms than this, or with this share of its text in links.
FEW_TERMS, MOSTLY_LINKS = 8, 0.5
MAX_PENDING = 2048


class Adaptive(Ordering):
    """The adaptive ordering: judges pages by the ranker's latest model, and writes notes for its next fit."""

    # A URL that is found again keeps the ranker's score, which weighs all of its in-links.
    merge = Merge.KEEP
    ranks_seeds = True
    tunables: ClassVar = {"fits": 50}
    ranges: ClassVar = {"fits": (1, 1e9)}

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.prepares = setting.options.semantic
        self.rates_singly = type(self).rate_links is Adaptive.rate_links  # a user's subclass gets all links
        self._weights = SEMANTIC if self.prepares else WORDS_ONLY
        self._formula = Formula(setting)
        self._large_budget = setting.options.max_pages > LARGE_BUDGET
        self._model: PageModel | None = None
        self._finished = Finished()
        # What was worked out for the pages on their way through, by key.
        self._notes: dict[int, Note] = {}
        self._embedded: dict[int, tuple[bytes, dict[int, bytes]]] = {}

    @cached_property
    def _embeddings(self) -> Embeddings | None:
        if not self.prepares:
            return None
        from scenthound.orderings.adaptive.meaning import Embeddings

        return Embeddings(self.setting.options.semantic_model)

    def rate_unlinked(self, link: Link) -> Rating:
        return self.rate_listed(link, None)

    def rate_listed(self, link: Link, modified_at: float | None) -> Rating:
        chance = VISITED if link.key in self.setting.popularity else UNKNOWN
        chance += NAMED * min(2.0, self._named(link, ""))
        new = self._formula.is_recent(modified_at)
        return Rating(self._formula.score(link.key, link.host, chance, new, new))

    def prepare(self, pages: Sequence[Record]) -> None:
        if self._embeddings is None:
            return
        for page, vector in zip(pages, self._embeddings.of_pages(pages), strict=True):
            finished = self._finished.among(page.links)
            new = [link for link in page.links if not link.skipped and link.key not in finished]
            links = self._top_links(page, new, MAX_EMBEDDED_LINKS)
            anchors = zip(links, self._embeddings.of_links(links), strict=True)
            _keep(self._embedded, page.key, (vector, {link.key: anchor for link, anchor in anchors}))

    def judge(self, page: Record) -> float:
        note = self._begin_note(page)
        _keep(self._notes, page.key, note)
        topic = self.setting.topic
        if not note.terms:
            return 0.0
        if any(page.terms == example.terms for example in topic.description.examples):
            return 1.0
        if self._model is None or (self._large_budget and self._by_words_alone() and not any(note.mentions)):
            return topic.relevance(page)
        return self._model.judge(note, self._weights.pages)

    def rate_links(self, page: Record, links: Sequence[Link], own: Rating) -> Sequence[Rating | None]:
        """A first guess from the page and the anchor alone, which holds until the ranker's next fit."""
        if not links:
            return []
        words, language = self.setting.topic.keywords(page.language).keys(), page.language or "en"
        odds = -5.0 + (-2.0 if is_spam(page) else 2.5 * page.relevance)
        plain, named, in_menu = (1 / (1 + math.exp(-odds - more)) for more in (0, 3, -1))
        score, finished, model, ratings = self._formula.score, self._finished.among(links), self._model, []
        for link in links:
            if link.key in finished:
                ratings.append(_NOTHING)
                continue
            chance = plain if link.at >= 0 else in_menu
            if words and not words.isdisjoint(anchor_terms(link.anchor, language)):
                chance = named
            if model is not None and model.wasteful:
                # Twice, since such a URL's words promise more than it keeps.
                chance *= model.usefulness(url_facts(link.url, language).patterns) ** 2
            ratings.append(Rating(score(link.key, link.host, chance)))
        return ratings

    def note(self, record: Record, links: Sequence[Link]) -> Any:
        self._finished.add(record.key)
        begun = self._notes.pop(record.key, None)
        if record.outcome is Outcome.UNCHANGED:
            self._embedded.pop(record.key, None)
            return None
        note = Note(record.key, record.host)
        if record.outcome is Outcome.REDIRECT and links:
            note.moved_to, links = (links[0].key, links[0].host), ()
        elif record.outcome in PAGES and record.outcome is not Outcome.SOFT_404:
            note = begun or self._begin_note(record)
            note.spam = is_spam(record)
            note.updated_at = record.fetched_at if record.changed else record.modified_at
        note.depth, note.content = record.depth, _content(record)
        return self._with_links(note, record, links)

    def note_listing(self, listed: Sequence[tuple[Link, float | None]]) -> Any:
        if not listed:
            return None
        dated = credible_dates(listed, self.setting.now)
        most = MAX_LISTED_A_FILE if self.setting.options.has_topic else MAX_LINKS
        if len(listed) > most:
            listed = sorted(listed, key=lambda pair: -self.rate_listed(*pair).score)[:most]
        dates = {link.key: at for link, at in dated if self._formula.is_recent(at)}
        note = Note(-1, "", listed=[Listed(link, dates.get(link.key)) for link, _ in listed])
        return msgspec.msgpack.encode(note)

    def ranker(self) -> Ranker:
        return AdaptiveRanker(self._formula, self._weights, self._embeddings, self.tuning["fits"])

    def adopt(self, model: Any) -> None:
        from scenthound.orderings.adaptive.pages import PageModel

        self._model = msgspec.msgpack.decode(model, type=PageModel)

    def learned_terms(self) -> list[str]:
        return self._model.learned if self._model else []

    def _by_words_alone(self) -> bool:
        return not (self.prepares or self.setting.topic.description.examples)

    def _begin_note(self, page: Record) -> Note:
        mentions = self.setting.topic.mentions(page)
        note = Note(page.key, page.host, page.language, mentions=mentions)
        if self._large_budget and self._by_words_alone() and mentions.peak < WORTH_READING:
            add_first_terms(note, page.terms)
        elif page.terms:
            add_terms(note, page.title, page.text, page.terms, MAX_TERMS // (2 if self._large_budget else 1))
        note.vector = self._embedded.get(page.key, _NOT_EMBEDDED)[0]
        return note

    def _top_links(self, page: Record, links: Sequence[Link], most: int) -> Sequence[Link]:
        """At most `most` of the links: those that name the topic, then those in the main text."""
        if len(links) <= most:
            return links
        ranked = sorted(links, key=lambda link: (-self._named(link, page.language), link.at < 0))
        kept = {link.key for link in ranked[:most]}
        return [link for link in links if link.key in kept]

    def _named(self, link: Link, language: str) -> float:
        """The weight of the topic's words in the anchor and the URL."""
        if not (words := self.setting.topic.keywords(language)):
            return 0.0
        terms = terms_of(f"{link.anchor} {unquote(link.url.split('/', 3)[-1])}", language or "en")
        return math.fsum(words[term] for term in words.keys() & terms)

    def _with_links(self, note: Note, page: Record, links: Sequence[Link]) -> bytes:
        _, anchors = self._embedded.pop(note.key, _NOT_EMBEDDED)
        finished = self._finished.among(links)
        if self._large_budget and finished:
            links = [link for link in links if link.at >= 0 or link.key not in finished]
        if self.prepares:
            links = [link for link in links if link.key in anchors or link.key in finished]
            note.link_vectors = b"".join(anchors[link.key] for link in links if link.key not in finished)
        else:
            links = self._top_links(page, links, MAX_LINKS)
        around = not self._large_budget or page.relevance >= WORTH_READING
        add_links(note, page, links, finished, around)
        return msgspec.msgpack.encode(note)


_NOTHING = Rating(0.0)
_NOT_EMBEDDED: tuple[bytes, dict[int, bytes]] = (b"", {})


def _content(record: Record) -> Content:
    if record.outcome is Outcome.CONTEXT_ONLY:
        return Content.TEXT
    if record.outcome not in (Outcome.STORED, Outcome.EMPTY_SHELL):
        return Content.NOTHING
    in_links = sum(len(link.anchor) for link in record.links if link.at >= 0)
    thin = len(record.terms) < FEW_TERMS or in_links > MOSTLY_LINKS * len(record.text)
    return Content.THIN if thin else Content.TEXT


def _keep(table: dict[int, Any], key: int, value: Any) -> None:
    """Store a value in a bounded table.

    A page can be judged and never noted, so the table must not grow for ever.
    """
    table[key] = value
    if len(table) > MAX_PENDING:
        for old in list(table)[: MAX_PENDING // 4]:
            table.pop(old, None)
