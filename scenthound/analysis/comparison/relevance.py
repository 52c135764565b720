"""One yardstick of relevance for all the orderings: the user's labels, or else an estimate from the topic."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from scenthound.errors import UsageError
from scenthound.inputs.labels import read_labels
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Record
from scenthound.relevance.topic import Topic
from scenthound.store.key_set import KeySet

_YES = {"1", "1.0", "yes", "y", "true", "relevant"}
_NO = {"0", "0.0", "no", "n", "false", "irrelevant", "not relevant", "non-relevant", "other"}


class Judgements(NamedTuple):
    """Which pages count as relevant in a comparison, and on what basis."""

    relevant: Set[int]  # by key
    judged: Set[int]
    basis: str
    estimate: bool


def by_labels(path: str, wanted: Sequence[str], topic: str = "") -> Judgements:
    """Judge pages by the user's labels.

    A label also stands for those below it, as `Art` does for `Art.Music` and `Art/Music`.
    """
    labels = read_labels(path)
    counts = Counter(label for found in labels.values() for label in found)
    commonest = ", ".join(label for label, _ in counts.most_common(8)) + (" ..." if len(counts) > 8 else "")
    wanted = wanted or _evident(list(counts), topic)
    if not wanted:
        raise UsageError(f"{path} has several labels ({commonest}): say which is relevant with --label NAME")
    chosen: set[str] = set()
    for name in wanted:
        stem = name.strip().casefold()
        matches = {label for label in counts if f"{label.casefold()}.".startswith((f"{stem}.", f"{stem}/"))}
        if not matches:
            raise UsageError(f"no page in {path} has the label {name!r}; it has {commonest}")
        chosen |= matches
    relevant = {key for key, found in labels.items() if found & chosen}
    return Judgements(relevant, set(labels), f"labelled {', '.join(wanted)} in {path}", estimate=False)


def _evident(labels: list[str], topic: str) -> list[str]:
    if {label.casefold() for label in labels} <= _YES | _NO:
        return [label for label in labels if label.casefold() in _YES]
    return [label for label in labels if len(labels) == 1 or label.casefold() == topic.strip().casefold()]


def by_topic(records: Iterable[Record], topic: Topic, min_relevance: float) -> Judgements:
    """Judge every page anew by one topic.

    Stored relevances are not used: each ordering judged by its own model and its own frequencies.
    """
    relevant, judged = array("q"), array("q")
    for record in records:
        if record.outcome in PAGES:
            judged.append(record.key)
            if record.outcome is not Outcome.SOFT_404 and topic.relevance(record) >= min_relevance:
                relevant.append(record.key)
    return Judgements(
        KeySet(relevant),
        KeySet(judged),
        f"a relevance of {min_relevance:g} or more to the topic",
        estimate=True,
    )
