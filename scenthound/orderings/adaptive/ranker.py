"""The part of the adaptive ordering that runs on one worker: it fits the models and re-scores the queue."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from statistics import mode
from typing import TYPE_CHECKING, Any

import msgspec

from scenthound.frontier.contract import Rescore
from scenthound.orderings.adaptive.memory import MAX_BYTES, MAX_PAGES, Memory
from scenthound.orderings.adaptive.notes import Listed, Note
from scenthound.orderings.adaptive.score import UNKNOWN, Formula
from scenthound.orderings.adaptive.weights import Weights
from scenthound.orderings.protocol import Evidence, Forecast, Ranker, Rescoring
from scenthound.records import Link

if TYPE_CHECKING:
    from scenthound.orderings.adaptive.answers import Answered
    from scenthound.orderings.adaptive.estimate import Estimate
    from scenthound.orderings.adaptive.meaning import Embeddings
    from scenthound.orderings.adaptive.sent import SentScores
    from scenthound.orderings.adaptive.shortlist import Shortlist
    from scenthound.relevance.answers import Answer

#: Between two fits a crawl grows by the first share at most while it is young, and then by the second.
GROWTH, LATER_GROWTH, YOUNG = 0.4, 1.0, 400
#: And by no more pages than this. Each fit takes all notes: fewer pages cost more CPU, and more cost memory.
LONGEST_INTERVAL = 1600
#: The most pages that a regression is fitted to.
MAX_EXAMPLES = 300
#: A forecast is corrected by this many of the latest requests. Its own weights count as so many finds.
RESULTS, PRIOR_RESULTS = 100, 5


class AdaptiveRanker(Ranker):
    """Fits the page and link models to the notes at intervals, and re-scores the queue by them."""

    def __init__(
        self, formula: Formula, weights: Weights, embeddings: Embeddings | None, fits: float
    ) -> None:
        self._formula, self._weights, self._embeddings = formula, weights, embeddings
        self._interval = min(LONGEST_INTERVAL, max(1.0, formula.setting.options.max_pages / fits))
        self._memory = Memory()
        self._estimate: Estimate | None = None
        self._fitted_at = self._scored_at = self._shared_at = 0  # in notes seen
        self._news = 0  # bytes of notes since the last fit
        self._sent: SentScores | None = None
        self._given: list[tuple[Note, int]] = []
        self._results: deque[tuple[float, bool]] = deque(maxlen=RESULTS)
        self._seeds: list[Listed] = []
        self._shortlist: Shortlist | None = None
        self._lists_changed = False
        self._answered: list[Answered] = []
        self._is_taught = False  # the answers have changed since the queue was scored

    def observe(self, note: Any) -> None:
        decoded = msgspec.msgpack.decode(note, type=Note)
        self._memory.add(decoded)
        self._lists_changed |= bool(decoded.listed)
        self._news += len(note)
        if self._news > MAX_BYTES or len(self._memory.notes) > 2.5 * MAX_PAGES:  # catching up on a long log
            self._memory.forget(self._fit().worth())

    def observe_seeds(self, seeds: Sequence[Link]) -> None:
        if len(seeds) > len(self._seeds):  # seeds are only ever added
            self._seeds, self._lists_changed = [Listed(link) for link in seeds], True

    def observe_answers(self, answers: Sequence[Answer]) -> None:
        if answers or self._answered:
            from scenthound.orderings.adaptive.answers import as_answered

            self._answered = as_answered(
                answers, self._answered, self._formula.setting.topic, self._embeddings
            )
            self._is_taught, self._shared_at = True, -1

    def rescore(self) -> Rescoring:
        if not (self._is_due() or self._is_taught) or self._knows_nothing():
            return Rescoring()
        from scenthound.orderings.adaptive.sent import SentScores

        self._is_taught, self._scored_at = False, self._memory.seen
        estimate, self._sent = self._fit(), self._sent or SentScores()
        # Those that have lost their place on the shortlist go back among the rest.
        dropped = self._shortlist.links(self._sent.dropped(estimate)) if self._shortlist else []
        changes = self._sent.changes(estimate, top=100 + int(3 * self._interval))
        changes += (Rescore(to.key, to.host, self._formula.score(to.key, to.host, UNKNOWN)) for to in dropped)
        self._memory.forget(estimate.worth())
        return Rescoring(changes)

    def model(self, final: bool = False) -> Any:
        if final and self._memory.notes and self._memory.seen > self._fitted_at:
            self._fit()
        if self._estimate is None or self._shared_at == self._fitted_at:
            return None
        self._shared_at = self._fitted_at
        model = self._estimate.pages.model()
        model.learned = self._estimate.learned_terms()
        model.wasteful = self._estimate.wasteful_patterns()
        return msgspec.msgpack.encode(model)

    def forecast(self) -> Forecast | None:
        if self._estimate is None or not self._formula.setting.options.has_topic:
            return None
        return self._estimate.chances.forecast(self.correction())

    def correction(self) -> float:
        """The relevant pages that the latest requests gave, over those that their chances promised."""
        found, promised = sum(hit for _, hit in self._results), sum(chance for chance, _ in self._results)
        return (found + PRIOR_RESULTS) / (promised + PRIOR_RESULTS)

    def checkpoint(self) -> bytes:
        return msgspec.msgpack.encode(self._memory)

    def restore(self, checkpoint: bytes) -> None:
        self._memory = msgspec.msgpack.decode(checkpoint, type=Memory)
        self._lists_changed = bool(self._memory.listed or self._seeds)

    def explain(self, link: Link) -> list[Evidence]:
        from scenthound.orderings.adaptive.evidence import evidence

        if self._knows_nothing():
            return []
        current = self._estimate if self._fitted_at == self._memory.seen and not self._shortlist else None
        return evidence(current or self._fit(link.key), link)

    def _is_due(self) -> bool:
        growth = GROWTH if self._scored_at < YOUNG else LATER_GROWTH
        pages = max(1.0, min(self._interval, self._scored_at * growth))
        # With large notes it is due sooner, or `observe` would forget pages whose links were never scored.
        return self._memory.seen - self._scored_at >= pages or self._news > 0.75 * MAX_BYTES

    def _knows_nothing(self) -> bool:
        return not (self._memory.notes or self._memory.listed)

    def _fit(self, wanted: int | None = None) -> Estimate:
        """`wanted` is the key of a URL to rate even if it is listed and shows no promise."""
        # numpy and scipy are loaded only now, when the first pages are in.
        from scenthound.orderings.adaptive.estimate import Estimate, sample_note
        from scenthound.orderings.adaptive.shortlist import Shortlist

        about = self._formula.setting.topic.description
        samples = [*((one, 0) for one in about.counter_examples), *((one, 1) for one in about.examples)]
        for sample, label in samples[len(self._given) :]:
            note = sample_note(sample)
            if self._embeddings:
                [note.vector] = self._embeddings.of_pages([sample])
            self._given.append((note, label))
        axes = self._embeddings.axes(about) if self._embeddings else None
        self._memory.follow_redirects()
        if self._lists_changed:
            self._shortlist = self._shortlist or Shortlist(self._formula.setting.topic, self._embeddings)
            self._shortlist.follow([*self._seeds, *self._memory.listed.values()], self._language())
            self._lists_changed = False
        listed = [self._shortlist.note(self._memory, self._estimate, wanted)] if self._shortlist else []
        # The last fit goes before the next is made, which else would take twice the memory.
        promised, self._estimate = self._estimate.promised() if self._estimate else None, None
        self._estimate = Estimate(
            self._memory,
            self._formula,
            self._weights,
            self._given,
            listed,
            axes,
            MAX_EXAMPLES,
            self._answered,
        )
        if promised:
            self._results.extend(self._estimate.results(*promised))
        self._fitted_at, self._news = self._memory.seen, 0
        return self._estimate

    def _language(self) -> str:
        """That of most pages, since a URL does not show its own."""
        given = self._formula.setting.topic.description.language
        return given or mode(
            [note.language for note in self._memory.notes.values() if note.language] or ["en"]
        )
