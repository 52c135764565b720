"""Chunks as objects."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from scenthound.api.export import Languages, check_relevance, chosen_chunks


@dataclass
class Chunk:
    """A part of a section. Its fields are the keys of an exported row.

    From `title` on they are its page's. A chunk has no time of fetching, relevance or position, since those
    move when its text does not: join on `page_id` for them.
    """

    id: str  # `page_id`, then a hash of `headings` and `text`: a known id needs no new embedding
    page_id: str  # the `id` of its page
    url: str  # with the anchor of its section, or of the nearest one around it; in a PDF, with #page=N
    headings: list[str]  # its section's heading and those above it, outermost first
    text: str  # Markdown; a section's first chunk starts with its heading, if that fits
    title: str
    language: str
    headline: str
    published_at: datetime | None
    author: str
    site_name: str
    license: str


class ChunkChange(NamedTuple):
    """What an index has to do about one chunk in order to be current."""

    op: Literal["upsert", "delete"]
    id: str
    page_id: str
    url: str
    chunk: Chunk | None  # None for a delete


def read_chunks(
    folders: Sequence[Path],
    since: str | None,
    corpus: bool,
    min_relevance: float | None,
    language: str | Iterable[str],
    size: int,
    link_urls: bool,
) -> Iterator[ChunkChange]:
    """Without `since`, all are upserts. Wrong arguments are refused before the first is asked for."""
    from scenthound.store.catalogue import Catalogue
    from scenthound.store.chunks import Cutting

    check_relevance(min_relevance)
    languages, cutting = Languages(language), Cutting(size, link_urls)

    def changes() -> Iterator[ChunkChange]:
        with Catalogue(folders) as catalogue:
            for row in chosen_chunks(catalogue, corpus, min_relevance, since, languages, cutting):
                op, chunk = row.pop("op", "upsert"), None
                if op == "upsert":
                    row["published_at"] = row["published_at"] and datetime.fromisoformat(row["published_at"])
                    chunk = Chunk(**row)
                yield ChunkChange(op, row["id"], row["page_id"], row["url"], chunk)

    return changes()
