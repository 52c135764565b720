"""Lists of a crawl's pages by relevance, and what they can be narrowed by. No record is decoded.

Each connection keeps a narrow temporary table for them, which follows the catalogue. Going through the
catalogue's own tables takes ten times as long, and a shared one would have to wait for the other writers.
"""

import json
from collections import Counter
from collections.abc import Collection
from itertools import chain
from typing import NamedTuple

from scenthound.errors import UsageError
from scenthound.store.catalogue import OUTCOME, Catalogue
from scenthound.store.key_set import KeySet
from scenthound.store.search import Filters, filter_conditions, impossible_dates

#: In a list's language filter, the pages whose language is not known.
UNDETERMINED = "und"

_TABLES = """
PRAGMA temp.cache_size = -32000;
DROP TABLE IF EXISTS temp.listed;
CREATE TEMP TABLE listed (
    key INTEGER PRIMARY KEY, host TEXT, language TEXT, date REAL, relevance REAL, is_original, is_live
);
CREATE INDEX temp.listed_by_relevance ON listed (relevance DESC, key);
CREATE INDEX temp.listed_by_facets ON listed (is_live, host, language)
"""
_TAKE_IN = f"""
REPLACE INTO listed
SELECT urls.key, host, language, coalesce(modified_at, fetched_at), urls.relevance, {OUTCOME} = 'stored',
    urls.outcome NOT IN ('', 'gone')
FROM urls CROSS JOIN visits ON id = iif(version, version, current) WHERE urls.kind = 'page' AND {{}}
"""
_WITH_EVENT = (
    "key IN (SELECT key FROM runs CROSS JOIN visits ON run_began = began "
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


def list_keys(catalogue: Catalogue, filters: ListFilters) -> KeySet:
    """Keys are hashes, so the first ones are a fair sample."""
    source, values = _source(catalogue, filters)
    # Many in a row, since each row that Python fetches has to wait its turn among the busy threads.
    rows = catalogue.db.execute(f"SELECT json_group_array(key) {source} GROUP BY key & 15", values)
    return KeySet(chain.from_iterable(json.loads(keys) for (keys,) in rows))


def facets(catalogue: Catalogue) -> Facets:
    _follow(catalogue)
    sites, languages = Counter[str](), Counter[str]()
    for host, language, pages in catalogue.db.execute(
        "SELECT host, language, count(*) FROM listed WHERE is_live = 1 GROUP BY 1, 2"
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
    """The FROM and WHERE of a query on the pages that pass the filters, and the values for them."""
    threshold = catalogue.selection(corpus=True).least
    shared = Filters(filters.site, filters.since, filters.until, filters.keys)
    if mistake := impossible_dates(shared):
        raise UsageError(mistake)
    conditions, values = filter_conditions(shared, threshold)
    if filters.language:
        conditions += " AND language = ?"
        values.append("" if filters.language == UNDETERMINED else filters.language)
    if filters.in_corpus is not None:
        conditions += " AND in_corpus" if filters.in_corpus else " AND NOT in_corpus"
    _follow(catalogue)
    # The plus keeps SQLite from going by the index of facets, which would be no shorter.
    chosen, named = (_WITH_EVENT, [filters.run, filters.event]) if filters.run else ("+is_live", [])
    rows = "(SELECT *, is_original AND relevance >= ? AS in_corpus FROM listed)"
    return f"FROM {rows} WHERE {chosen}{conditions}", [threshold, *named, *values]


def _follow(catalogue: Catalogue) -> None:
    db = catalogue.db
    db.execute("CREATE TEMP TABLE IF NOT EXISTS listed_to (one PRIMARY KEY, first_visit, revision)")
    # Visits get new ids when the catalogue is rebuilt.
    (first,), now = db.execute("SELECT min(id) FROM visits").fetchone(), revision(catalogue)
    known = db.execute("SELECT first_visit, revision FROM listed_to").fetchone()
    if known == (first, now):
        return
    if known and known[0] == first:
        db.execute(_TAKE_IN.format("revised > ?"), (known[1],))
    else:
        *table, by_relevance, by_facets = _TABLES.split(";")
        for statement in (*table, _TAKE_IN.format("1"), by_relevance, by_facets):
            db.execute(statement)
    db.execute("REPLACE INTO listed_to VALUES (1, ?, ?)", (first, now))
