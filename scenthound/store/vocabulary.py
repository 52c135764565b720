"""A crawl's terms, numbered in alphabetical order, in a temporary table."""

from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from scenthound.store.catalogue import Catalogue
from scenthound.store.term_counts import counted_pages, update_counts
from scenthound.text.tfidf import Frequencies

_TABLES = """
DROP TABLE IF EXISTS temp.vocabulary;
CREATE TEMP TABLE vocabulary (term TEXT PRIMARY KEY, id INTEGER, pages INTEGER) WITHOUT ROWID;
INSERT INTO vocabulary
    SELECT term, row_number() OVER (ORDER BY term ROWS CURRENT ROW) - 1, pages FROM term_counts
"""


class Vocabulary:
    """The terms and their document frequencies as they were when it was made. A catalogue has one."""

    def __init__(self, catalogue: Catalogue) -> None:
        update_counts(catalogue)
        self._db = db = catalogue.db
        db.execute("BEGIN")  # not IMMEDIATE, which would lock the catalogue too
        with db:
            self.pages = counted_pages(catalogue)
            for statement in _TABLES.split(";"):
                self.size = db.execute(statement).rowcount

    def look_up(self, terms: Iterable[str]) -> tuple[dict[str, int], Frequencies]:
        """The numbers and the frequencies of those of the terms that it has."""
        ids, counts = self._db.execute(
            "SELECT json_group_object(term, vocabulary.id), json_group_object(term, pages) "
            "FROM json_each(?) CROSS JOIN vocabulary ON term = value",
            (msgspec.json.encode(sorted(terms)).decode(),),
        ).fetchone()
        return msgspec.json.decode(ids), Frequencies(self.pages, msgspec.json.decode(counts))

    def __iter__(self) -> Iterator[tuple[int, str, int]]:
        """Each term's number, the term, and how many pages have it."""
        return self._db.execute("SELECT id, term, pages FROM vocabulary ORDER BY term")

    def counts(self) -> Iterator[int]:
        """How many pages have each term, by its number."""
        return chain.from_iterable(self._db.execute("SELECT pages FROM vocabulary ORDER BY term"))
