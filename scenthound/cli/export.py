"""`scenthound export`: write the pages in a format that other tools read."""

from __future__ import annotations

import argparse
import codecs
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from scenthound.amounts import counted
from scenthound.errors import UsageError

if TYPE_CHECKING:
    from scenthound.store.catalogue import Catalogue

TABLES = ("jsonl", "csv", "parquet")
FORMATS = (*TABLES, "markdown", "graphml", "gensim")
SUFFIXES = {".csv": "csv", ".parquet": "parquet", ".md": "markdown", ".graphml": "graphml"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", metavar="DIR", help="the crawl's folder, or several to read as one")
    add("-o", "--output", metavar="PATH", type=Path, help="write to this file or folder, not standard output")
    add("--format", choices=FORMATS, help="default: by the ending of --output, else jsonl")
    add("--json", action="store_const", dest="format", const="jsonl", help="the same as --format jsonl")
    add("--corpus", action="store_true", help="only pages that are live, original and relevant")
    add("--min-relevance", metavar="X", type=float, help="only pages at least this relevant, from 0 to 1")
    add(
        "--changed-since",
        metavar="RUN_OR_DATE",
        help="only upserts and deletes after that run or from that date",
    )
    add("--markdown", action="store_true", help="add each page's Markdown to its row")


def run(arguments: argparse.Namespace) -> int:
    from scenthound.store.catalogue import Catalogue

    output = arguments.output = None if str(arguments.output) == "-" else arguments.output
    form = arguments.format or SUFFIXES.get(output.suffix.lower() if output else "", "jsonl")
    if arguments.min_relevance is not None and not 0 <= arguments.min_relevance <= 1:
        raise UsageError(f"--min-relevance must be from 0 to 1, not {arguments.min_relevance:g}")
    if form not in TABLES and (arguments.changed_since is not None or arguments.markdown):
        option = "--markdown" if arguments.markdown else "--changed-since"
        raise UsageError(f"{option} needs rows: choose --format jsonl, csv or parquet")
    if output is None and form == "gensim":
        raise UsageError("--format gensim writes several files: name a folder with --output")
    if output is None and form == "parquet" and sys.stdout.isatty():
        raise UsageError("Parquet is not text: name a file with --output")

    with Catalogue(arguments.folders) as catalogue:
        count = (_write_rows if form in TABLES else _write_pages)(catalogue, form, arguments)
    if output:
        noun = "page" if arguments.changed_since is None else "difference"
        print(f"Wrote {counted(count, noun)} to {output}", file=sys.stderr)
    return 0


def _write_rows(catalogue: Catalogue, form: str, arguments: argparse.Namespace) -> int:
    from scenthound.store import export, formats

    columns = [name for name in export.COLUMNS if form != "csv" or name != "fields"]
    if arguments.changed_since is None:
        pages = (
            (True, page) for page in export.everything(catalogue, arguments.corpus, arguments.min_relevance)
        )
    else:
        point = export.find_point(catalogue, arguments.changed_since)
        selection = catalogue.selection(arguments.corpus, arguments.min_relevance)
        pages = (difference for difference in export.differences(catalogue, point, selection))
        columns.insert(0, "op")
    if arguments.markdown:
        columns.append("markdown")
    frequencies = catalogue.frequencies()

    def rows() -> Iterator[export.Row]:
        for kept, page in pages:
            if not kept:
                yield export.deletion(page)
                continue
            row = export.row(page, frequencies)
            if arguments.markdown:
                row["markdown"] = formats.markdown_of(catalogue, page)
            yield {"op": "upsert"} | row if "op" in columns else row

    with _opened(arguments.output) as file:
        if form == "parquet":
            return formats.write_parquet(rows(), file, columns)
        if form == "jsonl":
            return formats.write_jsonl(rows(), file)
        if arguments.output:
            file.write(codecs.BOM_UTF8)  # or Excel takes the file for a local code page
        return formats.write_csv(rows(), file, columns, list(catalogue.manifest.options.field))


def _write_pages(catalogue: Catalogue, form: str, arguments: argparse.Namespace) -> int:
    from scenthound.store import formats

    output, count = arguments.output, 0
    pages = catalogue.pages(arguments.corpus, arguments.min_relevance)
    if form == "gensim":
        return formats.write_gensim(pages, catalogue.frequencies(), _folder(output))
    if form == "markdown" and output and output.suffix.lower() != ".md":
        _folder(output)
        for name, document in formats.markdown_documents(catalogue, pages):
            (output / name).write_bytes(document)
            count += 1
        return count
    with _opened(output) as file:
        if form == "graphml":
            return formats.write_graphml(catalogue, pages, file)
        for _, document in formats.markdown_documents(catalogue, pages):
            file.write(b"\n" * bool(count) + document)
            count += 1
    return count


def _folder(path: Path) -> Path:
    if path.exists() and not path.is_dir():
        raise UsageError(f"{path} is a file, and this format needs a folder")
    path.mkdir(parents=True, exist_ok=True)
    return path


@contextmanager
def _opened(path: Path | None) -> Iterator[BinaryIO]:
    """A file takes its name only when it is whole, so a failed export leaves the last one in place."""
    if path is None:
        yield sys.stdout.buffer
    elif path.is_dir():
        raise UsageError(f"{path} is a folder, and this format needs a file")
    elif path.is_symlink() or (path.exists() and not path.is_file()):  # such as a pipe
        with open(path, "wb") as file:
            yield file
    else:
        draft = _folder(path.parent) / f".{path.name}.{os.getpid()}"
        try:
            with open(draft, "wb") as file:
                yield file
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
