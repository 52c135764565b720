"""Plans a study level by level, from notes on the URLs that have been fetched."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import msgspec

from scenthound.analysis.distances import WITH_TEXT, Limits, LinkGraph, Neighbourhood, links_of, well_linked
from scenthound.errors import UsageError
from scenthound.frontier.contract import Entry
from scenthound.outcomes import Outcome
from scenthound.records import Link, Record
from scenthound.store.folder import Folder, replace_file

UNREACHABLE = "study-unreachable.json"


class Note(msgspec.Struct, array_like=True):
    """What planning a study needs to know of a fetched URL. It travels in the frontier's page log."""

    key: int
    links: list[Link] | None  # None at the last level, whose links would fill the log for nothing
    redirect: bool = False
    has_text: bool = False

    @classmethod
    def of(cls, record: Record, with_links: bool = True) -> Note:
        redirect = record.outcome is Outcome.REDIRECT
        links = None
        if with_links or redirect:
            links = [Link(link.url, link.key, link.host) for link in links_of(record)]
        return cls(record.key, links, redirect, record.outcome in WITH_TEXT and bool(record.terms))


class Levels:
    """Builds a study's link graph from notes, and says which URLs to fetch next."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._graph = LinkGraph()
        self._targets: dict[int, Link] = {}
        self._with_text: set[int] = set()
        self._without_links: set[int] = set()

    def take(self, note: Note) -> None:
        self._graph.add(note.key, [link.key for link in note.links or ()], note.redirect)
        self._targets.update((link.key, link) for link in note.links or ())
        (self._with_text.add if note.has_text else self._with_text.discard)(note.key)
        (self._without_links.add if note.links is None else self._without_links.discard)(note.key)

    def next_level(self, seeds: Sequence[Link]) -> list[Entry]:
        """The URLs that the study knows too little of, at the least depth that has any.

        All nearer URLs are known then, so that depth is the true distance from the entry's source.
        """
        self._targets.update((seed.key, seed) for seed in seeds)
        starts = {self._graph.resolve(seed.key): seed.key for seed in reversed(seeds)}
        wanted = {key: (0, seed) for key, seed in starts.items() if self._is_wanted(key, 0)}
        if not wanted and self._limits.depth:
            stored = [key for key in reversed(starts) if key in self._with_text]
            sources = well_linked(self._graph, stored, self._limits)
            for source in sources:
                levels = Neighbourhood(self._graph, source, self._limits).levels()
                for key, distance in ((key, distance) for distance, keys in levels for key in keys):
                    if self._is_wanted(key, distance) and (key not in wanted or distance < wanted[key][0]):
                        wanted[key] = distance, starts[source]
        level = min((distance for distance, _ in wanted.values()), default=0)
        return [
            Entry(key, self._targets[key].host, self._targets[key].url, -level, depth=level, source=seed)
            for key, (distance, seed) in wanted.items()
            if distance == level
        ]

    def _is_wanted(self, key: int, distance: int) -> bool:
        return key not in self._graph or (key in self._without_links and distance < self._limits.depth)


def save_unreachable(folder: Folder, keys: Iterable[int]) -> None:
    """The URLs that a study left on blocked hosts. They have no record, and yet it was not cut off."""
    if listed := sorted(keys):
        replace_file(folder.path / UNREACHABLE, msgspec.json.encode(listed))
    else:
        (folder.path / UNREACHABLE).unlink(missing_ok=True)


def load_unreachable(folder: Folder) -> set[int]:
    path = folder.path / UNREACHABLE
    try:
        return msgspec.json.decode(path.read_bytes(), type=set[int]) if path.exists() else set()
    except msgspec.DecodeError as error:
        raise UsageError(
            f"{path} is damaged ({error}): delete it and run the study's command again"
        ) from None
