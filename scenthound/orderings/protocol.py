"""What an ordering is. It only scores: it never touches the queue, Redis or Scrapy.

Every worker has an `Ordering`, which judges each page and rates its links. One that needs the whole
crawl's evidence also has a `Ranker`, which runs on one worker at a time and on another thread. The
two share no mutable state: notes travel from orderings to the ranker, and its model travels back.
Notes and models are plain data that MessagePack can hold.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from scenthound.frontier.contract import Merge, Rescore
from scenthound.records import Link, Record

if TYPE_CHECKING:
    from scenthound.options import Options
    from scenthound.relevance.answers import Answer
    from scenthound.relevance.topic import Topic


class Rating(NamedTuple):
    """What an ordering gives a URL: its score, and a value of the ordering's own."""

    score: float  # higher is fetched sooner
    state: float = 0.0  # comes back to `rate_links` when the URL has been fetched


class Evidence(NamedTuple):
    """One line of `scenthound why`."""

    name: str
    value: float
    detail: str = ""


class Rescoring(NamedTuple):
    """A ranker's new scores for queued URLs, and its boosts for hosts."""

    scores: Sequence[Rescore] = ()
    boosts: Mapping[str, float] | None = None  # by host, added to the score of each of its URLs


class Forecast(NamedTuple):
    """What a ranker expects of the queue."""

    rated: int  # the queued URLs that it has an opinion of
    relevant: float  # how many of those are on the topic
    of_others: float  # the share of other queued URLs that is
    next_hundred: float  # relevant pages in the next hundred requests, with those not found yet


@dataclass(frozen=True)
class Setting:
    """What an ordering is given to work with."""

    options: Options
    topic: Topic  # with the crawl's document frequencies, which grow as it goes
    now: float  # the run's clock at its start
    popularity: Mapping[int, float] = field(default_factory=dict)  # by URL key, 0 to 1 on a log scale
    site_popularity: Mapping[str, float] = field(default_factory=dict)  # by host, 0 to 1


class Ranker:
    """Follows the page log and re-scores what is queued."""

    def observe(self, note: Any) -> None:
        """Take in one page's note. Each is seen once, in the order of settling."""
        raise NotImplementedError

    def observe_seeds(self, seeds: Sequence[Link]) -> None:
        """Take in all the seeds, if they are ranked: see `Ordering.ranks_seeds`. A checkpoint needs none."""

    def observe_answers(self, answers: Sequence[Answer]) -> None:
        """Take in all the answers that hold, in place of the earlier ones. A checkpoint needs none."""

    def rescore(self) -> Rescoring:
        """The scores that changed. Called after every few notes, so heavy work must pace itself."""
        raise NotImplementedError

    def model(self, final: bool = False) -> Any:
        """What every worker's `Ordering.adopt` should get; None while there is too little news.

        `final` is set when the worker is about to leave.
        """
        return None

    def forecast(self) -> Forecast | None:
        """As of the latest model; None if it makes none."""
        return None

    def checkpoint(self) -> bytes:
        """All that `restore` needs to stand in for the notes seen so far."""
        raise NotImplementedError

    def restore(self, checkpoint: bytes) -> None:
        raise NotImplementedError

    def explain(self, link: Link) -> list[Evidence]:
        """The evidence behind a URL's score."""
        return []


class Ordering:
    """Rates the URLs that a crawl finds. Subclass this and write `rate_links`; the rest has defaults."""

    #: How ratings combine when a queued URL is found again.
    merge: ClassVar[Merge] = Merge.MAX
    #: The names that `--tune NAME=VALUE` may set, with their defaults.
    tunables: ClassVar[Mapping[str, float]] = {}
    #: The least and the greatest value of those tunables that have limits.
    ranges: ClassVar[Mapping[str, tuple[float, float]]] = {}
    #: Whether `prepare` has work to do.
    prepares = False
    #: Whether `rate_links` rates each link by itself and leaves none out, so known URLs can be spared it.
    rates_singly = False
    #: Whether seeds that outnumber the budget are rated by `rate_unlinked`, and wait their turn.
    ranks_seeds: ClassVar[bool] = False
    #: The most URLs that it wants queued.
    capacity: int | None = None

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.tuning = {**self.tunables, **setting.options.tune}

    def rate_seed(self, seeds: int) -> Rating:
        """For one of `seeds` start URLs. They are fetched first whatever their score."""
        return Rating(1.0)

    def rate_unlinked(self, link: Link) -> Rating:
        """For a URL from a sitemap, a feed, an access log or a long seed list."""
        return Rating(0.0)

    def rate_listed(self, link: Link, modified_at: float | None) -> Rating:
        """For a URL from a sitemap or a feed, with the date given there."""
        return self.rate_unlinked(link)

    def prepare(self, pages: Sequence[Record]) -> None:
        """Slow work on a batch of pages before they are judged. Runs off the event loop."""

    def judge(self, page: Record) -> float:
        """The page's relevance, from 0 to 1. Its `similarity` and `cosine` are set already."""
        return self.setting.topic.relevance(page)

    def rate_links(self, page: Record, links: Sequence[Link], own: Rating) -> Sequence[Rating | None]:
        """A rating for each link, or None to leave it out. `own` is the page's.

        `links` are all that may be followed, in page order, whether or not their URLs are known already.
        With `rates_singly`, known ones may be missing.
        """
        raise NotImplementedError

    def note(self, record: Record, links: Sequence[Link]) -> Any:
        """What the ranker should know of a finished page URL, whatever its outcome; None for nothing.

        `links` are those that were queued. A redirect's one link has taken over its rating.
        """
        return None

    def note_listing(self, listed: Sequence[tuple[Link, float | None]]) -> Any:
        """What the ranker should know of a sitemap's or a feed's URLs and dates; None for nothing."""
        return None

    def ranker(self) -> Ranker | None:
        return None

    def adopt(self, model: Any) -> None:
        """Take over the ranker's latest model."""

    def learned_terms(self) -> list[str]:
        """Words that the adopted model added to the topic, the strongest first."""
        return []
