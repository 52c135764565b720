"""Answers, as the judge learns from them."""

from collections.abc import Sequence
from typing import NamedTuple

from scenthound.records import Record

#: Learning takes time by the cube of the answers, and gains little from more than these.
MAX_ANSWERS = 500


class Answer(NamedTuple):
    """That a page is on the topic, or that it is not.

    If the crawl has a page with the same key, that version is learned from. Else `page` itself is.
    """

    page: Record
    on_topic: bool
    asked: bool = False  # the page was put as a question, so it was not picked for what its answer would be


def learned_from(answers: Sequence[Answer]) -> list[Answer]:
    """All of them, or a fair sample of too many. Keys are hashes, so the least of them are one."""
    by_key = {answer.page.key: answer for answer in answers}
    return [by_key[key] for key in sorted(by_key)[:MAX_ANSWERS]]
