"""Take answers out of a crawl, and give those of a file or of another crawl to one."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from scenthound.amounts import counted
from scenthound.errors import UsageError
from scenthound.inputs.answers import GivenAnswer, read_answers
from scenthound.judging.answer_book import AnswerBook
from scenthound.judging.answers import of_other_topics
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store.answers import (
    NAMED_MODEL,
    AnswerLog,
    StoredAnswer,
    answer_about,
    excerpt_of,
    standing,
    topic_hash,
)
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.text.languages import detect_language
from scenthound.text.terms import count_page
from scenthound.web.urls import locate_page

#: What is listed of an answer, and what an export in JSON adds so that it teaches without the page.
COLUMNS = ("url", "label", "title", "by", "asked", "answered_at")
CONTENT = ("content_hash", "language", "text", "terms")


class Taken(NamedTuple):
    """The answers of a file or a crawl, ready to be stored."""

    answers: list[StoredAnswer]
    notices: list[str]


def answer_rows(catalogue: Catalogue, answers: Sequence[StoredAnswer]) -> Iterator[dict[str, Any]]:
    """With the keys in COLUMNS and CONTENT, in the order of answering."""
    for answer in sorted(answers, key=lambda answer: answer.written_at):
        page = answer.page() or _excerpted(catalogue.page(answer.key)) or _unread(answer.url)
        yield {
            "url": answer.url,
            "label": "yes" if answer.on_topic else "no",
            "title": page.title or answer.title,
            "by": answer.decided_by,
            "asked": answer.was_asked,
            "answered_at": datetime.fromtimestamp(answer.written_at / 1e9, UTC).isoformat(timespec="seconds"),
            "content_hash": answer.content_hash,
            **{name: getattr(page, name) for name in CONTENT[1:]},
        }


def read_given(source: str | Path, taker: Sequence[Folder] = ()) -> list[GivenAnswer]:
    """The answers in a file or a crawl's folder. To itself, a crawl gives those for its earlier topic."""
    if str(source) == "-" or not (path := Path(source).expanduser()).is_dir():
        return read_answers(source)
    is_own = any(folder.path.resolve() == path.resolve() for folder in taker)
    with Catalogue([folder.path for folder in taker] if is_own else [path]) as catalogue:
        stored, topic = AnswerLog(catalogue.folders).all(), topic_hash(catalogue.manifest.options)
        if not (answers := (of_other_topics if is_own else standing)(stored, topic)):
            raise UsageError(f"{source} has no answers for {'an earlier' if is_own else 'its'} topic")
        rows = answer_rows(catalogue, answers)
        return [msgspec.convert(row | {"label": row["label"] == "yes"}, GivenAnswer) for row in rows]


def take(given: Sequence[GivenAnswer], catalogue: Catalogue, book: AnswerBook) -> Taken:
    """Each answer is about the crawl's own page, if it has that one."""
    holding = book.holding().by_page
    answers: dict[int, StoredAnswer] = {}
    unknown = []
    for one in given:
        key = book.key_of(one.url)
        model = one.by.removeprefix(NAMED_MODEL) if one.by.startswith(NAMED_MODEL) else ""
        if (old := holding.get(key)) and old.model == model and old.on_topic == one.label:
            continue
        if old and old.model == model:  # someone has corrected a model's row in an export
            model = ""
        if (page := catalogue.page(key)) is None:
            unknown.append(one.url)
        answer = answer_about(page or _page_in(one), one.label, book.topic, model)
        answer.asked = one.asked
        if model:  # the model has seen that version, and may be asked about another
            answer.content_hash = one.content_hash or answer.content_hash
        earlier = answers.setdefault(answer.key, answer)
        if earlier.on_topic != answer.on_topic:
            raise UsageError(f"{one.url} is the same page as {earlier.url}, which has the opposite answer")
    notice = "Not stored in this crawl: {}, such as {}. Such an answer holds once its page is fetched."
    notices = [notice.format(counted(len(unknown), "answered page"), unknown[0])] if unknown else []
    return Taken(list(answers.values()), notices)


def _page_in(given: GivenAnswer) -> Record:
    page = _unread(given.url)
    page.title, page.text, page.terms, page.content_hash = (
        given.title,
        given.text,
        given.terms,
        given.content_hash,
    )
    page.language = given.language or (detect_language(given.text) if given.text else "")
    if given.text and not given.terms:
        count_page(page)
    return page


def _unread(url: str) -> Record:
    address = locate_page(url)
    return Record(address.url, address.key, address.host, Outcome.STORED, "", 0.0)


def _excerpted(page: Record | None) -> Record | None:
    return page and msgspec.msgpack.decode(excerpt_of(page), type=Record)
