"""The full-text index: FTS5 tables in the catalogue, which follow its changes.

Each column holds the words as they stand, for phrases and keywords, and then their terms, for ranking.
The terms are the crawl's own, so search knows every language that the crawl does. An index of another
version is built anew.
"""

from collections.abc import Callable
from itertools import islice

from scenthound.outcomes import PAGES, Outcome
from scenthound.records import Kind, Metadata, Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.search_words import column, language_token
from scenthound.text.terms import count_terms

#: Copies would only repeat their originals among the results.
INDEXED = (PAGES | {Outcome.CONTEXT_ONLY}) - {Outcome.COPY, Outcome.SOFT_404}
#: BM25 levels off within a few mentions, so a title must count for many to make a difference.
RANK = "bm25(search_words, 30.0, 5.0, 1.0, 0.0)"

_VERSION = 2
#: Pages in one transaction. Other processes get their turn in between.
_BATCH = 250

_TABLES = """
DROP TABLE IF EXISTS search_pages;
DROP TABLE IF EXISTS search_words;
DROP TABLE IF EXISTS search_languages;
CREATE TABLE search_pages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER UNIQUE, host TEXT, date REAL, context TEXT
);
CREATE INDEX search_pages_by_context ON search_pages (context) WHERE context NOT NULL;
CREATE TABLE search_languages (language TEXT PRIMARY KEY, pages INTEGER);
CREATE VIRTUAL TABLE search_words USING fts5 (
    title, about, body, language,
    content = '', tokenize = "unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
);
INSERT INTO search_words (search_words, rank) VALUES ('hashsize', 33554432)
"""


def context_key(context: str) -> str:
    """A declared context's normal form, without differences of case or spacing."""
    return " ".join(context.casefold().split())


def backlog(catalogue: Catalogue) -> int:
    """How many URLs the index has yet to look at."""
    query = "SELECT count(*) FROM urls WHERE sequence > ?"
    return int(catalogue.db.execute(query, (max(0, index_cursor(catalogue)),)).fetchone()[0])


def index_cursor(catalogue: Catalogue) -> int:
    """How far the index is among the catalogue's changes; -1 if there is none yet."""
    return int(catalogue.fact("search cursor")) if catalogue.fact("search version") == _VERSION else -1


def ensure_index(catalogue: Catalogue) -> None:
    """Make the tables if they are missing, without filling them."""
    if index_cursor(catalogue) < 0:
        with catalogue.transaction():
            if index_cursor(catalogue) < 0:
                _start_afresh(catalogue)


def update_index(catalogue: Catalogue, go_on: Callable[[], bool] = lambda: True) -> None:
    """Index the catalogue's changes, for as long as `go_on` says. Several processes may do so at once."""
    ensure_index(catalogue)
    if backlog(catalogue):
        _drop_if_mostly_stale(catalogue)
    while go_on() and backlog(catalogue):
        ensure_index(catalogue)
        cursor = index_cursor(catalogue)
        changes = catalogue.changes(cursor, judgments=False)
        while go_on() and (batch := list(islice(changes, _BATCH))):
            with catalogue.transaction():
                if index_cursor(catalogue) != cursor:
                    break
                for change in batch:
                    _replace(catalogue, change.record)
                cursor = batch[-1].cursor
                catalogue.set_fact("search cursor", cursor)


def _start_afresh(catalogue: Catalogue) -> None:
    for statement in _TABLES.split(";"):
        catalogue.db.execute(statement)
    catalogue.set_fact("search version", _VERSION)
    catalogue.set_fact("search cursor", 0)
    catalogue.set_fact("search recount", 0)


def _drop_if_mostly_stale(catalogue: Catalogue) -> None:
    """Start afresh if most of the indexed words belong to old versions.

    An index without a copy of the text cannot delete. An old version only loses its row of pages.
    """
    if (cursor := index_cursor(catalogue)) < catalogue.fact("search recount", 0):
        return
    live, ever = catalogue.db.execute("SELECT count(*), coalesce(max(id), 0) FROM search_pages").fetchone()
    room = 2 * live + 100 - ever
    with catalogue.transaction():
        if room < 0:
            _start_afresh(catalogue)
        else:
            # A server asks every second, and counting a large crawl's pages would keep it busy. Each change
            # moves the cursor on, and takes at most 2 from the room.
            catalogue.set_fact("search recount", cursor + room // 2)


def _replace(catalogue: Catalogue, record: Record) -> None:
    db = catalogue.db
    db.execute("DELETE FROM search_pages WHERE key = ?", (record.key,))
    if record.kind is not Kind.PAGE or record.outcome not in INDEXED:
        return
    if record.outcome is Outcome.CONTEXT_ONLY and record.copy_of:
        return
    metadata, language = record.metadata or Metadata(), record.language or "en"
    date = record.fetched_at if record.modified_at is None else record.modified_at
    row = (record.key, record.host, date, context_key(metadata.context) or None)
    page = db.execute("INSERT INTO search_pages VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    about = "\n".join([metadata.context, metadata.description, *metadata.keywords])
    columns = (
        column(record.title, count_terms(record.title, language)),
        column(about, count_terms(about, language)),
        column(record.text or "\n".join(metadata.headings), record.terms),
        language_token(language),
    )
    names = "rowid, title, about, body, language"
    db.execute(f"INSERT INTO search_words ({names}) VALUES (?, ?, ?, ?, ?)", (page, *columns))
    db.execute(
        "INSERT INTO search_languages VALUES (?, 1) ON CONFLICT (language) DO UPDATE SET pages = pages + 1",
        (language,),
    )
