"""What planning needs to know of each URL, kept in the catalogue and updated only for new visits.

Pages are sorted into a few classes, by change rate, by importance and by what sitemaps say. Within a
class the page that has waited longest is worth most, so the best of a whole corpus are found by
merging the heads of the classes.
"""

import heapq
import math
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import groupby, islice, takewhile
from operator import attrgetter
from typing import NamedTuple

import msgspec

from scenthound.extensions.nightly.importance import SECOND_RATE, Importance
from scenthound.extensions.nightly.listings import Listings, rest_after
from scenthound.outcomes import INTERSTITIALS, LINKS_ONLY, PAGES, Outcome
from scenthound.records import Kind, Link
from scenthound.signals.change_rate import (
    DAY,
    RATES,
    Evidence,
    Observation,
    evidence_of,
    rate_classes,
    site_curve,
    worth,
)
from scenthound.store.catalogue import Catalogue
from scenthound.store.history import Event
from scenthound.store.judged import judged_after, judged_topic, last_judgment
from scenthound.store.listing_tables import ListingTables
from scenthound.store.revisit_tables import PageClass, PageState, RevisitTables, Weighed
from scenthound.store.visits import NewVisit, PastVisit, are_relevant, recent_visits, visits_after

#: An index of another version is rebuilt. Raise it when the tables or the meaning of their values change.
_VERSION = 2
#: The visits that count for a page's rate. Older ones are forgotten, as pages change their ways.
REMEMBERED = 20
#: Runs that try a URL that has given nothing but transient errors.
TRIES = 4
#: Visits in one transaction, pages whose histories are in memory at once, and likewise links.
_BATCH, _HISTORIES, _LINKS = 20_000, 2000, 50_000
#: Runs in which a stored page is asked for without rests while something else answers in its place.
PERSISTENCE = 7
_TRANSIENT = INTERSTITIALS | {Outcome.TIMEOUT, Outcome.CONNECTION_ERROR, Outcome.DNS_ERROR, Outcome.TLS_ERROR}
_ANSWERS = (Event.NEW, Event.CHANGED, Event.UNCHANGED)
_HAS_CHANGED: dict[str | None, bool] = {Event.CHANGED: True, Event.UNCHANGED: False}


class Candidate(NamedTuple):
    """A page that may be revisited. Candidates sort by what the revisit is worth."""

    worth: float
    key: int
    stale: float  # the chance that the copy is out of date


class RevisitIndex:
    """Keeps each page's change rate, importance and wait up to date, and finds the best revisits."""

    def __init__(self, catalogue: Catalogue, importance: Importance) -> None:
        self.catalogue, self.importance = catalogue, importance
        self._tables, self._listing_tables = RevisitTables(catalogue), ListingTables(catalogue)
        self.listings = Listings(self._listing_tables)

    def update(self) -> None:
        """Take in the visits and the judgments that are new."""
        self.catalogue.refresh()
        while True:
            with self.catalogue.transaction():
                self._ensure_tables()
                visits = visits_after(self.catalogue, self.catalogue.fact("night cursor"), _BATCH)
                if visits:
                    self._take(visits)
                    self.catalogue.set_fact("night cursor", max(visit.id for visit in visits))
                elif judged := judged_after(self.catalogue, self.catalogue.fact("night judgment"), _BATCH):
                    self._reweigh({key for _, key in judged})
                    self.catalogue.set_fact("night judgment", judged[-1][0])
                else:
                    return

    def best(self, count: int, run: str, now: float, period: float) -> list[Candidate]:
        """The revisits that are worth most, of the pages that `run` has neither visited nor planned."""
        with ExitStack() as stack:
            queues = [
                stack.enter_context(closing(self._queue(class_, run, now, period)))
                for class_ in self._tables.classes()
            ]
            return list(islice(heapq.merge(*queues, reverse=True), max(0, count)))

    def of_corpus(self, count: int, run: str, until: float) -> list[int]:
        """Of the pages that are or were in the corpus, those that have waited longest, if since `until`."""
        return self._tables.of_corpus(until, run, max(0, count))

    def doubts(self, key: int) -> int:
        """The runs that have left a change to the page unconfirmed since its last good check."""
        visits = recent_visits(self.catalogue, [key], REMEMBERED)[key]
        failed = takewhile(lambda visit: visit.event == Event.FAILED, visits)
        return sum(visit.outcome == Outcome.UNCONFIRMED for visit in failed)

    def planned(self, keys: Sequence[int], run: str, now: float) -> None:
        """Restart these pages' waits, so that pages on a dead host do not head every night's plan."""
        with self.catalogue.transaction():
            self._tables.note_planned(keys, run, now)

    def rewind(self, run: str, now: float) -> None:
        """Count visits as just made if their run's clock was ahead of this one's, as --now allows."""
        self._tables.rewind(run, now)

    def _ensure_tables(self) -> None:
        basis = f"{_VERSION} {self.importance.threshold} {bool(self.importance.popularity)}"
        basis += f" {judged_topic(self.catalogue)}"
        if self.catalogue.fact("night basis") != basis:
            self._tables.recreate()
            self.catalogue.set_fact("night basis", basis)
            self.catalogue.set_fact("night cursor", 0)
            self.catalogue.set_fact("night judgment", last_judgment(self.catalogue))

    def _take(self, visits: Sequence[NewVisit]) -> None:
        counted = (visit for visit in visits if visit.event and visit.kind in (Kind.PAGE, Kind.SITEMAP))
        for kind, some in groupby(counted, attrgetter("kind")):
            if kind == Kind.PAGE:
                self._assess(list(some))
            else:
                for visit in some:
                    self.listings.take(visit.id, self.catalogue.visit(visit.id))
        self._estimate_rates({visit.key for visit in visits if visit.kind == Kind.PAGE})

    def _assess(self, visits: Sequence[NewVisit]) -> None:
        """Set when each page's wait began and what it weighs."""
        keys = {visit.key for visit in visits}
        listed = self._listing_tables.listed(keys)
        for visit in visits:
            if visit.key in listed:
                self.listings.check(visit.key, _HAS_CHANGED.get(visit.event))
        self._tables.note_visits(keys)
        self._tables.set_waits_and_weights(self._weighed(keys))
        self._listing_tables.mark_pages(keys)

    def _reweigh(self, keys: Collection[int]) -> None:
        """Weigh pages by their new judgments. Their waits go on."""
        self._tables.set_weights(self._weighed(keys))

    def _weighed(self, keys: Collection[int]) -> list[Weighed]:
        """These pages, and those that lead to them."""
        weighed = []
        for some in _parts({*keys, *self._follow_leads(keys)}):
            histories = recent_visits(self.catalogue, some, REMEMBERED)
            former = self._tables.were_in_corpus(some, self.importance.threshold or 0.0)
            states = self._tables.page_states(some)
            weighed += [self._weigh(key, states[key], histories[key], key in former) for key in states]
        return weighed

    def _follow_leads(self, keys: Collection[int]) -> set[int]:
        """Count the links from off-topic pages to relevant ones. Return the other pages that gained one."""
        if self.importance.threshold is None:
            return set()
        pages = self._tables.page_states(keys).items()
        # An off-topic page keeps its referrer, since a later judgment may find it relevant.
        referrers = self._tables.credit_referrers(
            key for key, page in pages if self._is_relevant(page.outcome, page.relevance)
        )
        off_topic = (key for key, page in pages if self.importance.is_off_topic(page.relevance))
        links: dict[int, list[Link]] = {}
        held = 0
        for record in self.catalogue.records_of(off_topic):
            links[record.key] = record.links
            if (held := held + len(record.links)) > _LINKS:
                self._count_leads(links)
                links, held = {}, 0
        self._count_leads(links)
        return referrers

    def _count_leads(self, pages: dict[int, list[Link]]) -> None:
        """Count off-topic pages' links to relevant pages, and remember their links not fetched yet."""
        targets = {link.key for links in pages.values() for link in links}
        known = are_relevant(self.catalogue, targets, self.importance.threshold or 0.0)
        leads, referrers = dict.fromkeys(pages, 0), dict[int, int]()
        for key, links in pages.items():
            for link in links:
                if link.key in known:
                    leads[key] += known[link.key]
                elif link.skipped is None:
                    referrers.setdefault(link.key, key)
        self._tables.add_referrers(referrers)
        self._tables.set_leads(leads)

    def _is_relevant(self, outcome: str, relevance: float) -> bool:
        return outcome == Outcome.STORED and not self.importance.is_off_topic(relevance)

    def _weigh(self, key: int, state: PageState, visits: Sequence[PastVisit], was_in_corpus: bool) -> Weighed:
        outcome, relevance, checked_at, leads_to = state
        last, is_seed = visits[0], any(visit.is_seed for visit in visits)
        failures = next((count for count, visit in enumerate(visits) if visit.event in _ANSWERS), len(visits))
        if last.outcome in LINKS_ONLY:
            weight, failures = self.importance.of(key, last.outcome, relevance, is_seed, leads_to), 0
        elif outcome:
            weight = self.importance.of(key, outcome, relevance, is_seed, leads_to)
        elif is_seed and last.outcome != Outcome.REDIRECT:
            weight = 1.0
        else:
            transient = last.outcome in _TRANSIENT or last.status >= 500 or last.status in (408, 429)
            weight = SECOND_RATE * (transient and failures < TRIES)
        is_in_corpus = self._is_relevant(outcome, relevance)
        of_corpus = is_in_corpus or was_in_corpus
        if of_corpus and not is_in_corpus:
            # What has just put a page out of the corpus may have been a bad night.
            weight = max(weight, 1.0 if last.event == Event.CHANGED else SECOND_RATE)
        if outcome in PAGES and (last.outcome in INTERSTITIALS or last.outcome == Outcome.UNCONFIRMED):
            failures = max(1, failures - PERSISTENCE + 1)
        # After one failure, a page is as overdue as it was.
        since = checked_at if failures <= 1 and outcome in PAGES else last.fetched_at + rest_after(failures)
        return Weighed(key, since, min(8, round(-math.log2(weight))) if weight else None, of_corpus)

    def _estimate_rates(self, keys: Collection[int]) -> None:
        import numpy as np

        evidence = {
            key: evidence_of(_observations(visits))
            for some in _parts(keys)
            for key, visits in recent_visits(self.catalogue, some, REMEMBERED).items()
        }
        rates: list[tuple[int, bytes, int]] = []
        for host, pages in self._tables.evidence_by_host(keys).items():
            stored = self._tables.site_curve(host)
            curve = np.frombuffer(stored) if stored else np.zeros(len(RATES))
            if old := [msgspec.msgpack.decode(data, type=Evidence) for data in pages.values() if data]:
                curve = curve - site_curve(old)
            new = [evidence[key] for key in pages]
            curve = curve + site_curve(new)
            self._tables.set_site_curve(host, curve.tobytes())
            rates += zip(pages, map(msgspec.msgpack.encode, new), rate_classes(new, curve), strict=True)
        self._tables.set_rates(rates)

    def _queue(
        self, class_: PageClass, run: str, now: float, period: float
    ) -> Generator[Candidate, None, None]:
        rate, scale = RATES[class_.rate], 0.5 ** (class_.weight + class_.discount)
        with closing(self._tables.waiting(class_, math.inf if class_.announced else now, run)) as pages:
            for key, since in pages:
                days = math.inf if class_.announced else (now - since) / DAY
                stale = -math.expm1(-rate * days) * 0.5**class_.discount
                yield Candidate(scale * worth(rate, days, period), key, stale)


def _observations(visits: Sequence[PastVisit]) -> list[Observation]:
    return [
        Observation(visit.fetched_at, visit.event != Event.UNCHANGED, visit.modified_at)
        for visit in reversed(visits)
        if visit.event in _ANSWERS
    ]


def _parts(keys: Iterable[int]) -> Iterator[list[int]]:
    ordered = sorted(keys)
    return (ordered[start : start + _HISTORIES] for start in range(0, len(ordered), _HISTORIES))
