"""The formats that `export` writes. Each writer returns how many pages it wrote."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import BinaryIO

import msgspec

from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.export import Row, attribution, iso_time, page_id
from scenthound.store.gensim_files import write_gensim as write_gensim
from scenthound.store.graphml import CONTROLS
from scenthound.store.graphml import write_graphml as write_graphml

#: Excel spills a longer cell into the following rows, where its text could start a formula.
CELL_LIMIT = 32_767
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_ROW_GROUP = 1000


def write_jsonl(rows: Iterable[Row], file: BinaryIO) -> int:
    count = 0
    for row in rows:
        line = msgspec.json.encode(row)
        # JSON allows these as they are, but many readers end a line at them.
        for separator in "" if line.isascii() else "\x85\u2028\u2029":
            line = line.replace(separator.encode(), b"\\u%04x" % ord(separator))
        file.write(line + b"\n")
        count += 1
    return count


def write_csv(rows: Iterable[Row], file: BinaryIO, columns: Sequence[str], fields: Sequence[str]) -> int:
    """Each of the user's `fields` gets a column of its own."""
    text = io.TextIOWrapper(file, encoding="utf-8", newline="", write_through=True)
    try:
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow([*columns, *(cell(f"field.{name}") for name in fields)])
        count = 0
        for row in rows:
            own = [row.get("fields", {}).get(name) for name in fields]
            writer.writerow(map(cell, [*map(row.get, columns), *own]))
            count += 1
    finally:
        text.detach()
    return count


def cell(value: object) -> str | float:
    """A value that a spreadsheet shows as it is, and never runs."""
    if value is None or value == "":
        return ""
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return value
    text = value if isinstance(value, str) else _fitting_json(value)
    if not text.isprintable():
        text = CONTROLS.sub(" ", text)
    if _FORMULA.match(text):
        text = "'" + text
    if _fits(text):
        return text
    return text.encode("utf-16-le")[: 2 * CELL_LIMIT].decode("utf-16-le", errors="ignore")


def _fits(text: str) -> bool:
    return 2 * len(text) <= CELL_LIMIT or len(text.encode("utf-16-le")) <= 2 * CELL_LIMIT


def _fitting_json(value: object) -> str:
    """A list loses its last items and a table of weights its lightest, so that the JSON stays whole."""
    while not _fits(text := msgspec.json.encode(value).decode()):
        if isinstance(value, list):
            value = value[: len(value) * 3 // 4]
        elif isinstance(value, dict) and all(isinstance(weight, float) for weight in value.values()):
            value = dict(sorted(value.items(), key=lambda item: -item[1])[: len(value) * 3 // 4])
        else:
            break
    return text


def write_parquet(rows: Iterable[Row], file: BinaryIO, columns: Sequence[str]) -> int:
    import pyarrow as pa
    import pyarrow.parquet as pq

    texts, moment = pa.list_(pa.string()), pa.timestamp("s", "UTC")
    metadata = [(name, pa.string()) for name in ("description", "context", "canonical")]
    metadata += [(name, texts) for name in ("keywords", "types", "headings", "feeds")]
    types = {
        **dict.fromkeys(("status", "depth", "size"), pa.int64()),
        **dict.fromkeys(("relevance", "similarity", "source_similarity"), pa.float64()),
        **dict.fromkeys(("flags", "links", "anchors", "headings"), texts),
        "gone": pa.bool_(),
        "metadata": pa.struct(metadata),
        "terms": pa.map_(pa.string(), pa.float64()),
    }
    given = pa.schema([(name, types.get(name, pa.string())) for name in columns])
    stored = pa.schema([field.with_type(moment) if field.name.endswith("_at") else field for field in given])
    count, remaining = 0, iter(rows)
    with pq.ParquetWriter(file, stored, compression="zstd") as writer:
        while group := list(islice(remaining, _ROW_GROUP)):
            for row in group:
                if "fields" in row:  # a field is a text on one page and a list on the next
                    row["fields"] = msgspec.json.encode(row["fields"]).decode()
            writer.write_table(pa.Table.from_pylist(group, given).cast(stored))
            count += len(group)
    return count


def markdown_of(catalogue: Catalogue, page: Record, link_urls: bool = True) -> str:
    """Lines that the page's text has lost, as its site's template, are left out of its Markdown too."""
    stored = catalogue.page(page.key)
    whole = stored.text if stored and stored.fetched_at == page.fetched_at else page.text
    return markdown_without(catalogue, page, whole, link_urls)


def markdown_without(catalogue: Catalogue, page: Record, whole: str, link_urls: bool) -> str:
    """Any version's Markdown, without the lines of its `whole` text that its own text lacks."""
    from scenthound.extract.content import Omission
    from scenthound.extract.markdown import to_markdown

    if page.warc is None:
        return page.text
    kept = set(page.text.split("\n"))
    template = [line for line in whole.split("\n") if line not in kept]
    return to_markdown(
        *catalogue.body(page), page.url, link_urls, Omission(template, kept) if template else None
    )


def markdown_documents(
    catalogue: Catalogue, pages: Iterable[Record], link_urls: bool = True
) -> Iterator[tuple[str, bytes]]:
    """A file name and a document with YAML front matter, for each page."""
    for page in pages:
        about = {"id": page_id(page.key), "url": page.url, "title": page.title, "outcome": page.outcome}
        front = about | {"relevance": round(page.relevance, 4), "fetched_at": iso_time(page.fetched_at)}
        front |= _known(attribution(page))
        lines = "".join(f"{name}: {msgspec.json.encode(value).decode()}\n" for name, value in front.items())
        document = f"---\n{lines}---\n\n{markdown_of(catalogue, page, link_urls).strip()}\n"
        yield f"{page_id(page.key)}.md", CONTROLS.sub(" ", document).encode()


def _known(values: Row) -> Row:
    return {name: value for name, value in values.items() if value}
