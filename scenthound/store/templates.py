"""Leave a site's template out of its pages' text: the lines that nearly all of its pages have.

Records hold what each page says on its own. The template is taken out when they are read, and is found from
a sample that URLs' keys choose, so the order of fetching plays no part. A version is judged by the pages that
were stored by the end of its own run, so later runs do not change its text.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

import msgspec
from msgspec.structs import replace

from scenthound.errors import UsageError
from scenthound.outcomes import PAGES
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.database import snapshot
from scenthound.store.folder import Folder, replace_file

MIN_PAGES, SAMPLE, SHARE = 8, 30, 0.8
#: A page keeps its template unless this many characters are its own.
_MIN_OWN = 80
#: Between a page's own lines, anything shorter is a label, such as "Parameters" or a table's head.
_MIN_INNER = 80

_PAGES = ", ".join(repr(outcome.value) for outcome in sorted(PAGES))
_VERSIONS = (
    "SELECT id, visits.content_hash FROM urls CROSS JOIN visits ON id = ("
    "    SELECT id FROM visits WHERE key = urls.key AND event NOT NULL AND run_began <= ?2"
    f"   AND (run_began < ?2 OR fetched_at < ?3) AND outcome IN ({_PAGES}, 'noindex')"
    "    ORDER BY run_began DESC LIMIT 1"
    ") WHERE host = ?1 AND visits.outcome != 'noindex' ORDER BY urls.key LIMIT ?4"
)
_KEPT = "templates.json"
#: By run and host. A host that is not named has none.
_Kept = dict[str, dict[str, list[str]]]


class Templates:
    """Finds each site's template when it is first needed: as it is, or as it was at the time `until`."""

    def __init__(self, catalogue: Catalogue, until: float = math.inf) -> None:
        self._catalogue, self._until = catalogue, until
        self._lines = lru_cache(maxsize=10_000)(self._find)
        self._kept = _load(catalogue.folders)

    def without(self, page: Record) -> Record:
        """The page without its site's template. The places of its links still refer to the whole text."""
        template = self._lines(page.host, page.run) if page.text else None
        if not template:
            return page
        own = own_lines(page.text.split("\n"), template, page.metadata.headings if page.metadata else [])
        return replace(page, text="\n".join(own)) if sum(map(len, own)) >= _MIN_OWN else page

    def outdated(self, present: Templates) -> Iterator[int]:
        """The keys of the pages whose template is another now, as their run went on after `until`."""
        rows = self._catalogue.db.execute(
            "SELECT urls.key, host, name FROM runs CROSS JOIN visits ON visits.run_began = began "
            "JOIN urls USING (key) WHERE started_at < ?1 AND ended_at >= ?1 "
            "AND fetched_at < ?1 AND version = id",
            (self._until,),
        )
        return (
            key for key, host, run in snapshot(rows) if self._lines(host, run) != present._lines(host, run)
        )

    def keep(self, runs: Iterable[str]) -> None:
        """Write down the templates of these runs, before `prune` drops versions that they are found from."""
        query = (
            "SELECT DISTINCT host FROM runs CROSS JOIN visits ON visits.run_began = began "
            "JOIN urls USING (key) WHERE name = ?"
        )
        kept = dict(self._kept)
        for run in runs:
            hosts = [host for (host,) in self._catalogue.db.execute(query, (run,)).fetchall()]
            kept[run] = {host: sorted(lines) for host in hosts if (lines := self._lines(host, run))}
        for folder in self._catalogue.folders:
            replace_file(folder.path / _KEPT, msgspec.json.encode(kept) + b"\n")

    def _find(self, host: str, run: str) -> frozenset[str]:
        if run in self._kept:
            return frozenset(self._kept[run].get(host, ()))
        db = self._catalogue.db
        (began,) = db.execute("SELECT max(began) FROM runs WHERE name = ?", (run,)).fetchone()
        versions = {text: visit for visit, text in db.execute(_VERSIONS, (host, began, self._until, SAMPLE))}
        if len(versions) < MIN_PAGES:
            return frozenset()
        counts = Counter(
            line for visit in versions.values() for line in set(self._catalogue.visit(visit).text.split("\n"))
        )
        return frozenset(line for line, count in counts.items() if count >= SHARE * len(versions))


def _load(folders: Iterable[Folder]) -> _Kept:
    kept: _Kept = {}
    for path in (folder.path / _KEPT for folder in folders):
        if path.exists():
            try:
                kept |= msgspec.json.decode(path.read_bytes(), type=_Kept)
            except msgspec.DecodeError as error:
                raise UsageError(f"{path} is damaged: {error}") from None
    return kept


def own_lines(lines: list[str], template: frozenset[str], headings: list[str]) -> list[str]:
    """The lines less the blocks of template among them, though not the headings of what remains."""
    blocks = [(shared, list(block)) for shared, block in groupby(lines, template.__contains__)]
    own: list[str] = []
    for place, (shared, block) in enumerate(blocks):
        is_last = place == len(blocks) - 1
        if not shared or (place and not is_last and max(map(len, block)) < _MIN_INNER):
            own += block
        elif not is_last and (block[-1] in headings or " | " in block[-1]):
            own.append(block[-1])
    return own
