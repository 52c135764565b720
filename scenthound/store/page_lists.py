"""Lists of a crawl's pages by relevance, and what they can be narrowed by. No record is decoded."""

import json
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from scenthound.errors import UsageError
from scenthound.store.catalogue import OUTCOME, Catalogue
from scenthound.store.search import Filters, filter_conditions, impossible_dates

#: In a list's language filter, the pages whose language is not known.
UNDETERMINED = "und"

_LIVE = "urls.kind = 'page' AND urls.outcome NOT IN ('', 'gone')"
_ROWS = f"""(
    SELECT urls.key AS key, host, language, coalesce(modified_at, fetched_at) AS date,
        urls.relevance AS relevance, {OUTCOME} = 'stored' AND urls.relevance >= ? AS in_corpus
    FROM urls CROSS JOIN visits ON id = iif(version, version, current) WHERE {{}}
)"""
_WITH_EVENT = (
    "urls.key IN (SELECT key FROM runs CROSS JOIN visits ON run_began = began "
    "WHERE name = ? AND event = ? AND NOT on_demand)"
)


class ListFilters(NamedTuple):
    """Which pages a list holds. Pages that are gone are only in the lists of a run's events."""

    in_corpus: bool | None = None
    site: str = ""  # these three as for a search
    since: str = ""
    until: str = ""
    language: str = ""
    keys: Collection[int] | None = None
    run: str = ""
    event: str = ""  # what that run's visit meant for the page: an `Event`


class Row(NamedTuple):
    """A page in a list."""

    key: int
    date: float  # its own, or else when it was fetched
    in_corpus: bool


class Facets(NamedTuple):
    """How many live pages each site and each language has, the most first."""

    sites: dict[str, int]
    languages: dict[str, int]


def count_in_and_out(catalogue: Catalogue, filters: ListFilters) -> tuple[int, int]:
    """How many pages pass the other filters and are in the corpus, and how many are not."""
    source, values = _source(catalogue, filters._replace(in_corpus=None))
    pages, inside = catalogue.db.execute(f"SELECT count(*), total(in_corpus) {source}", values).fetchone()
    return int(inside), pages - int(inside)


def list_rows(catalogue: Catalogue, filters: ListFilters, limit: int, offset: int = 0) -> list[Row]:
    """The most relevant first."""
    source, values = _source(catalogue, filters)
    query = f"SELECT key, date, in_corpus {source} ORDER BY relevance DESC, key LIMIT ? OFFSET ?"
    rows = catalogue.db.execute(query, [*values, limit, offset])
    return [Row(key, date, bool(in_corpus)) for key, date, in_corpus in rows]


def best_rows(catalogue: Catalogue, filters: ListFilters, limit: int) -> list[Row]:
    """As `list_rows`, but with the examples and the answered pages last, which were given and not found."""
    source, values = _source(catalogue, filters)
    query = f"SELECT key, date, in_corpus {source} ORDER BY relevance = 1, relevance DESC, key LIMIT ?"
    return [
        Row(key, date, bool(inside)) for key, date, inside in catalogue.db.execute(query, [*values, limit])
    ]


def list_keys(catalogue: Catalogue, filters: ListFilters) -> list[int]:
    """In ascending order. Keys are hashes, so the first ones are a fair sample."""
    source, values = _source(catalogue, filters)
    # One row, since each row that Python fetches has to wait its turn among the busy threads.
    (keys,) = catalogue.db.execute(f"SELECT json_group_array(key) {source}", values).fetchone()
    return sorted(json.loads(keys))


def facets(catalogue: Catalogue) -> Facets:
    source, values = _source(catalogue, ListFilters())
    sites, languages = Counter[str](), Counter[str]()
    for host, language, pages in catalogue.db.execute(
        f"SELECT host, language, count(*) {source} GROUP BY 1, 2", values
    ):
        sites[host] += pages
        languages[language or UNDETERMINED] += pages
    return Facets(dict(sites.most_common()), dict(languages.most_common()))


def revision(catalogue: Catalogue) -> int:
    """A number that changes whenever a page or its relevance does."""
    return catalogue.db.execute("SELECT max(revised) FROM urls").fetchone()[0] or 0


def stored_among(catalogue: Catalogue, keys: Collection[int]) -> set[int]:
    """Those of the keys that have a stored page, or redirect to one."""
    query = (
        "SELECT urls.key FROM json_each(?) CROSS JOIN urls ON urls.key = value "
        "LEFT JOIN urls AS target ON target.key = urls.redirects_to WHERE urls.version OR target.version"
    )
    return {key for (key,) in catalogue.db.execute(query, (json.dumps(list(keys)),))}


def _source(catalogue: Catalogue, filters: ListFilters) -> tuple[str, list[object]]:
    threshold = catalogue.selection(corpus=True).least
    values: list[object] = [threshold, *((filters.run, filters.event) if filters.run else ())]
    shared = Filters(filters.site, filters.since, filters.until, filters.keys)
    if mistake := impossible_dates(shared):
        raise UsageError(mistake)
    conditions, more = filter_conditions(shared, threshold)
    values += more
    if filters.language:
        conditions += " AND language = ?"
        values.append("" if filters.language == UNDETERMINED else filters.language)
    if filters.in_corpus is not None:
        conditions += " AND in_corpus" if filters.in_corpus else " AND NOT in_corpus"
    return f"FROM {_ROWS.format(_WITH_EVENT if filters.run else _LIVE)} WHERE 1{conditions}", values
