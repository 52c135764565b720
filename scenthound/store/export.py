"""Pages as rows: all of them, or the differences since a run or a date."""

from array import array
from collections.abc import Container, Iterable, Iterator
from datetime import UTC, datetime, timedelta, timezone
from itertools import chain
from typing import Any, NamedTuple

import msgspec

from scenthound.errors import UsageError
from scenthound.outcomes import PAGES, Outcome
from scenthound.records import IMPORT_RUN, Metadata, Record
from scenthound.store.catalogue import OUTCOME, Catalogue, Selection
from scenthound.store.database import snapshot
from scenthound.store.duplicate_promotion import COPIES
from scenthound.store.history import UrlState, Visit
from scenthound.store.indexing import VISIT
from scenthound.store.key_set import KeySet, distinct
from scenthound.store.retention import load_retention
from scenthound.text.tfidf import Frequencies, weights

Row = dict[str, Any]
_NEVER = 2**63 - 1


def page_id(key: int) -> str:
    """A string, because JavaScript and spreadsheets round integers of this size."""
    return f"{key:016x}"


def iso_time(seconds: float, offset: int = 0) -> str:
    """In the time zone that is `offset` minutes east of UTC."""
    zone = timezone(timedelta(minutes=offset)) if offset else UTC
    return datetime.fromtimestamp(seconds, zone).isoformat(timespec="seconds").replace("+00:00", "Z")


def attribution(record: Record) -> Row:
    """What it takes to cite a page."""
    return {
        "headline": record.headline,
        "published_at": None
        if record.published_at is None
        else iso_time(record.published_at, record.published_offset),
        "author": record.author,
        "site_name": record.site_name,
        "license": record.license,
    }


def row(record: Record, frequencies: Frequencies) -> Row:
    """A page as plain data. Every row has every key."""
    return {
        "id": page_id(record.key),
        "url": record.url,
        "status": record.status,
        "outcome": record.outcome.value,
        "gone": record.outcome is Outcome.GONE,
        "detail": record.detail,
        "title": record.title,
        "relevance": record.relevance,
        "similarity": record.similarity,
        "source_similarity": record.source_similarity,
        "depth": record.depth,
        "language": record.language,
        "run": record.run,
        "fetched_at": iso_time(record.fetched_at),
        "modified_at": None if record.modified_at is None else iso_time(record.modified_at),
        "content_type": record.content_type,
        "size": record.size,
        "truncated": record.truncated,
        "content_hash": record.content_hash,
        "copy_of": record.copy_of,
        "flags": record.flags,
        "metadata": msgspec.structs.asdict(record.metadata or Metadata()),
        "fields": record.fields,
        "text": record.text,
        "links": [link.url for link in record.links],
        "anchors": [link.anchor for link in record.links],
        "terms": weights(record.terms, frequencies),
        **attribution(record),
    }


COLUMNS = tuple(row(Record("", 0, "", Outcome.STORED, "", 0.0), Frequencies()))


def deletion(record: Record) -> Row:
    return deletion_of(record.key, record.url, record.run)


def deletion_of(key: int, url: str, run: str) -> Row:
    return {"op": "delete", "id": page_id(key), "url": url, "content_hash": "", "run": run}


def everything(
    catalogue: Catalogue, corpus: bool, min_relevance: float | None, keys: Container[int] | None = None
) -> Iterator[Record]:
    """The pages, and then the URLs of which only a table of contexts is stored."""
    yield from catalogue.pages(corpus, min_relevance, keys)
    selection = catalogue.selection(corpus, min_relevance)
    query = "SELECT current, outcome, relevance, key FROM urls WHERE outcome = ? ORDER BY current"
    for visit, outcome, relevance, key in snapshot(catalogue.db.execute(query, (Outcome.CONTEXT_ONLY,))):
        if selection.holds(outcome, relevance) and (keys is None or key in keys):
            yield catalogue.visit(visit)


def _toc(catalogue: Catalogue, key: int) -> Record | None:
    query = "SELECT current FROM urls WHERE key = ? AND outcome = ?"
    row = catalogue.db.execute(query, (key, Outcome.CONTEXT_ONLY)).fetchone()
    return catalogue.visit(row[0]) if row else None


class Point(NamedTuple):
    """A place in a crawl's history. A visit follows it if it is in a later run and no earlier in time."""

    run_began: int = 0
    time: float = float("-inf")

    def precedes(self, visit: Visit) -> bool:
        return visit.run_began > self.run_began and visit.fetched_at >= self.time


def find_point(catalogue: Catalogue, since: str) -> Point:
    """The end of the run of that name, or else that date or time."""
    kept = load_retention(catalogue.folders)
    runs = dict(catalogue.db.execute("SELECT name, began FROM runs ORDER BY began"))
    too_old = UsageError(
        f"--changed-since {since} is older than the history kept, which starts at the end of run "
        f"{kept.run}: take a full export"
    )
    if since in kept.pruned:
        raise too_old
    if since in runs:
        return Point(run_began=runs[since])
    try:
        time = read_time(since)
    except ValueError:
        raise UsageError(
            f"--changed-since {since} is neither an ISO 8601 date nor a run of this crawl "
            f"(the latest runs: {', '.join(list(runs)[-5:]) or 'none'})"
        ) from None
    if kept.pruned and time <= kept.ended_at:
        raise too_old
    return _before_later_imports(catalogue, time) or Point(time=time)


def _before_later_imports(catalogue: Catalogue, time: float) -> Point | None:
    """Pages that were imported after a time can be dated before it. Then the runs' order has to decide."""
    runs = catalogue.db.execute("SELECT name, began, ended_at FROM runs").fetchall()
    imports = [began for name, began, _ in runs if name.startswith(IMPORT_RUN) and began / 1e9 >= time]
    if not imports:
        return None
    first = min(imports + [began for _, began, ended_at in runs if ended_at >= time])
    return Point(run_began=max((began for _, began, _ in runs if began < first), default=0))


def read_time(text: str) -> float:
    """An ISO 8601 date or time, in UTC unless it says otherwise."""
    moment = datetime.fromisoformat(text.strip())
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def first_judging_after(catalogue: Catalogue, point: Point) -> int:
    """When the first judging that follows the point was written. One that is part of its run does not."""
    (written_at,) = catalogue.db.execute(
        "SELECT min(written_at) FROM judgings WHERE written_at > ?1 AND judged_at >= ?2 "
        "AND NOT (in_run AND run IN (SELECT name FROM runs WHERE began = ?1))",
        point,
    ).fetchone()
    return written_at or _NEVER


def differences(
    catalogue: Catalogue, point: Point, selection: Selection, also: Iterable[int] = ()
) -> Iterator[tuple[bool, Record]]:
    """Each page to upsert (True) or delete (False), so that an export from `point` or later is current.

    `also` has the keys of pages that differ for a reason that their history does not show.
    """
    past = Past(catalogue, point, selection)
    for key in past.changed_keys(also):
        page = catalogue.page(key) or _toc(catalogue, key)
        if page is not None and selection.holds(page.outcome, page.relevance):
            yield True, page
        elif past.may_have_held(key):
            record = page or catalogue.record(key)
            assert record is not None
            yield False, record


class _State(NamedTuple):
    """How a URL stood for a time."""

    outcome: str  # empty while there was no page
    visit: Visit | None  # its version
    relevances: list[float]  # all that it may have had
    has_ended: bool


class Past:
    """What the exports of one selection have held, from a point in a crawl's history until now."""

    def __init__(self, catalogue: Catalogue, point: Point, selection: Selection) -> None:
        self._catalogue, self._point, self._selection = catalogue, point, selection
        self._judged_from = first_judging_after(catalogue, point)
        self._widest = _widest(catalogue, selection, self._judged_from)
        revised = self._keys(
            "SELECT key FROM revisions CROSS JOIN visits ON id = visit JOIN urls USING (key) "
            "WHERE revised_at >= max(?1 / 1e9, ?2) AND version = id",
            *point,
        )
        # These have become copies or originals through a visit to another URL.
        flipped = self._keys(
            "SELECT urls.key FROM urls CROSS JOIN visits ON id = flipped "
            "WHERE flipped > 0 AND visits.run_began > ?1 AND fetched_at >= ?2",
            *point,
        )
        self._revised, self._flipped, self._unvisited = KeySet(revised), KeySet(flipped), revised + flipped

    def changed_keys(self, also: Iterable[int] = ()) -> Iterator[int]:
        """The URLs whose row is not the same in all of these exports, and those of `also`, each once."""
        altered = self._keys(
            "SELECT key FROM runs CROSS JOIN visits ON visits.run_began = began JOIN urls USING (key) "
            "WHERE began > ?1 AND ended_at >= ?2 AND fetched_at >= ?2 AND altered = id "
            "UNION ALL SELECT key FROM judgings CROSS JOIN judgments ON judging = judgings.id "
            "JOIN urls USING (key) WHERE written_at >= ?3",
            *self._point,
            self._judged_from,
        )
        return distinct(chain(altered, self._unvisited, also))

    def may_have_held(self, key: int) -> bool:
        return key in self._flipped or any(self._may_hold(state, key) for state in self._states(key))

    def exported(self, key: int) -> tuple[list[Record], bool]:
        """The live versions that any of them can have held, the oldest first, and whether each held one."""
        states = list(self._states(key))
        visits = dict.fromkeys(
            state.visit.id
            for state in states
            if state.visit and state.outcome in PAGES and self._may_hold(state, key)
        )
        is_steady = all(
            state.outcome in PAGES and self._selection.holds(state.outcome, min(state.relevances))
            for state in states
        )
        is_doubtful = key in self._revised or (self._selection.corpus and key in self._flipped)
        return list(map(self._catalogue.visit, visits)), is_steady and not is_doubtful

    def _may_hold(self, state: _State, key: int) -> bool:
        # A copy may have been promoted at the time.
        may_stand_in = state.outcome in COPIES and (state.has_ended or key in self._flipped)
        outcome = Outcome.STORED if may_stand_in else state.outcome
        return self._widest.holds(outcome, max(state.relevances))

    def _states(self, key: int) -> Iterator[_State]:
        judgments = self._catalogue.db.execute(
            "SELECT written_at >= ?, version_at, relevance FROM judgments "
            "JOIN judgings ON judgings.id = judging WHERE key = ? ORDER BY written_at",
            (self._judged_from, key),
        ).fetchall()
        before = [row[1:] for row in judgments if not row[0]][-1:]
        since = [row[1:] for row in judgments if row[0]]
        outcomes = list(_outcomes_since(self._catalogue, key, self._point))
        for number, (outcome, visit, provisional) in enumerate(outcomes, 1):
            relevances = [visit.relevance if visit else 0.0]
            if visit and (visit.outcome == Outcome.STORED or visit.outcome in COPIES):
                held = [
                    [found for at, found in some if provisional or at == visit.fetched_at]
                    for some in (before, since)
                ]
                relevances = (held[0] or relevances) + held[1]
            yield _State(outcome, visit, relevances, number < len(outcomes))

    def _keys(self, query: str, *values: object) -> "array[int]":
        return array("q", (key for (key,) in self._catalogue.db.execute(query, values)))


def _widest(catalogue: Catalogue, selection: Selection, judged_from: int) -> Selection:
    """The selection as it was at the point. A crawl's corpus gains a threshold when it gains a topic."""
    row = catalogue.db.execute(
        "SELECT threshold FROM judgings WHERE written_at < ? ORDER BY written_at DESC LIMIT 1", (judged_from,)
    ).fetchone()
    if row and selection == catalogue.selection(corpus=True):
        return selection._replace(least=min(selection.least, row[0]))
    return selection


def _outcomes_since(catalogue: Catalogue, key: int, point: Point) -> Iterator[tuple[str, Visit | None, bool]]:
    """Each outcome of a URL from the point on, with its version and whether that is provisional."""
    rows = catalogue.db.execute(
        f"SELECT provisional, {VISIT} FROM visits WHERE key = ? AND event NOT NULL ORDER BY run_began", (key,)
    )
    state = UrlState()
    visits: dict[int, tuple[Visit | None, bool]] = {0: (None, False)}
    for provisional, *columns in rows.fetchall():
        visit = Visit(*columns)
        visits[visit.id] = visit, provisional
        altered, ended = state.altered, (state.outcome, *visits[state.version or state.current])
        state.take(visit)
        if state.altered != altered and point.precedes(visit):
            yield ended
    (outcome,) = catalogue.db.execute(f"SELECT {OUTCOME} FROM urls WHERE key = ?", (key,)).fetchone()
    yield outcome, *visits[state.version or state.current]
