"""Choose a crawl's pages, and write them in a format that other tools read."""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from scenthound.api.keywords import StrPath
from scenthound.delivery.places import Place, find_place
from scenthound.errors import UsageError
from scenthound.options import CHUNK_SIZE

if TYPE_CHECKING:
    from scenthound.records import Record
    from scenthound.store.catalogue import Catalogue
    from scenthound.store.chunks import Cutting
    from scenthound.store.export import Row

TABLES = ("jsonl", "csv", "parquet")
FORMATS = (*TABLES, "chunks", "markdown", "graphml", "gensim")
SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".md": "markdown", ".graphml": "graphml"}


def check_relevance(min_relevance: float | None) -> None:
    if min_relevance is not None and not 0 <= min_relevance <= 1:
        raise UsageError(f"--min-relevance must be from 0 to 1, not {min_relevance:g}")


class Languages:
    """The pages in the languages that the user names, or all pages if none is named."""

    def __init__(self, tags: str | Iterable[str] = ()) -> None:
        self._codes: set[str] = set()
        for listed in [tags] if isinstance(tags, str) else tags:
            self._codes.update(map(_language, listed.replace(",", " ").split()))

    def __contains__(self, page: Record) -> bool:
        return not self._codes or page.language in self._codes


def _language(tag: str) -> str:
    """The code that a page in this language has: none for "und", the tag of an undetermined one."""
    from scenthound.text.languages import language_code

    if not (code := language_code(tag)) and tag.lower() != "und":
        raise UsageError(f"--language takes codes such as en or de, not {tag!r}")
    return code


def chosen_pages(
    catalogue: Catalogue,
    corpus: bool,
    min_relevance: float | None,
    since: str | None,
    languages: Languages,
    keep_template: bool = False,
    keys: Container[int] | None = None,
) -> Iterator[tuple[bool, Record]]:
    """Each page to upsert (True) or delete (False). Without `since`, all are upserts."""
    from scenthound.store import export
    from scenthound.store.templates import Templates

    shown = _as_shown(catalogue, keep_template)
    if since is None:
        pages = export.everything(catalogue, corpus, min_relevance, keys)
        return ((True, shown(page)) for page in pages if page in languages)
    point = export.find_point(catalogue, since)
    retemplated = () if keep_template else Templates(catalogue, point.time).outdated(Templates(catalogue))
    differences = export.differences(
        catalogue, point, catalogue.selection(corpus, min_relevance), retemplated
    )
    # An earlier version of a page in another language may have been in one of these.
    return ((kept and page in languages, shown(page) if kept else page) for kept, page in differences)


def chosen_chunks(
    catalogue: Catalogue,
    corpus: bool,
    min_relevance: float | None,
    since: str | None,
    languages: Languages,
    cutting: Cutting,
    keys: Container[int] | None = None,
) -> Iterator[Row]:
    """The rows of the chunks, or with `since` their upserts and deletes."""
    from scenthound.store.chunks import Chunker
    from scenthound.store.export import find_point

    chunker = Chunker(catalogue, cutting)
    if since is None:
        return chunker.rows(
            page for page in catalogue.pages(corpus, min_relevance, keys) if page in languages
        )
    selection = catalogue.selection(corpus, min_relevance)
    return chunker.differences(find_point(catalogue, since), selection, languages.__contains__)


def _as_shown(catalogue: Catalogue, keep_template: bool) -> Callable[[Record], Record]:
    from scenthound.store.templates import Templates

    return (lambda page: page) if keep_template else Templates(catalogue).without


@dataclass(frozen=True)
class Export:
    """One export: where it goes, in what format, and which pages it holds."""

    output: StrPath | BinaryIO
    format: str | None
    corpus: bool
    min_relevance: float | None
    changed_since: str | None
    markdown: bool
    languages: Languages
    link_urls: bool
    keep_template: bool
    chunk_size: int | None = None
    keys: Container[int] | None = None  # only these pages; not for differences

    def write(self, folders: Sequence[Path]) -> int:
        """Return how many pages or differences it wrote."""
        from scenthound.store.catalogue import Catalogue

        output = find_place(self.output) if isinstance(self.output, str | os.PathLike) else self.output
        form = self.format or SUFFIXES.get(output.suffix if isinstance(output, Place) else "", "jsonl")
        check_relevance(self.min_relevance)
        if form not in FORMATS:
            raise UsageError(f"--format takes one of {', '.join(FORMATS)}, not {form!r}")
        if form not in TABLES and self.markdown:
            raise UsageError("--markdown needs rows of pages: choose --format jsonl, csv or parquet")
        if form not in (*TABLES, "chunks") and self.changed_since is not None:
            raise UsageError("--changed-since needs rows: choose --format jsonl, csv, parquet or chunks")
        if form != "chunks" and self.chunk_size is not None:
            raise UsageError("--chunk-size is for --format chunks")
        if not (self.link_urls or self.markdown or form in ("markdown", "chunks")):
            raise UsageError("--no-link-urls is for Markdown: add --markdown or --format markdown")
        if not isinstance(output, Place):
            if form == "gensim":
                raise UsageError("--format gensim writes several files: name a folder with --output")
            if form == "parquet" and output.isatty():
                raise UsageError("Parquet is not text: name a file with --output")
        if form == "gensim" and find_spec("gensim") is None:
            raise UsageError(
                "--format gensim needs gensim, which is not installed: it comes with Scenthound on Python "
                "3.11 to 3.13. Use one of those, or --format jsonl, whose `terms` are the same weights"
            )
        with Catalogue(folders) as catalogue:
            if form == "chunks":
                return self._write_chunks(catalogue, output)
            return (self._write_rows if form in TABLES else self._write_pages)(catalogue, output, form)

    def _write_chunks(self, catalogue: Catalogue, output: Place | BinaryIO) -> int:
        from scenthound.store.chunks import COLUMNS, Cutting

        size = CHUNK_SIZE if self.chunk_size is None else self.chunk_size
        cutting = Cutting(size, self.link_urls, self.keep_template)
        rows = chosen_chunks(
            catalogue, self.corpus, self.min_relevance, self.changed_since, self.languages, cutting, self.keys
        )
        columns = COLUMNS if self.changed_since is None else ("op", *COLUMNS)
        form = SUFFIXES.get(output.suffix, "") if isinstance(output, Place) else ""
        return _write_table(rows, output, form, columns)

    def _write_rows(self, catalogue: Catalogue, output: Place | BinaryIO, form: str) -> int:
        from scenthound.store import export, formats
        from scenthound.store.term_counts import exact_frequencies

        columns = [name for name in export.COLUMNS if form != "csv" or name != "fields"]
        pages = chosen_pages(
            catalogue,
            self.corpus,
            self.min_relevance,
            self.changed_since,
            self.languages,
            self.keep_template,
            self.keys,
        )
        if self.changed_since is not None:
            columns.insert(0, "op")
        if self.markdown:
            columns.append("markdown")
        frequencies = exact_frequencies(catalogue)

        def rows() -> Iterator[export.Row]:
            for kept, page in pages:
                if not kept:
                    yield export.deletion(page)
                    continue
                row = export.row(page, frequencies)
                if self.markdown:
                    row["markdown"] = formats.markdown_of(catalogue, page, self.link_urls)
                yield {"op": "upsert"} | row if "op" in columns else row

        return _write_table(rows(), output, form, columns, list(catalogue.manifest.options.field))

    def _write_pages(self, catalogue: Catalogue, output: Place | BinaryIO, form: str) -> int:
        from scenthound.delivery.mirror import mirror
        from scenthound.store import formats

        count = 0
        pages: Iterable[Record] = (
            page
            for page in catalogue.pages(self.corpus, self.min_relevance, self.keys)
            if page in self.languages
        )
        if form == "markdown":
            pages = map(_as_shown(catalogue, self.keep_template), pages)
        if form == "gensim" and isinstance(output, Place):
            with output.filling() as folder:
                return formats.write_gensim(catalogue, pages, folder)
        if form == "markdown" and isinstance(output, Place) and output.suffix != ".md":
            return mirror(
                output, formats.markdown_documents(catalogue, pages, self.link_urls), catalogue.knows
            )
        with _opened(output) as file:
            if form == "graphml":
                return formats.write_graphml(catalogue, pages, file)
            for _, document in formats.markdown_documents(catalogue, pages, self.link_urls):
                file.write(b"\n" * bool(count) + document)
                count += 1
        return count


def _write_table(
    rows: Iterable[Row],
    output: Place | BinaryIO,
    form: str,
    columns: Sequence[str],
    fields: Sequence[str] = (),
) -> int:
    """As CSV or Parquet, or else as JSON Lines."""
    from scenthound.store import formats

    with _opened(output) as file:
        if form == "parquet":
            return formats.write_parquet(rows, file, columns)
        if form != "csv":
            return formats.write_jsonl(rows, file)
        if isinstance(output, Place):
            file.write(codecs.BOM_UTF8)  # or Excel takes the file for a local code page
        return formats.write_csv(rows, file, columns, fields)


def _opened(output: Place | BinaryIO) -> AbstractContextManager[BinaryIO]:
    return output.writing() if isinstance(output, Place) else nullcontext(output)
