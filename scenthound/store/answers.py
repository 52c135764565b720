"""Answers on disk: one file of frames, to which any number of processes append.

Nothing in it is ever changed. A later answer for the same page and topic replaces an earlier one, and a
person's beats a model's. A frame that a kill has cut short is passed over, and costs no other.
"""

import fcntl
import os
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
import xxhash

from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store import frames
from scenthound.store.folder import Folder
from scenthound.store.logs import read_log
from scenthound.store.syncing import sync_directory, sync_file

#: What a judgment's `decided_by` is for a person's answer, and what it begins with for a model's.
PERSON, NAMED_MODEL = "person", "model:"
#: How much of a page an answer keeps: characters of text, and terms.
MAX_TEXT, MAX_TERMS = 4000, 600


class Draw(NamedTuple):
    """The corpus from which a question was drawn at random."""

    run: str
    corpus: int
    confirmed: int  # its pages that the user had said yes to. None of those is drawn


class StoredAnswer(msgspec.Struct, omit_defaults=True):
    """That a page is on the topic, or that it is not. It is the stored format: add, never change."""

    key: int
    url: str
    on_topic: bool | None  # None withdraws the earlier answer
    topic: str  # see `topic_hash`
    model: str = ""  # the name of the model that gave it; empty for a person
    content_hash: str = ""  # of the version that was answered
    title: str = ""
    excerpt: bytes = b""  # see `excerpt_of`; empty if the crawl did not have the page
    draw: Draw | None = None
    written_at: int = 0  # nanoseconds since the epoch. It orders the answers
    asked: bool = False  # the page was put as a question, and not picked for what its answer would be

    @property
    def decided_by(self) -> str:
        return NAMED_MODEL + self.model if self.model else PERSON

    @property
    def was_asked(self) -> bool:
        return bool(self.asked or self.model or self.draw)

    @property
    def identity(self) -> tuple[int, int, str]:
        """What tells it from all others, also once it has been copied to another folder."""
        return self.written_at, self.key, self.model

    def page(self) -> Record | None:
        """Enough of the page to learn from, whether or not the crawl still has it."""
        return msgspec.msgpack.decode(self.excerpt, type=Record) if self.excerpt else None


def excerpt_of(page: Record) -> bytes:
    kept = Record(page.url, page.key, page.host, Outcome.STORED, "", page.fetched_at)
    kept.title, kept.text, kept.language = page.title, page.text[:MAX_TEXT], page.language
    kept.terms = dict(Counter(page.terms).most_common(MAX_TERMS))
    return msgspec.msgpack.encode(kept)


def answer_about(page: Record, on_topic: bool, topic: str, model: str = "") -> StoredAnswer:
    facts = (page.content_hash, page.title, excerpt_of(page) if page.terms else b"")
    return StoredAnswer(page.key, page.url, on_topic, topic, model, *facts)


def topic_hash(options: Options) -> str:
    """Names the topic that an answer is about. What only refines a topic's words leaves it the same."""
    words = " ".join(f"{options.topic} {options.keyword} {options.context}".casefold().split())
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(words or sorted(options.example)))


def standing(answers: Iterable[StoredAnswer], topic: str) -> list[StoredAnswer]:
    """Of answers in the order of writing, the one that holds for each page: the models', then a person's."""
    latest = latest_answers(answers, topic)
    by_person = {answer.key for answer in latest if not answer.model}
    by_models = [answer for answer in latest if answer.model and answer.key not in by_person]
    return by_models + [answer for answer in latest if not answer.model]


def latest_answers(answers: Iterable[StoredAnswer], topic: str) -> list[StoredAnswer]:
    """As `standing`, but in the order of writing, and with the models' answers that a person's beat."""
    latest: dict[tuple[int, bool], StoredAnswer] = {}
    for answer in answers:
        if answer.topic == topic:
            latest.pop(place := (answer.key, bool(answer.model)), None)
            if answer.on_topic is not None:
                latest[place] = answer
    return list(latest.values())


class AnswerLog:
    """The answers in some folders. Each call reads only what has been appended since the last."""

    def __init__(self, folders: Sequence[Folder]) -> None:
        self._offsets = {folder.answers: 0 for folder in folders}
        self._known: dict[tuple[int, int, str], StoredAnswer] = {}
        self._ordered: list[StoredAnswer] = []

    def all(self) -> list[StoredAnswer]:
        """Every answer ever given, for any topic, in the order of writing."""
        has_news = False
        for path, offset in self._offsets.items():
            for answer, end in read_log(path, offset, StoredAnswer):
                if answer.excerpt or answer.identity not in self._known:
                    self._known[answer.identity] = answer
                self._offsets[path], has_news = end, True
        if has_news:
            self._ordered = [self._known[identity] for identity in sorted(self._known)]
        return self._ordered

    def standing(self, topic: str) -> list[StoredAnswer]:
        return standing(self.all(), topic)

    def append(self, folder: Folder, answers: Iterable[StoredAnswer]) -> None:
        """Store new answers in one of the folders, as of now. It returns once they are on the drive."""
        self._write(folder, list(answers), are_new=True)

    def copy(self, folder: Folder, answers: Iterable[StoredAnswer]) -> None:
        """Store those of another folder's answers that are not here yet, with their own times."""
        self.all()
        self._write(folder, [one for one in answers if one.identity not in self._known], are_new=False)

    def _write(self, folder: Folder, answers: list[StoredAnswer], are_new: bool) -> None:
        if not answers:
            return
        with open(folder.answers, "ab", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if are_new:
                # They must sort after those that they replace, also if the clock was set back.
                first = max([time.time_ns(), *(last.written_at + 1 for last in self.all()[-1:])])
                answers = [
                    msgspec.structs.replace(answer, written_at=first + number)
                    for number, answer in enumerate(answers)
                ]
            size = file.seek(0, os.SEEK_END)
            content = b"".join(frames.enclose(msgspec.msgpack.encode(one), one.written_at) for one in answers)
            remaining = memoryview(content)
            try:
                while remaining:
                    remaining = remaining[file.write(remaining) :]
                sync_file(file.fileno())
            except OSError as error:
                file.truncate(size)
                raise OSError(error.errno, error.strerror, str(folder.answers)) from None
            if not size:
                sync_directory(folder.path)
