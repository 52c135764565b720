"""Chunks as rows: all of a page's, or the differences since a point in the crawl's history."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from scenthound.extract.chunking.chunks import Passage, check_size, passages
from scenthound.options import CHUNK_SIZE
from scenthound.outcomes import PAGES
from scenthound.records import Record
from scenthound.store.catalogue import Catalogue, Selection
from scenthound.store.export import Past, Point, Row, attribution, page_id
from scenthound.store.formats import markdown_without
from scenthound.store.templates import Templates

#: What a chunk has of its page. Times of fetching and relevance would make every chunk differ after any edit.
METADATA = ("title", "language", "headline", "published_at", "author", "site_name", "license")
COLUMNS = (*Passage._fields, *METADATA)


def page_metadata(page: Record) -> Row:
    return {"title": page.title, "language": page.language, **attribution(page)}


def deletion(chunk: str, page: str, url: str) -> Row:
    return {"op": "delete", "id": chunk, "page_id": page, "url": url}


@dataclass(frozen=True)
class Cutting:
    """How pages are cut. Differences hold between exports that agree in all of this."""

    size: int = CHUNK_SIZE
    link_urls: bool = True
    keep_template: bool = False

    def __post_init__(self) -> None:
        check_size(self.size)


class Chunker:
    """Makes the rows of a catalogue's pages. A page that is gone has none."""

    def __init__(self, catalogue: Catalogue, cutting: Cutting) -> None:
        self._catalogue, self._cutting = catalogue, cutting
        self._templates = Templates(catalogue)

    def rows(self, pages: Iterable[Record]) -> Iterator[Row]:
        for page in pages:
            yield from self.rows_of(page, self._shown(page, self._templates))

    def rows_of(self, page: Record, shown: Record) -> list[Row]:
        """`shown` is the page without its site's template, if that is to be left out."""
        if page.outcome not in PAGES:
            return []
        markdown = markdown_without(self._catalogue, shown, page.text, self._cutting.link_urls)
        found = passages(markdown, page.url, self._cutting.size, page_id(page.key), page.content_type)
        metadata = page_metadata(page)
        return [passage._asdict() | metadata for passage in found]

    def differences(
        self, point: Point, selection: Selection, wanted: Callable[[Record], bool]
    ) -> Iterator[Row]:
        """The upserts and deletes that make an export from `point`, or from any time since, current."""
        past, then = Past(self._catalogue, point, selection), Templates(self._catalogue, point.time)
        for key in past.changed_keys(then.outdated(self._templates)):
            page = self._catalogue.page(key)
            is_held = page is not None and wanted(page) and selection.holds(page.outcome, page.relevance)
            versions, is_steady = past.exported(key)
            earlier = [
                (version, shown)
                for version in filter(wanted, versions)
                for shown in self._showings(version, then, point)
            ]
            is_steady = is_steady and all(map(wanted, versions))
            if is_held and is_steady and len(earlier) == 1:  # only its relevance has moved
                continue
            now = list(self.rows([page])) if page and is_held else []
            exports = [
                {row["id"]: row for row in self.rows_of(version, shown)}
                for version, shown in (earlier[:-1] if now else earlier)
            ]
            yield from _differences(now, exports if is_steady else [*exports, {}])

    def _showings(self, version: Record, then: Templates, point: Point) -> list[Record]:
        """How a version was shown at the point, if that was otherwise, and how it is now."""
        now = self._shown(version, self._templates)
        first = self._shown(version, then) if version.fetched_at < point.time else now
        return [now] if first.text == now.text else [first, now]

    def _shown(self, page: Record, templates: Templates) -> Record:
        return page if self._cutting.keep_template else templates.without(page)


def _differences(now: list[Row], exports: list[dict[str, Row]]) -> Iterator[Row]:
    for row in now:
        if any(export.get(row["id"]) != row for export in exports):
            yield {"op": "upsert"} | row
    current = {row["id"] for row in now}
    left = {id: row for export in exports for id, row in export.items() if id not in current}
    yield from (deletion(id, row["page_id"], row["url"]) for id, row in left.items())
