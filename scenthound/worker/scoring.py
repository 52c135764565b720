"""From a read page to its relevance and its rated links, for live crawls, recovery and replay."""

import math
import time
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from scenthound.frontier.contract import MAX_SCORE, Entry, Frontier
from scenthound.frontier.shared import Value
from scenthound.options import Options
from scenthound.orderings.protocol import Ordering, Rating, Setting
from scenthound.orderings.registry import load_ordering
from scenthound.outcomes import EXPANDED, PAGES, Outcome
from scenthound.records import Kind, Link, Record
from scenthound.relevance.answers import Answer
from scenthound.relevance.frequencies import SharedFrequencies
from scenthound.relevance.labels import example_labels, label_of
from scenthound.relevance.topic import Topic
from scenthound.signals.popularity import Popularity
from scenthound.signals.spam import flags
from scenthound.store.answers import StoredAnswer, topic_hash
from scenthound.text.terms import count_page
from scenthound.web.scope import Scope
from scenthound.web.urls import link_to
from scenthound.worker.answers import shared_answers, steering
from scenthound.worker.plan import MAX_SEED_PAGES, Plan
from scenthound.worker.seen_cache import SeenCache

POPULARITY = Value("popularity", Popularity)


class RatedLinks(NamedTuple):
    """What a page hands to the frontier."""

    entries: list[Entry]
    note: bytes  # for the ranker; empty if there is none


def bounded(score: float) -> float:
    """Users' own orderings can return anything."""
    if -MAX_SCORE <= score <= MAX_SCORE:
        return float(score)
    return MAX_SCORE if score > 0 and not math.isnan(score) else -MAX_SCORE


def is_judged_anew(options: Options) -> bool:
    """Whether runs judge the whole crawl, in place of the relevance that each page gets when it is fetched.

    A user's own `Ordering.judge` has the last word. Tables of contexts have no text to judge.
    """
    if "judging" in options.without or options.contexts_only:
        return False
    return load_ordering(options.order).judge.__module__.startswith("scenthound.")


class Scorer:
    """Judges pages and rates URLs, by the crawl's scope, topic and ordering.

    A page's steps are `count`, `topic.compare`, `judge`, `screen` and `rate_links`. A live crawl takes
    them one pipeline at a time, and `score` takes them for a stored page, which is counted already.
    """

    def __init__(
        self,
        plan: Plan,
        options: Options,
        popularity: Popularity | None = None,
        *,
        ordering: type[Ordering] | None = None,
        now: float | None = None,
    ) -> None:
        self.options = options
        self.shared_frequencies = SharedFrequencies()
        self.topic = Topic(plan.description, self.shared_frequencies.frequencies)
        self.topic_is_seeds = self.topic.empty
        self.labels = example_labels(options, plan.description)
        self.answers: dict[int, StoredAnswer] = {}  # by key; another thread may replace it
        now = time.time() + plan.clock_offset if now is None else now
        visits = (popularity.urls, popularity.sites) if popularity else ({}, {})
        self.ordering = (ordering or load_ordering(options.order))(Setting(options, self.topic, now, *visits))
        self.scope = Scope(options)
        self.widened: set[str] = set()
        self.seed_pages: set[str] = set()
        self.follow(plan)

    @classmethod
    def of(cls, frontier: Frontier, plan: Plan, options: Options) -> "Scorer":
        scorer = cls(plan, options, POPULARITY.get(frontier))
        scorer.follow_answers(shared_answers(frontier, topic_hash(options)))
        return scorer

    def follow_answers(self, answers: Iterable[StoredAnswer]) -> None:
        self.answers = {answer.key: answer for answer in answers}

    def steering_answers(self) -> list[Answer]:
        """What the ranker should know of the answers."""
        return steering(list(self.answers.values()))

    def follow(self, plan: Plan) -> None:
        """Take in what other workers and the user have added to the plan."""
        self.seeds = len(plan.seeds)
        for url in (*plan.seeds, *plan.seed_redirects):
            if url not in self.widened:
                self.widened.add(url)
                self.scope.widen(url)
        for url, sample in plan.seed_pages.items():
            if url not in self.seed_pages:
                self.seed_pages.add(url)
                self.topic.add_example(sample)

    def wants_as_example(self, seed_page: Record) -> bool:
        return self.topic_is_seeds and bool(seed_page.terms) and len(self.seed_pages) < MAX_SEED_PAGES

    def seed_entries(self, urls: Iterable[str], again: bool = False) -> list[Entry]:
        links, entries = [link_to(url) for url in urls], []
        first, rating = not self.ranks_seeds(len(links)), self.ordering.rate_seed(max(1, self.seeds))
        for link in links:
            score, state = rating if first else self.ordering.rate_unlinked(link)
            entries.append(
                Entry(
                    link.key,
                    link.host,
                    link.url,
                    bounded(score),
                    state,
                    0,
                    link.key,
                    urgent=first,
                    again=again,
                )
            )
        return entries

    def ranks_seeds(self, count: int) -> bool:
        """Seeds go first, unless they cannot all be fetched and there is a topic to choose among them by."""
        return self.ordering.ranks_seeds and self.options.has_topic and count > self.options.max_pages

    def ranked_seeds(self, plan: Plan) -> list[Link]:
        """What the ranker should know of the seeds."""
        return [link_to(url) for url in plan.seeds] if self.ranks_seeds(len(plan.seeds)) else []

    def example_entries(self) -> list[Entry]:
        """Entries for the --example pages that are in scope. They come before all that links lead to."""
        links = [label.links[-1] for label in self.labels if label.relevance and label.links]
        return [msgspec.structs.replace(entry, urgent=True) for entry in self.unlinked_entries(links)]

    def unlinked_entries(self, links: Iterable[Link]) -> list[Entry]:
        """Entries for those of a log's URLs that are in scope."""
        return [self._entry(link, self.ordering.rate_unlinked(link)) for link in links if self._admits(link)]

    def listed_entries(self, listed: Iterable[tuple[Link, float | None]]) -> list[Entry]:
        """Entries for those of a sitemap's or a feed's URLs that are in scope."""
        rate = self.ordering.rate_listed
        return [self._entry(link, rate(link, date)) for link, date in listed if self._admits(link)]

    def _admits(self, link: Link) -> bool:
        return self.options.max_depth != 0 and self.scope.refusal(link) is None

    @staticmethod
    def _entry(link: Link, rating: Rating) -> Entry:
        """A URL that no link led to counts as one link deep."""
        return Entry(link.key, link.host, link.url, bounded(rating[0]), rating[1], depth=1)

    def score(self, record: Record, own: Rating, judge: bool = True) -> RatedLinks:
        """All the steps for a stored record that had the rating `own`. Its relevance stays unless `judge`."""
        if judge and record.outcome in PAGES:
            self.topic.compare(record)
            if self.ordering.prepares:
                self.ordering.prepare([record])
            self.judge(record)
        self.screen(record)
        return self.rate_links(record, own)

    def count(
        self, page: Record, terms: dict[str, int] | None = None, is_stuffed: bool | None = None
    ) -> None:
        """Set a page's terms and flags, and add it to the frequencies. The pool may have worked ahead."""
        if terms:
            page.terms = terms
        else:
            count_page(page)
        page.flags = flags(page, is_stuffed)
        if not page.changed:  # else its first version was counted
            self.shared_frequencies.add(page.terms)

    def judge(self, page: Record) -> None:
        """Set the relevance of a page that has been compared with the topic, and prepared."""
        missing = page.outcome is Outcome.SOFT_404
        page.relevance = 0.0 if missing else min(1.0, max(0.0, float(self.ordering.judge(page))))
        if missing:
            return
        if label := label_of(page, self.labels) if self.labels else None:
            page.relevance = label.relevance
        if (answer := self.answers.get(page.key)) and not (label and answer.model):
            page.relevance = float(bool(answer.on_topic))

    def screen(self, record: Record) -> None:
        """Mark the links that scope and depth rule out."""
        if record.outcome not in EXPANDED:
            return
        limit = self.options.max_depth
        too_deep = Outcome.TOO_DEEP if limit is not None and record.depth >= limit else None
        refusal = self.scope.refusal
        for link in record.links:
            if link.skipped is None:
                link.skipped = refusal(link) or too_deep

    def rate_links(self, record: Record, own: Rating, seen: SeenCache | None = None) -> RatedLinks:
        """Rate the links that are not marked as skipped. A redirect's target takes over `own`.

        A page's links get no entries for URLs that were `seen`.
        """
        queued, entries = [], []
        if record.outcome is Outcome.REDIRECT:
            queued = [link for link in record.links if link.skipped is None]
            entries = [Entry(to.key, to.host, to.url, *own, record.depth, record.source) for to in queued]
        elif record.outcome in EXPANDED and record.links:
            queued = [link for link in record.links if link.skipped is None and link.key != record.key]
            depth, source = record.depth + 1, record.source
            links = seen.unseen_links(queued, depth) if seen and self.ordering.rates_singly else queued
            for link, rating in zip(links, self.ordering.rate_links(record, links, own), strict=True):
                if rating is None:
                    link.skipped = Outcome.TOO_DEEP
                else:
                    entries.append(
                        Entry(link.key, link.host, link.url, bounded(rating[0]), rating[1], depth, source)
                    )
            if len(entries) < len(links):
                queued = [link for link in queued if link.skipped is None]
            entries = seen.unseen(entries) if seen else entries
        note = self.ordering.note(record, queued) if record.kind is Kind.PAGE else None
        return RatedLinks(entries, b"" if note is None else msgspec.msgpack.encode(note))
