"""The tree's pages: category, keyword, context and links."""

import asyncio
from collections.abc import Callable
from typing import Any

from scenthound.contexts import taxonomy
from scenthound.contexts.matcher import MAX_GROUPED, Context, Contexts, Matcher
from scenthound.contexts.more_like_this import wish_for
from scenthound.contexts.subcrawls import later_crawls
from scenthound.contexts.taxonomy import Category, taxonomy_in_force
from scenthound.ui.visit import PAGE_SIZE, NotFoundError, Page, Visit

_EXAMPLES = 3
#: Grouping this many pages can take up to a second. A visitor waits for it so many seconds.
_SLOW_PAGES, _PATIENCE = 200, 0.1
#: A category with its keywords' counts and the categories below it, as the JSON has it.
Branch = dict[str, Any]


async def tree(visit: Visit) -> Page:
    """The keywords that are common in this crawl, and the category tree."""
    root = _taxonomy(visit)

    def view(matcher: Matcher) -> Page:
        data: dict[str, Any] = {
            "pages": matcher.search.page_count(),
            "common_keywords": _with_counts(matcher.common_keywords, matcher),
            "categories": [_branch(category, matcher) for category in root.children],
            "crawls": [path.name for path in later_crawls(visit.crawl.folder)],
            "mistakes": root.mistakes,
        }
        branches = data["categories"]
        return Page("tree.html", data, {"root": root, "held": _held(branches), "empty": _empty(branches)})

    return await visit.crawl.read(view)


async def category(visit: Visit) -> Page:
    """The keywords of the category `name`, each with the number of pages that carry it."""
    root = _taxonomy(visit)
    found = root.find(visit.text("name"))
    if found is None or found is root:
        raise NotFoundError(f"there is no category {visit.text('name')!r}")
    branch = await visit.crawl.read(lambda matcher: _branch(found, matcher))
    parts = {"held": _held([branch]), "empty": _empty([branch])}
    return Page("category.html", branch, {"root": root, "place": found, **parts})


async def keyword(visit: Visit) -> Page:
    """The contexts of the keyword `word`, by `page`."""
    number = visit.number("page", 1)

    def view(matcher: Matcher) -> Page:
        known = matcher.contexts(visit.text("word"))
        contexts = [
            _about(context) | {"examples": matcher.links(known.keyword, context.keys[:_EXAMPLES])}
            for context in known.contexts[(number - 1) * PAGE_SIZE :][:PAGE_SIZE]
        ]
        data = {
            "keyword": known.keyword,
            "pages": known.pages,
            "ungrouped": known.pages - sum(len(context.keys) for context in known.contexts),
            "total": len(known.contexts),
            "page": number,
            "contexts": contexts,
        }
        return Page("keyword.html", data, _position(visit, known) | {"max_grouped": MAX_GROUPED})

    return await _once_grouped(visit, visit.text("word"), view)


async def context(visit: Visit) -> Page:
    """The links of one `context` of a `keyword`, by `page`."""
    number = visit.number("page", 1)

    def view(matcher: Matcher) -> Page:
        known = matcher.contexts(visit.text("keyword"))
        chosen = matcher.choose(known.keyword, visit.text("context"))
        if chosen is None:
            raise NotFoundError(f"{known.keyword!r} has no context like {visit.text('context')!r}")
        links = matcher.links(known.keyword, chosen.keys[(number - 1) * PAGE_SIZE :][:PAGE_SIZE])
        data = {"keyword": known.keyword, **_about(chosen), "page": number, "links": links}
        data["note"] = chosen.stands_in_for(visit.text("context"))
        return Page("context.html", data, _position(visit, known) | {"chosen": chosen})

    return await _once_grouped(visit, visit.text("keyword"), view)


async def _once_grouped(visit: Visit, keyword: str, view: Callable[[Matcher], Page]) -> Page:
    """The view, or while a common keyword's pages are being grouped, a page that waits for it."""
    crawl = visit.crawl
    # That page's own refresh does wait, since a growing crawl could have it group anew each time.
    is_refresh, crawl.grouping = crawl.grouping == keyword, None
    pages = 0 if visit.wants_json or is_refresh else await crawl.read(lambda matcher: matcher.count(keyword))
    if pages >= _SLOW_PAGES:
        work = asyncio.ensure_future(crawl.read(lambda matcher: matcher.contexts(keyword)))
        work.add_done_callback(lambda done: done.cancelled() or done.exception())  # the view will raise it
        if not (await asyncio.wait([work], timeout=_PATIENCE))[0]:
            crawl.grouping = keyword
            return Page("grouping.html", {"keyword": keyword, "pages": pages})
    return await crawl.read(view)


def add_keywords(visit: Visit) -> str:
    """Add `keywords` to a `category` of the tree, which may be a new one."""
    added = visit.crawl.agent.add_keywords(visit.text("category"), visit.text("keywords"))
    if len(added) == 1:
        return visit.url("keyword", word=added[0], category=visit.text("category"))
    return visit.url("category", name=visit.text("category"))


def remove_keyword(visit: Visit) -> str:
    """Remove a `keyword` from a `category`."""
    visit.crawl.agent.edit_taxonomy(taxonomy.remove_keyword, visit.text("category"), visit.text("keyword"))
    return visit.url("category", name=visit.text("category"), edit=1)


def rename_category(visit: Visit) -> str:
    """Give a `category` another `name`."""
    visit.crawl.agent.edit_taxonomy(taxonomy.rename_category, visit.text("category"), visit.text("name"))
    return visit.url("category", name=visit.text("name"))


def remove_category(visit: Visit) -> str:
    """Remove a `category` from the tree."""
    visit.crawl.agent.edit_taxonomy(taxonomy.remove_category, visit.text("category"))
    return visit.url("browse")


async def crawl_more(visit: Visit) -> str:
    """Add `pages` to the budget, and spend them on pages like this `context` of a `keyword`."""
    keyword, context, pages = visit.text("keyword"), visit.text("context"), visit.number("pages", 100)
    if not (keyword and context):
        raise NotFoundError("a crawl needs a keyword and its context")
    wish = await visit.crawl.read(lambda matcher: wish_for(matcher, keyword, context))
    await asyncio.to_thread(visit.crawl.agent.crawl_more, wish, pages)
    return visit.url("live")


def _taxonomy(visit: Visit) -> Category:
    return taxonomy_in_force(visit.crawl.agent.taxonomy_path)


def _position(visit: Visit, known: Contexts) -> dict[str, Any]:
    """Where in the tree the visitor is."""
    root, word = _taxonomy(visit), known.keyword.casefold()
    holders = [category for category in root.walk() if word in map(str.casefold, category.keywords)]
    named = root.find(visit.text("category"))
    return {"root": root, "place": named if named in holders else next(iter(holders), None), "known": known}


def _with_counts(keywords: list[str], matcher: Matcher) -> list[dict[str, Any]]:
    return [{"keyword": keyword, "pages": matcher.count(keyword)} for keyword in keywords]


def _branch(category: Category, matcher: Matcher) -> Branch:
    return {
        "name": category.name,
        "category": category.label,
        "keywords": _with_counts(category.keywords, matcher),
        "categories": [_branch(child, matcher) for child in category.children],
    }


def _held(branches: list[Branch]) -> list[Branch]:
    """The branches with only the keywords that pages carry. Those with the most pages come first."""
    held = []
    for branch in branches:
        keywords = sorted((one for one in branch["keywords"] if one["pages"]), key=lambda one: -one["pages"])
        below = _held(branch["categories"])
        if pages := sum(one["pages"] for one in keywords + below):
            held.append(branch | {"keywords": keywords, "categories": below, "pages": pages})
    return sorted(held, key=lambda branch: -branch["pages"])


def _empty(branches: list[Branch]) -> list[Branch]:
    """Each category at any depth that has keywords without pages, or has nothing at all."""
    empty = []
    for branch in branches:
        unused = [one for one in branch["keywords"] if not one["pages"]]
        if unused or not (branch["keywords"] or branch["categories"]):
            empty.append(branch | {"keywords": unused})
        empty += _empty(branch["categories"])
    return empty


def _about(context: Context) -> dict[str, Any]:
    return {
        "context": context.name,
        "declared": context.declared,
        "words": context.words,
        "pages": len(context.keys),
    }
