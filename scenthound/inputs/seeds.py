"""Start URLs, from the command line, a list or a spreadsheet."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from scenthound.errors import UsageError
from scenthound.inputs.files import read_text
from scenthound.inputs.tables import Table, find_table, is_url_heading
from scenthound.inputs.typed_urls import has_scheme, typed_url, url_in
from scenthound.web.urls import URL_LIMIT, locate_page

_MAX_WARNINGS = 20
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//\s).*")


def seed_url(text: str) -> str:
    """The URL that a user means, as in `example.org/docs`. It keeps a user name and password."""
    if not has_scheme(text) and os.path.isfile(text):
        raise UsageError(f"{text} is a file, not a URL; to read URLs from it, write --seeds {text}")
    try:
        return _seed(text)
    except ValueError as error:
        raise UsageError(str(error)) from None


def read_seeds(path: str | Path) -> tuple[list[str], list[str]]:
    """The file's URLs in order, each page once, and a warning for each line that is left out."""
    text = read_text(path)
    if re.match(r"\s*(?:<[?!a-z]+[\s>]|[\[{]\s*[\"{])", text, re.IGNORECASE):
        raise UsageError(f"{path} is HTML, XML or JSON; seeds are one URL a line, or a column of CSV")
    table = None if _is_list(text, path) else find_table(text, path)
    seeds: dict[int, str] = {}
    problems = []
    for line, candidate in _in_table(table) if table else _in_list(text):
        try:
            url = _seed(candidate)
        except ValueError as error:
            problems.append(f"line {line}: {error}")
        else:
            seeds.setdefault(locate_page(url).key, url)
    if not seeds:
        raise UsageError(f"{path} holds no URL" + (f" ({problems[0]})" if problems else ""))
    warnings = [f"{path}, {problem}" for problem in problems[:_MAX_WARNINGS]]
    if len(problems) > _MAX_WARNINGS:
        warnings.append(f"{path}: {len(problems) - _MAX_WARNINGS} more lines hold no URL")
    return list(seeds.values()), warnings


def _seed(text: str) -> str:
    url = typed_url(text)
    if len(url) > URL_LIMIT:
        raise ValueError(f"a URL of {len(url):,} characters is past the limit of {URL_LIMIT:,}")
    return url


def _is_list(text: str, path: str | Path) -> bool:
    """Commas and semicolons are legal in URLs, so it takes more than those to make a table."""
    lines = [line for _, line in _lines(text[: 2**16])]
    split = [line for line in lines if re.search("[\t,;|]", line)]
    if len(split) <= len(lines) / 2:
        return True
    if Path(path).suffix.lower() in (".csv", ".tsv") and len(split) > 0.7 * len(lines):
        return False
    if any(is_url_heading(cell) for line in split[:10] for cell in re.split("[\t,;|]", line)):
        return False
    whole = [line for line in split if url_in(line) and not re.search(r'\t|[,;|][ "]|[,;|]$', line)]
    return len(whole) >= len(split) / 2


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        line = _BULLET.sub("", _COMMENT.sub("", line).strip())
        if line.strip(',;"\t'):
            yield number, line


def _in_list(text: str) -> Iterator[tuple[int, str]]:
    seen_url = False
    for number, line in _lines(text):
        if not seen_url and is_url_heading(line):
            continue
        words = line.split()
        if len(words) == 1 or not url_in(words[0].rstrip(",;")):
            candidates = [line]
        elif all(url_in(word.rstrip(",;")) and has_scheme(word) == has_scheme(line) for word in words):
            candidates = [word.rstrip(",;") for word in words]
        elif not has_scheme(line) or (not words[0].endswith("/") and re.search(r"/|\.\w+$", words[-1])):
            candidates = [line]  # prose that begins with a name, or a path with spaces in it
        else:
            candidates = [words[0].rstrip(",;"), " ".join(words[1:])]
        seen_url = seen_url or bool(url_in(candidates[0]))
        yield from ((number, candidate) for candidate in candidates)


def _in_table(table: Table) -> Iterator[tuple[int, str]]:
    for row in table.rows:
        yield row.line, row.cell(table.url_column) or " ".join(row.cells).strip()
