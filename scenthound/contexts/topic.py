"""One context of a keyword as a crawl's topic: what `crawl --keyword WORD --context TEXT` goes by."""

from collections.abc import Iterator
from contextlib import contextmanager

from scenthound.contexts.matcher import OTHER_USES, Context, Matcher
from scenthound.errors import UsageError
from scenthound.records import Record
from scenthound.relevance.topic import Description, Sample
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.search import readable_text
from scenthound.store.search_index import update_index

#: Inside a crawl's folder, this holds the crawls that were started from its contexts.
MORE = "more"
_WORDS, _EXAMPLES, _COUNTER_EXAMPLES, _START_URLS = 6, 8, 8, 20
_SAMPLE_TEXT = 2000


def describe(keyword: str, context: str, folder: Folder) -> Description:
    """The context's words and pages, with pages of the keyword's other meanings as counter-examples.

    Where no crawl knows that context, the two texts alone are the topic.
    """
    if not any(map(str.isalnum, keyword)):
        raise UsageError("--keyword needs a word")
    with _matcher(folder) as matcher:
        chosen = matcher.choose(keyword, context) if matcher else None
        if matcher is None or chosen is None:
            return Description(f"{keyword} {context}")
        return description_of(matcher, keyword, chosen)


def description_of(matcher: Matcher, keyword: str, chosen: Context) -> Description:
    # Authors word one meaning in many ways, so another declared context need not be another meaning.
    rivals = [
        other.keys[0]
        for other in matcher.contexts(keyword).contexts
        if not (other is chosen or other.declared or chosen.declared or other.name == OTHER_USES)
        and set(other.words).isdisjoint(chosen.words)
    ]
    own = [] if chosen.name == OTHER_USES else [chosen.name.replace(",", "")]
    words = dict.fromkeys(" ".join([keyword, *own, *chosen.words[:_WORDS]]).split())
    return Description(
        " ".join(words),
        examples=list(map(_sample, matcher.records(chosen.keys[:_EXAMPLES]))),
        counter_examples=list(map(_sample, matcher.records(rivals[:_COUNTER_EXAMPLES]))),
    )


def start_urls(keyword: str, context: str, folder: Folder) -> list[str]:
    """The context's best pages; none if there is no crawl to ask."""
    with _matcher(folder) as matcher:
        if matcher is None:
            return []
        return [
            record.url for record in matcher.records(matcher.context(keyword, context).keys[:_START_URLS])
        ]


def trusted_classes(folder: Folder) -> list[str]:
    """The address classes that the crawl which found the start URLs could reach.

    The user did not choose those URLs, so where their names lead by now must not open the guard.
    """
    source = _source(folder)
    return source.manifest().address_classes if source else []


def _source(folder: Folder) -> Folder | None:
    """The crawl in the folder, or else the nearest one whose folder holds it."""
    places = (Folder(path) for path in (folder.path, *folder.path.resolve().parents))
    return next((place for place in places if place.has_crawl() and place.segments.is_dir()), None)


@contextmanager
def _matcher(folder: Folder) -> Iterator[Matcher | None]:
    source = _source(folder)
    if source is None:
        yield None
        return
    with Catalogue([source.path]) as catalogue:
        update_index(catalogue)
        yield Matcher(catalogue)


def _sample(record: Record) -> Sample:
    return Sample(record.title, readable_text(record)[:_SAMPLE_TEXT], record.terms)
