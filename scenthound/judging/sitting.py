"""A sitting: a person or a model answers questions about a crawl's pages, and the corpus follows."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import islice
from typing import NamedTuple, Self

import msgspec

from scenthound.amounts import counted
from scenthound.errors import UsageError
from scenthound.inputs.answers import GivenAnswer
from scenthound.judging.answer_book import AnswerBook
from scenthound.judging.answer_files import take
from scenthound.judging.answers import outdated_notice
from scenthound.judging.judge_crawl import Occasion, description_of, judge_crawl, writable_folders
from scenthound.judging.passages import telling_passage
from scenthound.judging.precision import Precision, Sample, precision
from scenthound.judging.quick import HELD, QuickJudge
from scenthound.records import Record
from scenthound.store import teachable
from scenthound.store.answers import StoredAnswer, topic_hash
from scenthound.store.catalogue import Catalogue
from scenthound.store.export import page_id
from scenthound.store.folder import Folder
from scenthound.store.judgments import latest_judging
from scenthound.store.key_set import KeySet
from scenthound.store.last_questions import last_questions, save_questions
from scenthound.store.teachable import Shown

#: Up to so many pages, judging them all takes little longer than judging some.
SMALL_CRAWL = 2 * HELD
#: Answers are a fair sample of the questions if this share of those was answered, after a few skips.
MOSTLY, FREE_SKIPS = 0.75, 2


class Question(msgspec.Struct):
    """A page to say yes or no to: what `scenthound teach --next N --json` lists."""

    id: str
    url: str
    title: str
    passage: str
    marks: list[tuple[int, int]]  # where the topic's words are in `passage`
    relevance: float
    in_corpus: bool


class Moved(NamedTuple):
    """A page that has entered the corpus or left it."""

    url: str
    title: str
    relevance: float


class Movement(NamedTuple):
    """What an answer has done to the corpus. Each list begins with the page that moved furthest."""

    entered: list[Moved]
    left: list[Moved]
    corpus: int  # its size now


class Taught(msgspec.Struct):
    """What a sitting has done: what `scenthound teach --json` prints."""

    changed: int  # answers that it gave, changed or withdrew
    yes: int  # the answers that hold now, from all sittings
    no: int
    pages: int  # live originals
    corpus: int
    entered: int
    left: int
    precision: Precision | None  # if the latest answers were about a random sample
    notices: list[str]

    def __str__(self) -> str:
        return (
            f"{counted(self.yes + self.no, 'answer')} in all: {self.yes:,} yes and {self.no:,} no. "
            f"The corpus has {self.corpus:,} of {counted(self.pages, 'page')}: "
            f"{self.entered:,} entered it and {self.left:,} left."
        )


class Sitting:
    """One teacher's questions and answers. One thread at a time may use it; any number may be open.

    Each answer is on the drive, and with the workers, when its call returns, so a sitting may end at any
    moment. The pages are read once, when a question or a `Movement` is first needed.
    """

    def __init__(
        self,
        folders: Sequence[Folder],
        redis: str | None = None,
        model: str = "",
        occasion: Occasion | None = None,
    ) -> None:
        """`model` names the teacher, unless that is a person. `occasion` is that of its judgings."""
        self._model, self._occasion = model, occasion or Occasion()
        with ExitStack() as stack:
            self._catalogue = catalogue = stack.enter_context(Catalogue([one.path for one in folders]))
            if obstacle := why_unteachable(catalogue.folders[0]):
                raise UsageError(obstacle)
            self.folders, self._threshold = catalogue.folders, catalogue.selection(corpus=True).least
            self._corpus_before = self._corpus()
            self.description = description_of(catalogue)
            self.book = stack.enter_context(closing(AnswerBook(catalogue, redis)))
            self._resources = stack.pop_all()
        self._quick: QuickJudge | None = None
        self._listed: set[int] = set()
        self._skipped: set[int] = set()
        self._sample: Sample | None = None
        self._notices: list[str] = []
        self._history: list[int | list[StoredAnswer]] = []  # a skipped key, or what would undo an answer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    # Asking

    def questions(self, count: int, at_random: bool = False) -> list[Question]:
        """The unanswered pages whose answers would teach the most, or a random sample of the corpus."""
        self._refresh()
        if at_random:
            answered = self._answered()
            left = (key for key in self._drawn().keys if key not in answered and key not in self._skipped)
            keys = list(islice(left, count))
        else:
            keys = self._judge().questions(count, self._skipped)
            if not keys and self._judge().pages < teachable.count_originals(self._catalogue):
                self._quick = None
                keys = self._judge().questions(count, self._skipped)
            if not self._model:
                self._listed.update(keys)
                save_questions(self.folders[0], keys)
        return [self._question(page) for page in filter(None, map(self._catalogue.page, keys))]

    def question(self, url: str) -> Question:
        """The question about a page of the caller's choice."""
        return self._question(self.page(url))

    def page(self, url: str) -> Record:
        """The stored page that a URL leads to, through redirects and copies."""
        return self.book.page(url)

    # Answering

    def answer(self, url: str, on_topic: bool | None, at_random: bool = False) -> Movement:
        """Store an answer, or withdraw it with None, and judge the pages that it bears on."""
        self.give({url: on_topic}, at_random)
        return self.judge_quickly()

    def skip(self, url: str) -> None:
        """Do not ask about this page again in this sitting."""
        self._history.append(key := self.book.key_of(url))
        self._skipped.add(key)

    @property
    def steps(self) -> int:
        """How many answers and skips can be taken back."""
        return len(self._history)

    def undo(self) -> tuple[str, Movement] | None:
        """Take back this sitting's last answer or skip, and return its URL. None if there is none."""
        if not self._history:
            return None
        if isinstance(last := self._history[-1], int):
            self._skipped.discard(last)
            url = page.url if (page := self._catalogue.record(last)) else ""
        else:
            self.book.write(last)
            url = last[0].url
        self._history.pop()
        return url, self.judge_quickly()

    def give(
        self, answers: Mapping[str, bool | None], at_random: bool = False, rows: Sequence[GivenAnswer] = ()
    ) -> None:
        """Store a file's rows and answers by URL, all or none, and judge nothing yet.

        `at_random` is how the questions were asked.
        """
        self._refresh()
        taken, notices = take(rows, self._catalogue, self.book) if rows else ([], [])
        given = [*taken, *self.book.prepare(answers, self._model)]
        said = [answer for answer in given if answer.on_topic is not None]
        if at_random:
            # A script may answer one by one what it has listed at once, and each answer moves the corpus.
            self._drawn().mark(said, check=self.precision() is None)
        else:
            self._sample = None
            self._mark_as_asked(said)
        self.record(given)
        self._notices += notices

    def record(self, answers: Iterable[StoredAnswer]) -> None:
        """Store answers that are complete, such as another crawl's, and judge nothing yet."""
        if undoing := self.book.write(answers):
            self._history.append(undoing)

    # Judging

    def judge_quickly(self, wait: bool = False) -> Movement:
        """Judge the pages that the answers bear on most, within seconds on a crawl of any size.

        While another judging goes on, that is stored only by a later call, unless this one is to `wait`.
        """
        quick = self._judge()
        before = teachable.shown(self._catalogue, quick.judgments)
        with suppress(BlockingIOError):
            quick.store(writable_folders(self.folders), msgspec.structs.replace(self._occasion, wait=wait))
        return self._movement(before, quick.judgments)

    def finish(self, quick: bool = False) -> Taught:
        """Judge all pages by the answers, or with `quick` only those of a large crawl that they bear on."""
        self._refresh()
        if self.is_judging_due:
            if self.is_large and self._history:
                self.judge_quickly(wait=self._occasion.wait)
            if not (quick and self.is_large):
                judge_crawl(self.folders, msgspec.structs.replace(self._occasion, if_outdated=True))
        return self.outcome()

    @property
    def is_judging_due(self) -> bool:
        """Whether some pages have yet to be judged by the answers, also those of a killed sitting."""
        last = latest_judging(self.folders[0])
        return (
            bool(last and last.is_partial) or (last.answers if last else "") != self.book.holding().digest()
        )

    @property
    def is_large(self) -> bool:
        """Whether judging all pages takes more than seconds."""
        return teachable.count_originals(self._catalogue) > SMALL_CRAWL

    def outcome(self) -> Taught:
        """What the sitting has done so far."""
        self._catalogue.refresh()
        corpus, said = self._corpus(), [one.on_topic for one in self.book.holding().by_page.values()]
        stayed = sum(key in self._corpus_before for key in corpus)
        return Taught(
            len({one.key for step in self._history if isinstance(step, list) for one in step}),
            said.count(True),
            said.count(False),
            teachable.count_originals(self._catalogue),
            len(corpus),
            len(corpus) - stayed,
            len(self._corpus_before) - stayed,
            self.precision(),
            self.notices(),
        )

    def precision(self) -> Precision | None:
        own = (self.book.topic, self._model)
        return precision(one for one in self.book.log.all() if (one.topic, one.model) == own)

    def notices(self) -> list[str]:
        return list(filter(None, [*self._notices, outdated_notice(self.folders), self.book.unreached]))

    def _refresh(self) -> None:
        if topic_hash(self.folders[0].manifest().options) != self.book.topic:
            raise UsageError(f"the topic of {self.folders[0].path} has changed meanwhile: begin again")
        self._catalogue.refresh()

    def _judge(self) -> QuickJudge:
        if self._quick is None or self._quick.is_outgrown():
            self._quick = None  # so that two are never in memory
            self._quick = QuickJudge(self._catalogue, self.book.log)
        else:
            self._quick.update()
        return self._quick

    def _question(self, page: Record) -> Question:
        passage, marks = telling_passage(page, self.description)
        in_corpus = page.relevance >= self._threshold
        return Question(page_id(page.key), page.url, page.title, passage, marks, page.relevance, in_corpus)

    def _corpus(self) -> KeySet:
        return teachable.corpus_keys(self._catalogue, self._threshold)

    def _answered(self) -> set[int]:
        """The pages that a person or this teacher has answered."""
        return {key for key, one in self.book.holding().by_page.items() if one.model in ("", self._model)}

    def _drawn(self) -> Sample:
        """It stays as it is while its answers move the corpus, which would bias it."""
        if self._sample is None:
            run = "".join(last.name for last in self._catalogue.runs()[-1:])
            # The same until the next answer, so that a script or a reloaded page sees the same questions.
            self._sample = Sample(self._corpus(), self._answered(), run, seed=len(self.book.log.all()))
        return self._sample

    def _mark_as_asked(self, answers: Sequence[StoredAnswer]) -> None:
        """Whoever passes over many questions, say all that deserve a yes, has picked the others."""
        answered, listed = self._answered() | {one.key for one in answers}, last_questions(self.folders[0])
        done = self._listed & answered
        asked = done if len(done) >= MOSTLY * (len(done | self._skipped) - FREE_SKIPS) else set()
        if len(listed & answered) >= MOSTLY * len(listed) and not self._listed:
            asked = listed
        for answer in answers:
            answer.asked |= answer.key in asked

    def _movement(self, before: Mapping[int, Shown], after: Mapping[int, Shown]) -> Movement:
        was, now = ({key for key in before if of[key].relevance >= self._threshold} for of in (before, after))

        def moved(keys: set[int]) -> list[Moved]:
            ordered = sorted(keys, key=lambda key: (-abs(after[key].relevance - before[key].relevance), key))
            pages = filter(None, map(self._catalogue.page, ordered))
            return [Moved(page.url, page.title, after[page.key].relevance) for page in pages]

        corpus = self._corpus()
        others = len(corpus) - sum(key in corpus for key in before)
        return Movement(moved(now - was), moved(was - now), others + len(now))


def why_unteachable(folder: Folder) -> str:
    """Empty if the crawl can be taught."""
    path, manifest = folder.path, folder.manifest()
    if manifest.options.contexts_only:
        return f"{path} holds tables of contexts and no pages, so there is nothing to teach"
    if not (manifest.options.has_topic or "min_relevance" in manifest.settings):
        return f"{path} has no topic, so every page is in its corpus: `scenthound judge --topic` gives it one"
    return ""
