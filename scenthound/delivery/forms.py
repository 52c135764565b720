"""What is delivered of a page in each format: its row, its chunks or its Markdown file."""

from functools import cached_property

import msgspec
import xxhash

from scenthound.options import Options
from scenthound.records import Record
from scenthound.store import chunks, export, formats
from scenthound.store.catalogue import Catalogue
from scenthound.store.export import Row
from scenthound.store.term_counts import exact_frequencies
from scenthound.text.tfidf import Frequencies


def digest(value: object) -> int:
    return xxhash.xxh3_64_intdigest(msgspec.msgpack.encode(value))


class PageRows:
    """The rows of `export --changed-since`."""

    def __init__(self, catalogue: Catalogue, options: Options) -> None:
        self._catalogue = catalogue

    @cached_property
    def _frequencies(self) -> Frequencies:
        return exact_frequencies(self._catalogue)

    def rows(self, page: Record, shown: Record) -> list[Row]:
        """`shown` is the page without its site's template."""
        return [export.row(shown, self._frequencies)]

    def digest(self, row: Row) -> int:
        """It differs if the row is to be sent again. Terms' weights drift as other pages come and go."""
        return digest(row | {"terms": sorted(row.get("terms", ()))})

    def deletion(self, key: int, row_id: str, url: str) -> Row:
        record = self._catalogue.page(key) or self._catalogue.record(key)
        return export.deletion_of(key, url, record.run if record else self._catalogue.manifest.run)


class ChunkRows(PageRows):
    """The rows of `export --format chunks --changed-since`."""

    def __init__(self, catalogue: Catalogue, options: Options) -> None:
        self._chunker = chunks.Chunker(catalogue, chunks.Cutting(options.chunk_size))

    def rows(self, page: Record, shown: Record) -> list[Row]:
        return self._chunker.rows_of(page, shown)

    def deletion(self, key: int, row_id: str, url: str) -> Row:
        return chunks.deletion(row_id, export.page_id(key), url)


class Documents(PageRows):
    """The files of `export --format markdown`, each as a row."""

    def rows(self, page: Record, shown: Record) -> list[Row]:
        ((_, document),) = formats.markdown_documents(self._catalogue, [shown])
        return [{"id": export.page_id(page.key), "url": page.url, "document": document.decode()}]


FORMS = {"jsonl": PageRows, "chunks": ChunkRows, "markdown": Documents}
