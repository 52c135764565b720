"""The review screen, and marking a page as on or off the topic."""

from typing import Any

from scenthound.contexts.matcher import Matcher
from scenthound.errors import UsageError
from scenthound.judging.sitting import Question
from scenthound.records import Record
from scenthound.store.page_lists import ListFilters, count_in_and_out
from scenthound.store.snippets import Snippet
from scenthound.ui.entries import opening_of, title_of
from scenthound.ui.visit import Page, Visit
from scenthound.web.urls import locate_page

_ANSWERS = {"yes": True, "no": False, "none": None}
#: Seconds that a question waits for the last answer to be learned from. Then one that is in hand is asked.
_PATIENCE = 0.1
_MAX_HEADINGS, _OPENING = 8, 400


async def review(visit: Visit) -> Page:
    """The next question, and the pages that the answers have moved."""
    if obstacle := visit.teaching_obstacle:
        return Page("review.html", {"question": None, "obstacle": obstacle})
    question, state, is_learning = await visit.crawl.teaching.review(None if visit.wants_json else _PATIENCE)
    answers = list(visit.answers.values())

    def view(matcher: Matcher) -> dict[str, Any]:
        catalogue = matcher.catalogue
        page = question and catalogue.page(locate_page(question.url).key)
        headings = page.metadata.headings if page and page.metadata else []
        about = (
            question
            and page
            and {
                "title": title_of(page),
                "passages": _passages(page, question),
                "headings": [one for one in dict.fromkeys(headings) if one != title_of(page)][:_MAX_HEADINGS],
            }
        )
        return {"about": about, "corpus": count_in_and_out(catalogue, ListFilters())[0]}

    read = await visit.crawl.read(view)
    data = {
        "question": question,
        "obstacle": "",
        "learning": is_learning,
        "yes": answers.count(True),
        "no": answers.count(False),
        "corpus": read["corpus"],
        "entered": [move.page._asdict() for move in state.entered],
        "left": [move.page._asdict() for move in state.left],
        "notices": state.notices,
    }
    options = visit.crawl.folder.manifest().options
    extras = {"state": state, "about": read["about"], "topic": options.topic or options.keyword}
    return Page("review.html", data, extras)


def _passages(page: Record, question: Question) -> list[Snippet]:
    """How the page begins, and where the topic's words meet if that is elsewhere."""
    opening, passage = opening_of(page, _OPENING), question.passage
    start = len(passage) - len(passage.lstrip("… "))
    if (at := opening.find(passage[start:][:80])) < 0:
        return [Snippet(opening, [])] + [Snippet(passage, question.marks)] * bool(question.marks)
    moved = [(first + at - start, last + at - start) for first, last in question.marks]
    return [Snippet(opening, [mark for mark in moved if mark[1] < len(opening) - 1])]


async def answer(visit: Visit) -> str:
    """Store the `answer` (yes, no, or none to withdraw it) for the page at `url`."""
    if (given := visit.text("answer")) not in _ANSWERS:
        raise UsageError(f"answer takes yes, no or none, not {given[:20]!r}")
    await visit.crawl.teaching.answer(visit.text("url"), _ANSWERS[given])
    return visit.onward("review")


async def skip(visit: Visit) -> str:
    """Pass over the question about `url`."""
    await visit.crawl.teaching.skip(visit.text("url"))
    return visit.url("review")


async def undo(visit: Visit) -> str:
    """Take back the last answer. All visitors share one sitting."""
    await visit.crawl.teaching.undo()
    return visit.url("review")
