"""Queries for teaching: which pages to learn on, and which to draw a random sample from."""

from array import array
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple

import msgspec

from scenthound.store.catalogue import OUTCOME, Catalogue
from scenthound.store.key_set import KeySet

_LIVE = f"{OUTCOME} = 'stored'"


class Shown(NamedTuple):
    """What readers see of a live original."""

    relevance: float
    decided_by: str | None  # None while the relevance is that at fetching
    evidence: dict[str, float]


def count_originals(catalogue: Catalogue) -> int:
    return int(catalogue.db.execute(f"SELECT count(*) FROM urls WHERE {_LIVE}").fetchone()[0])


def corpus_keys(catalogue: Catalogue, threshold: float) -> KeySet:
    query = f"SELECT key FROM urls WHERE {_LIVE} AND relevance >= ?"
    return KeySet(chain.from_iterable(catalogue.db.execute(query, (threshold,))))


def shown(catalogue: Catalogue, keys: Collection[int]) -> dict[int, Shown]:
    """For those of the keys that are live originals."""
    rows = catalogue.db.execute(
        "SELECT urls.key, urls.relevance, decided_by, evidence FROM urls "
        "LEFT JOIN judgments ON judgments.id = judgment "
        f"WHERE urls.key IN (SELECT value FROM json_each(?)) AND {_LIVE}",
        (msgspec.json.encode(list(keys)).decode(),),
    )
    return {
        key: Shown(relevance, decided_by, msgspec.msgpack.decode(evidence) if evidence else {})
        for key, relevance, decided_by, evidence in rows
    }


def likeliest(catalogue: Catalogue, limit: int) -> list[int]:
    return _first(catalogue, "relevance DESC, key", limit)


def nearest_to(catalogue: Catalogue, threshold: float, limit: int) -> list[int]:
    return _first(catalogue, f"abs(relevance - {threshold:f}), key", limit)


def fair_sample(catalogue: Catalogue, limit: int) -> list[int]:
    """Keys are hashes, so the least of them are a fair sample."""
    return _first(catalogue, "key", limit)


def beside(catalogue: Catalogue, keys: Sequence[int], limit: int) -> list[int]:
    """The pages whose URLs sort next to those of these pages, the nearest first."""
    if not keys:
        return []
    ordered = array(
        "q", chain.from_iterable(catalogue.db.execute(f"SELECT key FROM urls WHERE {_LIVE} ORDER BY url"))
    )
    wanted = set(keys)
    places = [place for place, key in enumerate(ordered) if key in wanted]
    found: dict[int, None] = {}
    for distance in range(1, limit):
        near = (at for place in places for at in (place - distance, place + distance))
        found |= dict.fromkeys(ordered[at] for at in near if 0 <= at < len(ordered))
        if len(found) >= limit:
            break
    return list(found)[:limit]


def _first(catalogue: Catalogue, order: str, limit: int) -> list[int]:
    query = f"SELECT key FROM urls WHERE {_LIVE} ORDER BY {order} LIMIT ?"
    return [key for (key,) in catalogue.db.execute(query, (limit,))]
