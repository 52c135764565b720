"""Answers in the frontier, by which they reach the workers and the folders on every machine."""

from collections.abc import Sequence

import msgspec

from scenthound.frontier.contract import Frontier
from scenthound.frontier.shared import Value
from scenthound.store.answers import StoredAnswer

#: The last word of a person and of a model on each page, in the order of writing. Withdrawals are among them.
ANSWERS = Value("answers", list[StoredAnswer])
#: Only so many of the latest keep their pages' text there, and steer the crawl by it.
MAX_STEERING = 200


def exchange_answers(frontier: Frontier, own: Sequence[StoredAnswer], topic: str) -> list[StoredAnswer]:
    """Add a folder's answers on this topic to the frontier's, and return them all."""
    own = [answer for answer in own if answer.topic == topic]
    if not own:
        return ANSWERS.get(frontier) or []

    def merge(shared: list[StoredAnswer]) -> None:
        ordered = sorted((*shared, *own), key=lambda answer: (answer.identity, bool(answer.excerpt)))
        latest = {(one.topic, one.key, bool(one.model)): one for one in ordered}
        shared[:] = sorted(latest.values(), key=lambda answer: answer.identity)
        with_text = [at for at, answer in enumerate(shared) if answer.excerpt]
        with_text.sort(key=lambda at: (shared[at].topic == topic, not shared[at].model))
        for at in with_text[:-MAX_STEERING]:
            shared[at] = msgspec.structs.replace(shared[at], excerpt=b"")

    return ANSWERS.update(frontier, merge, first=[])
