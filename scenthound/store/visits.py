"""Queries on the catalogue's visits and runs that decode no record. `Catalogue.visit` takes their ids."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from scenthound.store.catalogue import OUTCOME, Catalogue
from scenthound.store.database import as_json


class NewVisit(NamedTuple):
    """A visit, as an index that follows the catalogue takes it in."""

    id: int
    key: int
    kind: str
    event: str | None  # an `Event`, or None if another visit in the same run counts in its place


class PastVisit(NamedTuple):
    """One visit in a URL's history."""

    event: str
    outcome: str
    status: int
    fetched_at: float
    modified_at: float | None
    is_seed: bool


def visits_after(catalogue: Catalogue, cursor: int, limit: int) -> list[NewVisit]:
    """The `limit` visits whose ids follow the cursor, in fetch order."""
    query = (
        "SELECT id, key, kind, event FROM (SELECT * FROM visits WHERE id > ? ORDER BY id LIMIT ?) "
        "ORDER BY run_began, fetched_at, id"
    )
    return list(map(NewVisit._make, catalogue.db.execute(query, (cursor, limit))))


def recent_visits(catalogue: Catalogue, keys: Collection[int], limit: int) -> dict[int, list[PastVisit]]:
    """Each URL's last visits, one for each run, the latest first."""
    query = (
        "SELECT visits.key, event, outcome, status, fetched_at, modified_at, is_seed FROM json_each(?) "
        "CROSS JOIN visits ON visits.id IN (SELECT id FROM visits "
        "    WHERE key = value AND event NOT NULL ORDER BY run_began DESC LIMIT ?) ORDER BY run_began DESC"
    )
    visits: dict[int, list[PastVisit]] = {key: [] for key in keys}
    for key, *visit in catalogue.db.execute(query, (as_json(keys), limit)):
        visits[key].append(PastVisit(*visit))
    return visits


def last_indexed(catalogue: Catalogue, key: int | None = None) -> int:
    """The id of the visit that was indexed last, to this URL or to any; 0 if there is none."""
    where, values = ("", ()) if key is None else ("WHERE key = ?", (key,))
    return catalogue.db.execute(f"SELECT max(id) FROM visits {where}", values).fetchone()[0] or 0


def current_and_latest(catalogue: Catalogue, key: int) -> tuple[int, int]:
    """The ids of a visited URL's current record and of its latest visit. See `history.UrlState`."""
    current, latest = catalogue.db.execute(
        "SELECT current, latest FROM urls WHERE key = ?", (key,)
    ).fetchone()
    return current, latest


def are_relevant(catalogue: Catalogue, keys: Iterable[int], least: float) -> dict[int, bool]:
    """For those of the URLs that were visited, whether each has an original page of this relevance."""
    query = (
        f"SELECT urls.key, {OUTCOME} = 'stored' AND relevance >= ? FROM json_each(?) "
        "CROSS JOIN urls ON urls.key = value"
    )
    return dict(catalogue.db.execute(query, (least, as_json(keys))))


def run_starts(catalogue: Catalogue, limit: int, without: str) -> list[float]:
    """When the last runs started, the latest first. Pruned runs count, and the run `without` does not."""
    query = "SELECT started_at FROM runs WHERE name != ? ORDER BY began DESC LIMIT ?"
    return [start for (start,) in catalogue.db.execute(query, (without, limit))]


def latest_new_pages(catalogue: Catalogue, limit: int, without: str) -> list[float]:
    """The relevance of the pages that were last found new, in runs other than `without`."""
    query = (
        "SELECT urls.relevance FROM visits CROSS JOIN urls USING (key) WHERE event = 'new' "
        "AND visits.run_began NOT IN (SELECT began FROM runs WHERE name = ?) "
        "ORDER BY visits.run_began DESC, id DESC LIMIT ?"
    )
    return [relevance for (relevance,) in catalogue.db.execute(query, (without, limit))]
