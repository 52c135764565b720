"""A user's labels for pages: a table of URL and label."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from scenthound.errors import UsageError
from scenthound.inputs.files import read_text
from scenthound.inputs.tables import Row, Table, find_table
from scenthound.inputs.typed_urls import typed_url
from scenthound.web.urls import locate_page

_LABEL_HEADINGS = [
    re.compile(r"labels?"),
    re.compile(r"class|categor(?:y|ies)|topics?|tags?|subjects?|relevant|relevance"),
    re.compile(r".*\b(?:labels?|class|category|topic)\b.*"),
]


def read_labels(path: str | Path) -> dict[int, set[str]]:
    """Each page's labels, by the key of its URL. A page has a row for each; an empty label is none.

    Results are computed from every row, so one that cannot be read is an error and not a warning.
    """
    table = table_in(read_text(path), path)
    column = _label_column(table, path)
    labels: dict[int, set[str]] = {}
    spellings: dict[str, str] = {}  # "Cats" and "cats." are the label that was first written "cats"
    for row, url in labelled_rows(table, column, path):
        found = labels.setdefault(locate_page(url).key, set())
        if label := " ".join(unicodedata.normalize("NFKC", row.cell(column)).split()):
            found.add(spellings.setdefault(label.casefold().rstrip("."), label))
    return {key: found for key, found in labels.items() if found}


def table_in(text: str, path: str | Path) -> Table:
    table = find_table(text, path) or find_table(re.sub(r"(?m)^ *(\S+) +", "\\1\t", text), path)
    if table is None:
        raise UsageError(f"{path} must have a column of URLs and a column of labels")
    return table


def labelled_rows(table: Table, column: int, path: str | Path) -> Iterator[tuple[Row, str]]:
    """The rows with their URLs. One that has a label in `column` and no URL is an error."""
    has_begun = False
    unread: list[tuple[Row, ValueError]] = []
    for row in table.rows:
        try:
            url = typed_url(row.cell(table.url_column))
        except ValueError as error:
            unread.append((row, error))
            continue
        # Titles above the table and totals below it are no rows of it. Between two pages, this is one.
        if has_begun and (wrong := next((pair for pair in unread if pair[0].cell(column)), None)):
            raise UsageError(f"{path}, line {wrong[0].line}: {wrong[1]}")
        unread.clear()
        if table.header and any(row.cells[len(table.header) :]):
            raise UsageError(
                f"{path}, line {row.line} has more cells than the header; "
                f"put quotation marks around a cell that holds {table.delimiter!r}"
            )
        has_begun = True
        yield row, url
    for row, cause in unread:
        if "/" in row.cell(table.url_column) and row.cell(column):
            raise UsageError(f"{path}, line {row.line}: {cause}")


def _label_column(table: Table, path: str | Path) -> int:
    filled = sorted({at for row in table.rows for at, cell in enumerate(row.cells) if cell})
    others = [column for column in filled if column != table.url_column]
    for heading in _LABEL_HEADINGS:
        for column, name in enumerate(table.header):
            if column in others and heading.fullmatch(name):
                return column
    if not others:
        raise UsageError(f"{path} has URLs but no labels")
    if len(others) > 1:
        raise UsageError(f'{path} has several columns beside the URLs; head them with "url" and "label"')
    return others[0]
