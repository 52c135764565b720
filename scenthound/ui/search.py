"""The search page."""

from itertools import islice

from scenthound.contexts.matcher import Matcher
from scenthound.errors import UsageError
from scenthound.store.search import Filters, Results
from scenthound.ui.visit import PAGE_SIZE, Page, Visit

FIELDS = ("q", "keyword", "context", "site", "since", "until")
_MAX_SITES, _MAX_CHOICES = 50, 200


async def search(visit: Visit) -> Page:
    """The results for `q`, narrowed by `context`, `keyword`, `site`, `since` and `until`, by `page`."""
    asked = {name: visit.text(name) for name in FIELDS}
    number = visit.number("page", 1)

    def view(matcher: Matcher) -> Page:
        results, error, notice, choices = Results(), "", "", []
        try:
            keys, context = None, asked["context"]
            # The form keeps the keyword, so the context stays the same when words are added.
            if context and asked["q"] and not asked["keyword"]:
                asked["keyword"] = matcher.keyword_of(asked["q"], context)
            # Grouping takes far longer than searching, so it waits until contexts are asked for.
            if keyword := asked["keyword"]:
                choices = [context.name for context in matcher.contexts(keyword).contexts[:_MAX_CHOICES]]
            if context and keyword and not (keys := matcher.search.pages_declaring(context)):
                chosen = matcher.context(keyword, context)
                keys, notice, asked["context"] = chosen.keys, chosen.stands_in_for(context), chosen.name
            filters = Filters(asked["site"], asked["since"], asked["until"], keys)
            results = matcher.search.find(asked["q"], filters, PAGE_SIZE, (number - 1) * PAGE_SIZE)
        except UsageError as mistake:  # shown beside the form, which keeps what was typed
            error = str(mistake)
        data = {
            "total": results.total,
            "page": number,
            "results": results.hits,
            "sites": dict(islice(results.sites.items(), _MAX_SITES)),
            "note": results.note,
            "context_note": notice,
        }
        word = _ambiguous_word(matcher, asked["q"]) if results.total > 1 and not choices else ""
        extras = {"asked": asked, "choices": choices, "word": word}
        if error:
            return Page("search.html", data | {"error": error}, extras, status=400)
        return Page("search.html", data, extras)

    return await visit.crawl.read(view)


def _ambiguous_word(matcher: Matcher, query: str) -> str:
    """The query's one word, if that is a keyword with contexts to choose from."""
    word, *more = matcher.search.parts(query)
    return word.text if not more and len(word.text.split()) == 1 and matcher.count(word.text) > 1 else ""
