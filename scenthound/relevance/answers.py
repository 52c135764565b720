"""Answers, as the judge learns from them."""

from typing import NamedTuple

from scenthound.records import Record

#: What `why` calls the answers' part in a judgment.
EVIDENCE = "answers"


class Answer(NamedTuple):
    """That a page is on the topic, or that it is not.

    If the crawl has a page with the same key, that version is learned from. Else `page` itself is.
    """

    page: Record
    on_topic: bool
    asked: bool = False  # the page was put as a question, so it was not picked for what its answer would be
