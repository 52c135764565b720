"""Pages as the lists show them."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from scenthound.judging.reasons import reason
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.export import page_id
from scenthound.store.judged import grounds, original_of
from scenthound.store.page_lists import Row
from scenthound.store.search import day_of, readable_text
from scenthound.store.snippets import SNIPPET_LENGTH

#: A shorter line is rather a heading, a byline or a label.
_SENTENCE = 80


class Standing(Struct):
    """Whether a page is in the corpus, and why."""

    in_corpus: bool
    why: str
    answer: bool | None  # whether the user has marked it as on the topic


class Entry(Standing):
    """A page in a list."""

    id: str
    url: str
    title: str
    site: str
    language: str
    date: str  # its own, or else the day it was fetched
    relevance: float
    outcome: Outcome
    opening: str


def standing_of(catalogue: Catalogue, page: Record, answers: Mapping[int, bool]) -> Standing:
    """An answer shows at once, also while the judging that follows it is under way."""
    selection = catalogue.selection(corpus=True)
    answer = answers.get(original_of(catalogue, page.key) or page.key)
    if answer is not None and page.outcome is Outcome.STORED:
        return Standing(answer, f"You marked it as {'on' if answer else 'off'} the topic.", answer)
    in_corpus = selection.holds(page.outcome, page.relevance)
    return Standing(in_corpus, reason(page, grounds(catalogue, page.key), in_corpus, selection.least), answer)


def entries_of(catalogue: Catalogue, rows: Iterable[Row], answers: Mapping[int, bool]) -> list[Entry]:
    entries = []
    for row in rows:
        if page := catalogue.page(row.key) or catalogue.record(row.key):
            standing = standing_of(catalogue, page, answers)
            entries.append(
                Entry(
                    standing.in_corpus,
                    standing.why,
                    standing.answer,
                    page_id(page.key),
                    page.url,
                    title_of(page),
                    page.host,
                    page.language,
                    day_of(row.date),
                    page.relevance,
                    page.outcome,
                    opening_of(page),
                )
            )
    return entries


def title_of(page: Record) -> str:
    return page.headline or page.title or page.url


def opening_of(page: Record, length: int = SNIPPET_LENGTH) -> str:
    """The text from its first sentence on, or else from after the title."""
    lines = readable_text(page)[:5000].split("\n")
    lines = [line for line in lines if line not in (page.title, page.headline)]
    first = next((place for place, line in enumerate(lines[:20]) if len(line) >= _SENTENCE), 0)
    text = " ".join(lines[first:])
    return text if len(text) <= length else text[: max(text.rfind(" ", 0, length), length - 30)] + "\u00a0…"
