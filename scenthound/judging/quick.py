"""Judge the pages that answers bear on most, at once, without reading the whole crawl for each answer."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, zip_longest

from scenthound.judging.answers import Answers
from scenthound.judging.judge_crawl import Occasion, description_of, new_judging, store_draft
from scenthound.relevance.answers import EVIDENCE, Answer
from scenthound.relevance.labels import EXAMPLES
from scenthound.store import teachable
from scenthound.store.answers import AnswerLog
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder, all_locked
from scenthound.store.judgment_draft import Draft
from scenthound.store.judgments import LOCK, MODEL, ORIGINAL, latest_judging
from scenthound.store.teachable import Shown

#: The most pages that are held. The learner keeps all of so many.
HELD = 1600
#: They are chosen anew once the crawl has grown by this factor.
OUTGROWN = 1.2
#: A smaller change is not stored, unless it takes the page across the corpus's line.
LEAST_CHANGE = 0.02
_LINKS_AN_ANSWER = 100


class QuickJudge:
    """Holds a bounded set of a crawl's pages, and knows what the latest answers make of each.

    A page's relevance is its stored one, moved as far as the answers since that judging move the learner's.
    So a sample that is unlike the whole crawl does not shift judgments that no answer bears on.
    """

    def __init__(self, catalogue: Catalogue, log: AnswerLog) -> None:
        from scenthound.relevance.learner import Learner

        self._catalogue, self._log = catalogue, log
        options, self._threshold = catalogue.manifest.options, catalogue.selection(corpus=True).least
        answers = Answers(catalogue, log.all())
        teaching = answers.teaching()
        self.pages = teachable.count_originals(catalogue)
        keys = self._chosen(teaching)
        self._learner = Learner(
            filter(None, map(catalogue.page, keys)),
            description_of(catalogue),
            options.semantic_model if options.semantic else None,
            teaching,
        )
        self._known = {*keys, *teachable.shown(catalogue, answers.by_page)}
        self._judged_at: int | None = None  # the time of the last judging that `_base` takes in
        self._base: dict[int, Shown] = {}
        self._before: dict[int, float] = {}  # the learner's opinions by the answers that `_base` knew
        self._learned: str | None = None  # the digest of the answers that the learner has
        self.judgments: dict[int, Shown] = {}
        self.update()

    def is_outgrown(self) -> bool:
        """Whether the crawl has grown much since the pages were chosen, or another page has been answered."""
        if teachable.count_originals(self._catalogue) > OUTGROWN * self.pages:
            return True
        others = Answers(self._catalogue, self._log.all()).by_page.keys() - self._known
        return bool(teachable.shown(self._catalogue, others))

    def questions(self, count: int, skip: Collection[int]) -> list[int]:
        examples = (key for key, base in self._base.items() if base.decided_by in EXAMPLES)
        return self._learner.questions(count, {*skip, *examples, *self._answers.by_page})

    def update(self) -> None:
        """Take in the answers and the judgings that have been stored since, and set `judgments`."""
        self._answers = answers = Answers(self._catalogue, self._log.all())
        self._follow_judgings()
        if answers.digest() != self._learned:
            self._learner.learn(answers.teaching())
            self._learned = answers.digest()
        self._base |= teachable.shown(self._catalogue, answers.by_page.keys() - self._base.keys())
        now = self._learner.relevance()
        self.judgments = {key: self._moved(key, base, now.get(key)) for key, base in self._base.items()}
        for key, answer in answers.by_page.items():
            if key in self._base and not (answer.model and self._base[key].decided_by in EXAMPLES):
                evidence = self._base[key].evidence
                self.judgments[key] = Shown(float(bool(answer.on_topic)), answer.decided_by, evidence)

    def store(self, writable: Sequence[Folder], occasion: Occasion) -> None:
        """Store `judgments` as a judging of some pages. It may raise BlockingIOError: see `Occasion.wait`."""
        for folder in writable:
            folder.upgrade()
        with all_locked(writable, LOCK, occasion.wait):
            self._catalogue.refresh()
            self.update()
            stored = teachable.shown(self._catalogue, self.judgments)
            news = {key: new for key, old in stored.items() if _differs(new := self.judgments[key], old)}
            if not news:
                return
            draft = Draft(self._catalogue, news.keys())
            draft.put(
                (key, new.relevance, new.decided_by or MODEL, new.evidence) for key, new in news.items()
            )
            draft.follow_originals()
            judging = new_judging(self._catalogue, occasion, self._answers, self.pages)
            judging.is_partial = True
            store_draft(draft, judging, self._catalogue.folders, writable)
            self._judged_at = judging.written_at
        self._catalogue.refresh()

    def _chosen(self, teaching: Sequence[Answer]) -> list[int]:
        """The answered pages, and then by turns: their neighbours, the doubtful, the likeliest and any."""
        catalogue = self._catalogue
        if self.pages <= HELD:
            return teachable.fair_sample(catalogue, HELD)
        answered = [answer.page.key for answer in reversed(teaching)]
        links = (
            [link.key for link in answer.page.links if link.at >= 0][:_LINKS_AN_ANSWER]
            for answer in reversed(teaching)
        )
        linked = list(_by_turns(*links))
        live = teachable.shown(catalogue, [*answered, *linked])
        others = _by_turns(
            teachable.beside(catalogue, answered, HELD // 4),
            [key for key in linked if key in live],
            teachable.nearest_to(catalogue, self._threshold, HELD),
            teachable.likeliest(catalogue, HELD // 8),
            teachable.fair_sample(catalogue, HELD),
        )
        return list(islice(dict.fromkeys(chain((key for key in answered if key in live), others)), HELD))

    def _last_judged_at(self) -> int:
        judgings = filter(None, map(latest_judging, self._catalogue.folders))
        return max((judging.written_at for judging in judgings), default=0)

    def _follow_judgings(self) -> None:
        """Start from the stored judgments again, if another's judging has changed them."""
        if (judged_at := self._last_judged_at()) == self._judged_at:
            return
        self._catalogue.refresh()
        judgings = filter(None, map(latest_judging, self._catalogue.folders))
        as_of = max((judging.answers_as_of for judging in judgings), default=0)
        known = Answers(self._catalogue, [one for one in self._log.all() if one.written_at <= as_of])
        self._learner.learn(known.teaching())
        self._learned, self._before, self._judged_at = known.digest(), self._learner.relevance(), judged_at
        self._base = teachable.shown(self._catalogue, {*self._before, *self._base, *known.by_page})

    def _moved(self, key: int, base: Shown, now: float | None) -> Shown:
        """A page's judgment, were it not answered. `now` is the learner's opinion, if it holds the page."""
        if base.decided_by in EXAMPLES:
            return base
        if base.decided_by not in (MODEL, ORIGINAL, None):  # by an answer, which may have been withdrawn
            return Shown(self._at_fetching(key) if now is None else now, MODEL, base.evidence)
        if now is None or (before := self._before.get(key, now)) == now:
            return base
        shift = _log_odds(now) - _log_odds(before)
        # The relevance at fetching is a rougher opinion than the learner's own.
        relevance = 1 / (1 + math.exp(-_log_odds(base.relevance) - shift)) if base.decided_by else now
        crosses = (relevance >= self._threshold) != (base.relevance >= self._threshold)
        if abs(relevance - base.relevance) < LEAST_CHANGE and not crosses:
            return base
        if not base.decided_by and abs(now - before) < LEAST_CHANGE:
            return base
        evidence = base.evidence | {EVIDENCE: round(base.evidence.get(EVIDENCE, 0.0) + shift, 2)}
        return Shown(round(relevance, 4), MODEL, evidence)

    def _at_fetching(self, key: int) -> float:
        return next((one.relevance for one in reversed(self._catalogue.history(key)) if one.terms), 0.0)


def _differs(new: Shown, old: Shown) -> bool:
    return (new.relevance, new.decided_by or MODEL) != (old.relevance, old.decided_by or MODEL)


def _by_turns(*lists: Sequence[int]) -> Iterator[int]:
    return (key for turn in zip_longest(*lists) for key in turn if key is not None)


def _log_odds(chance: float) -> float:
    bounded = min(0.9999, max(0.0001, chance))
    return math.log(bounded / (1 - bounded))
