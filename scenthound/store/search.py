"""Full-text search of a crawl's pages, ranked by BM25."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from msgspec import Struct

from scenthound.amounts import counted
from scenthound.errors import UsageError
from scenthound.outcomes import Outcome
from scenthound.records import Metadata, Record
from scenthound.store.catalogue import OUTCOME, Catalogue
from scenthound.store.search_index import RANK, context_key, ensure_index
from scenthound.store.search_keywords import spellings
from scenthound.store.search_query import Part, as_written_expression, expression, is_compound, parse
from scenthound.store.search_words import all_of, any_of
from scenthound.store.snippets import Span, exact_mentions, lowered, merged, snippet

#: How many pages show whether a word is a name.
_WITNESSES = 9
# CROSS keeps SQLite from walking the pages and asking the full-text index about each one.
_MATCHES = "FROM search_words CROSS JOIN search_pages ON id = search_words.rowid WHERE search_words MATCH ?"


class Filters(NamedTuple):
    """Limits on the pages that a search may return."""

    site: str = ""  # a host; its subdomains count, and without a port all its ports
    since: str = ""  # an ISO date or time
    until: str = ""  # likewise; a date includes its day
    keys: Collection[int] | None = None  # the pages of a context
    corpus: bool = False


class Hit(Struct):
    """A page that a search found."""

    url: str
    title: str
    site: str
    date: str  # the page's own, or else the day it was fetched
    score: float
    stored: bool  # False if only its table of contexts is
    snippet: str
    marks: list[Span]  # where the words are in the snippet
    relevance: float = 0.0  # to the crawl's topic


class Results(Struct):
    """A slice of a search's hits, with counts over all its matches."""

    total: int = 0
    hits: list[Hit] = []
    sites: dict[str, int] = {}  # matches by host, the most first
    note: str = ""  # why there are no hits


class Search:
    """Queries on the full-text index.

    Reads the index as it stands; `search_index.update_index` brings it up to date.
    """

    def __init__(self, catalogue: Catalogue) -> None:
        ensure_index(catalogue)
        self._catalogue = catalogue
        query = "SELECT language FROM search_languages ORDER BY pages DESC, language"
        self.languages = [row[0] for row in catalogue.db.execute(query)] or ["en"]
        self._spellings: dict[str, list[str]] = {}

    def find(
        self,
        words: str,
        filters: Filters | None = None,
        limit: int = 20,
        offset: int = 0,
        any_word: bool = False,
    ) -> Results:
        """Pages with all the words, or any. "Quotes" ask for an exact phrase, and -word leaves pages out."""
        filters = filters or Filters()
        conditions, values = filter_conditions(filters, self._catalogue.selection(corpus=True).least)
        parts = self.parts(words)
        wanted = [part for part in parts if not part.unwanted]
        if not wanted:
            return Results(note=_nothing_wanted(words, parts))
        db, values = self._catalogue.db, [expression(parts, self.languages, any_word), *values]
        by_site = f"SELECT host, count(*) {_MATCHES}{conditions} GROUP BY host ORDER BY 2 DESC, 1"
        sites = dict(db.execute(by_site, values))
        if not (total := sum(sites.values())):
            return Results(note=impossible_dates(filters) or self._why_none(parts))
        best = f"SELECT key, date, {RANK} {_MATCHES}{conditions} ORDER BY 3, key LIMIT ? OFFSET ?"
        rows = db.execute(best, [*values, min(limit, total), min(offset, total)]).fetchall()
        hits = [
            _hit(record, wanted, date, -rank)
            for key, date, rank in rows
            if (record := self._catalogue.record(key))
        ]
        past_the_end = f"the results end before this page: there {'is' if total == 1 else 'are'} {total:,}"
        return Results(total, hits, sites, past_the_end if offset >= total else "")

    def parts(self, words: str) -> list[Part]:
        return parse(words, self.languages[0])

    def marker(self, words: str, language: str) -> Callable[[str], list[Span]]:
        """A function that finds what a query wants in a text, in order and without overlaps."""
        wanted = [part for part in self.parts(words) if not part.unwanted]
        return lambda text: merged(span for part in wanted for span in part.mentions(lowered(text), language))

    def pages_with(self, keyword: str) -> Iterator[tuple[int, str | None]]:
        """The key and declared context of each page that has the keyword, the best first."""
        query = f"SELECT key, context {_MATCHES} ORDER BY {RANK}, key"
        return self._catalogue.db.execute(query, (self._keyword_clause(keyword),))

    def count(self, keyword: str) -> int:
        return self._count(self._keyword_clause(keyword))

    def page_count(self) -> int:
        return int(self._catalogue.db.execute("SELECT count(*) FROM search_pages").fetchone()[0])

    def pages_declaring(self, context: str) -> list[int]:
        query = "SELECT key FROM search_pages WHERE context = ?"
        return [key for (key,) in self._catalogue.db.execute(query, (context_key(context),))]

    def sample(self, size: int) -> list[int]:
        """The lowest keys. Keys are hashes, so the sample is fair, and much the same as the crawl grows."""
        query = "SELECT key FROM search_pages ORDER BY key LIMIT ?"
        return [key for (key,) in self._catalogue.db.execute(query, (size,))]

    def keyword_mentions(self, keyword: str, text: str, language: str) -> list[Span]:
        """Where a text has the keyword, in order and without overlaps."""
        text = lowered(text)
        if self._is_inflected(keyword):
            return merged(span for part in _words(keyword) for span in part.mentions(text, language))
        return exact_mentions(self._spelled(keyword), text)

    def _is_inflected(self, keyword: str) -> bool:
        """Whether a keyword is matched by its stem, and not by its spelling."""
        return self.languages[0] != "en" or not re.search("[A-Za-z]", keyword)

    def _keyword_clause(self, keyword: str) -> str:
        if self._is_inflected(keyword) and (words := _words(keyword)):
            return all_of(word.expression(self.languages) for word in words)
        return any_of(map(as_written_expression, self._spelled(keyword)))

    def _spelled(self, keyword: str) -> list[str]:
        if keyword not in self._spellings:
            is_word = keyword[-1:].isalpha() and not is_compound(keyword.replace("-", " "))
            self._spellings[keyword] = (
                spellings(keyword, self._count_spelling, self._texts_with) if is_word else [keyword]
            )
        return self._spellings[keyword]

    def _count(self, clause: str) -> int:
        return int(self._catalogue.db.execute(f"SELECT count(*) {_MATCHES}", (clause,)).fetchone()[0])

    def _count_spelling(self, spelling: str) -> int:
        return self._count(as_written_expression(spelling))

    def _texts_with(self, spelling: str) -> list[str]:
        query = f"SELECT key {_MATCHES} ORDER BY key LIMIT {_WITNESSES}"
        keys = self._catalogue.db.execute(query, (as_written_expression(spelling),)).fetchall()
        return [readable_text(record) for (key,) in keys if (record := self._catalogue.record(key))]

    def _why_none(self, parts: Sequence[Part]) -> str:
        wanted = [part for part in parts if not part.unwanted]
        if missing := [part.text for part in wanted if not self._count(part.expression(self.languages))]:
            return f"no page has {' or '.join(f'“{text}”' for text in missing)}"
        if unfiltered := self._count(expression(parts, self.languages)):
            return f"the filters leave out the {counted(unfiltered, 'page')} with these words"
        if len(wanted) < len(parts) and self._count(expression(wanted, self.languages)):
            return "every page with these words also has one that is to be left out"
        return "no page has all of these words, though each is on some page"


def day_of(seconds: float) -> str:
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).date().isoformat()


def readable_text(record: Record) -> str:
    """The main text, or the words of the table of contexts where that is all there is."""
    about = record.metadata or Metadata()
    lines = (about.context, about.description, ", ".join(about.keywords), " · ".join(about.headings))
    return record.text or "\n".join(filter(None, lines))


def _hit(record: Record, parts: Sequence[Part], date: float, score: float) -> Hit:
    text, language = readable_text(record), record.language or "en"
    low = lowered(text)
    found = [part.mentions(low, language) for part in parts]
    stored = record.outcome is not Outcome.CONTEXT_ONLY
    return Hit(
        record.url,
        record.title,
        record.host,
        day_of(date),
        score,
        stored,
        *snippet(text, found),
        record.relevance,
    )


def _words(keyword: str) -> list[Part]:
    return [Part.of_word(word) for word in keyword.split() if any(map(str.isalnum, word))]


def _nothing_wanted(words: str, parts: Sequence[Part]) -> str:
    if parts:
        return f"-{parts[0].text} only leaves pages out: add a word that they must have, or put it in quotes"
    return "a search needs a letter or a digit" if words.strip() else ""


def impossible_dates(filters: Filters) -> str:
    """Why no page can pass the filters' dates; empty if some could."""
    since, until = filters.since.strip(), filters.until.strip()
    if since and until and _moment(since, "since") >= _end_of(until):
        return f"no date is both since {since} and until {until}: swap the two"
    return ""


def _end_of(until: str) -> float:
    return _moment(until, "until") + (86_400 if len(until.strip()) <= 10 else 1)


def filter_conditions(filters: Filters, threshold: float) -> tuple[str, list[object]]:
    sql = ""
    values: list[object] = []
    if filters.site.strip():
        host = _host(filters.site)
        sql += " AND (instr('.' || host || '/', ?) OR instr('.' || host, ?))"
        values += [f".{host}/", f".{host}:"]
    if filters.since.strip():
        sql += " AND date >= ?"
        values.append(_moment(filters.since, "since"))
    if filters.until.strip():
        sql += " AND date < ?"
        values.append(_end_of(filters.until))
    if filters.keys is not None:
        sql += " AND key IN (SELECT value FROM json_each(?))"
        values.append(json.dumps(list(filters.keys)))
    if filters.corpus:
        sql += f" AND (SELECT {OUTCOME} = 'stored' AND relevance >= ? FROM urls WHERE key = search_pages.key)"
        values.append(threshold)
    return sql, values


def _host(site: str) -> str:
    from scenthound.web.urls import locate

    try:
        return locate(site.strip() if "://" in site else f"http://{site.strip().lstrip('*.')}").host
    except ValueError:
        raise UsageError(f"the site {site!r} is not a host name") from None


def _moment(text: str, name: str) -> float:
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise UsageError(f"{name} needs a date such as 2026-01-31, not {text!r}") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
