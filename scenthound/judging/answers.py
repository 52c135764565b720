"""The stored answers as a judging uses them: as labels for their own pages, and to learn from."""

import shlex
from collections.abc import Iterable, Sequence

import msgspec
import xxhash

from scenthound.amounts import counted
from scenthound.relevance.answers import Answer
from scenthound.relevance.labels import Label
from scenthound.store.answers import AnswerLog, StoredAnswer, standing, topic_hash
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.judged import original_of

#: The model learns from so many answers at most, a person's before a model's. Each is final for its page.
MAX_TEACHING = 500
#: The share of its terms that a page keeps when it moves.
SAME_PAGE = 0.5


class Answers:
    """The answers that hold for a crawl's topic, each by the page that its URL leads to now."""

    def __init__(self, catalogue: Catalogue, stored: Sequence[StoredAnswer]) -> None:
        self._catalogue = catalogue
        holding = standing(stored, topic_hash(catalogue.manifest.options))
        placed = [(self._page_of(answer), answer) for answer in holding]
        # The last wins: a person's answer, then one for the page's own URL, then the latest.
        self.by_page = dict(sorted(placed, key=lambda pair: (not pair[1].model, pair[0] == pair[1].key)))
        self.as_of = stored[-1].written_at if stored else 0

    def digest(self) -> str:
        """A hash of what they say; empty if there are none."""
        said = sorted((key, one.on_topic, one.model, one.was_asked) for key, one in self.by_page.items())
        return xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(said)) if said else ""

    def labels(self, examples: dict[int, Label]) -> dict[int, Label]:
        """By key. A person's answer beats an --example, and that beats a model's answer."""
        return examples | {
            key: Label(answer.decided_by, float(bool(answer.on_topic)))
            for key, answer in self.by_page.items()
            if not (answer.model and key in examples)
        }

    def teaching(self) -> list[Answer]:
        found: list[Answer] = []
        for key, answer in reversed(self.by_page.items()):
            if (page := self._catalogue.page(key) or answer.page()) and page.terms:
                found.append(Answer(page, bool(answer.on_topic), answer.was_asked))
                if len(found) == MAX_TEACHING:
                    break
        return found[::-1]

    def _page_of(self, answer: StoredAnswer) -> int:
        """An answer follows a page that has moved, but not a redirect to another, such as the home page."""
        key = original_of(self._catalogue, answer.key) or answer.key
        if key == answer.key or not (then := answer.page()) or not (now := self._catalogue.page(key)):
            return key
        return key if len(then.terms.keys() & now.terms.keys()) >= SAME_PAGE * len(then.terms) else answer.key


def of_other_topics(stored: Sequence[StoredAnswer], topic: str) -> list[StoredAnswer]:
    """The answers for the last other topic that had any, less those for pages that were answered anew."""
    answered = {answer.key for answer in stored if answer.topic == topic and not answer.model}
    for other in dict.fromkeys(answer.topic for answer in reversed(stored) if answer.topic != topic):
        if holding := standing(stored, other):
            return [answer for answer in holding if answer.key not in answered]
    return []


def outdated_notice(folders: Iterable[Folder]) -> str:
    """What to tell the user if answers were given for another topic than the crawl's; else nothing."""
    first, *others = folders
    stored, topic = AnswerLog([first, *others]).all(), topic_hash(first.manifest().options)
    answered = {answer.key for answer in standing(stored, topic)}
    if not (outdated := [one for one in of_other_topics(stored, topic) if one.key not in answered]):
        return ""
    path = shlex.quote(str(first.path))
    return (
        f"What was answered for another topic no longer applies: {counted(len(outdated), 'answer')}. "
        f"`scenthound teach {path} --labels {path}` carries that over."
    )
