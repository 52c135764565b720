"""Why a page is in the corpus or not, in a sentence."""

from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store.answers import NAMED_MODEL, PERSON
from scenthound.store.judged import Grounds

#: Evidence that moves the log-odds by less is not worth naming.
_TELLING = 0.25
_LABELS = {
    "example": "It was given as an example.",
    "counter-example": "It was given as a counter-example.",
    "original": "It is judged like its original.",
}
#: The kinds of evidence that are named otherwise in a sentence.
_WORDS = {
    "answers": "your answers",
    "answers about similar pages": "your answers",
    "examples": "the examples",
    "meaning": "its meaning",
}


def evidence_name(kind: str) -> str:
    return _WORDS.get(kind, kind).replace("'", "’")


def reason(page: Record, grounds: Grounds | None, in_corpus: bool, threshold: float) -> str:
    """`threshold` is the relevance that the corpus asks for."""
    if page.outcome is Outcome.GONE:
        return "Its site no longer has it."
    if page.outcome is not Outcome.STORED:
        meaning = page.outcome.meaning.removeprefix("stored, ")
        is_copy = page.outcome in (Outcome.COPY, Outcome.NEAR_COPY) and page.copy_of
        return f"It is a copy of {page.copy_of}." if is_copy else f"{page.outcome.capitalize()}: {meaning}."
    if not threshold:
        return "This crawl keeps every original page."
    if grounds is None or grounds.decided_by is None:
        return "Rated when it was fetched, and not yet judged among the other pages."
    if grounds.decided_by in _LABELS:
        return _LABELS[grounds.decided_by]
    if grounds.decided_by == PERSON or grounds.decided_by.startswith(NAMED_MODEL):
        teacher = (
            grounds.decided_by.removeprefix(NAMED_MODEL) if grounds.decided_by != PERSON else "An answer"
        )
        return f"{teacher} said that it is {'on' if in_corpus else 'off'} the topic."
    sign = 1 if in_corpus else -1
    ranked = sorted(grounds.evidence, key=lambda kind: -sign * grounds.evidence[kind])
    telling = [evidence_name(kind) for kind in ranked[:2] if sign * grounds.evidence[kind] >= _TELLING]
    if not telling:
        return f"Its relevance is {'at least' if in_corpus else 'below'} {threshold:g}, with no one cause."
    return f"Judged {'on' if in_corpus else 'off'} the topic by {' and '.join(telling)}."
