"""Divide Markdown into sections, at its headings and at a document's pages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from scenthound.extract.head import MAX_TITLE
from scenthound.extract.markdown_source import as_written

# The depth is more than the Markdown of any HTML page has.
_BLOCK_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "reference"])
_PHRASE_PARSER = MarkdownIt("commonmark").enable("strikethrough")
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.{0,5000}?\n---\n", re.S)
_HEADING_ID = re.compile(r" \{#([^\s{}]+)\} *$")
_BOUNDARY = re.compile(r"<!-- (?:page (\d{1,9})|slide \d+) -->")
_MAX_HEADING = 5000  # with its links' URLs
_KINDS = {"fence": "code", "code_block": "code", "table_open": "table", "tr_open": "row"}
_INNER = ("inline", "thead_open", "tbody_open", "th_open", "td_open")


class Block(NamedTuple):
    """A block at any depth, by its place in its section's text. Those inside it follow it."""

    kind: str  # code, table, row, heading, text, or group for a list, an item or a quote
    start: int
    end: int
    markers: str  # of the items and quotes around it, in their columns, such as "> 2. "


@dataclass
class Section:
    """A heading and what follows it, up to the next heading or page."""

    headings: list[str]  # those above it, and then its own
    anchor: str  # its heading's id, or else that of the nearest heading above it that has one
    page: int  # in a PDF of several pages, else 0
    text: str = ""
    blocks: list[Block] = field(default_factory=list)
    heads_others: bool = False  # the next section has all of its headings


class _Heading(NamedTuple):
    """A heading, with its title as plain text."""

    level: int
    title: str
    anchor: str


def sections(markdown: str) -> list[Section]:
    """All of the text but its front matter, its headings' ids and the marks between pages."""
    source = _FRONT_MATTER.sub("", as_written(markdown))
    tokens, lines = _BLOCK_PARSER.parse(source), source.split("\n")
    starts = {0: Section([], "", 0)} | dict(_starts(tokens, lines))
    offsets = [0, *accumulate(len(line) + 1 for line in lines)]
    blocks = list(_blocks(tokens, lines))[::-1]
    for (first, section), last in zip(starts.items(), [*list(starts)[1:], len(lines)], strict=True):
        section.text = "\n".join(lines[first:last])
        while blocks and blocks[-1].start < last:
            kind, start, end, markers = blocks.pop()
            end = min(offsets[end] - offsets[first], len(section.text))
            section.blocks.append(Block(kind, offsets[start] - offsets[first], end, markers))
    return list(starts.values())


def _starts(tokens: list[Token], lines: list[str]) -> Iterator[tuple[int, Section]]:
    """Each section, still empty, after its first line's number. Takes ids and marks out of `lines`."""
    path: list[_Heading] = []
    page, last = 0, Section([], "", 0)
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            heading = _heading(int(token.tag[1]), tokens[at + 1].content)
            if heading.anchor:
                line = token.map[0] + tokens[at + 1].content.count("\n")
                lines[line] = _HEADING_ID.sub("", lines[line])
            last.heads_others = bool(path) and path[-1].level < heading.level
            path = [*(above for above in path if above.level < heading.level), heading]
        elif token.type == "html_block" and token.map and (mark := _BOUNDARY.fullmatch(lines[token.map[0]])):
            page, lines[token.map[0]] = int(mark[1] or 0), ""
        else:
            continue
        anchor = next((heading.anchor for heading in reversed(path) if heading.anchor), "")
        last = Section([heading.title for heading in path if heading.title], anchor, page)
        yield token.map[0], last


def _heading(level: int, source: str) -> _Heading:
    found = _HEADING_ID.search(source)
    (phrase,) = _PHRASE_PARSER.parseInline(source[: found.start() if found else None][:_MAX_HEADING])
    words = (
        " " if token.type.endswith("break") else token.content
        for token in phrase.children or ()
        if token.type != "html_inline"
    )
    return _Heading(level, " ".join("".join(words).split())[:MAX_TITLE], found[1] if found else "")


def _blocks(tokens: list[Token], lines: list[str]) -> Iterator[Block]:
    """With their places as line numbers."""
    markers = [""]
    for at, token in enumerate(tokens):
        if token.type in ("list_item_close", "blockquote_close"):
            markers.pop()
        if not token.map or token.type in _INNER:
            continue
        if token.type == "heading_open":
            kind = "heading"
        elif token.type == "html_block" and token.content.lstrip().lower().startswith("<pre"):
            kind = "code"
        elif token.type in _KINDS:
            kind = _KINDS[token.type]
        else:  # what is nested too deeply has no blocks inside it
            is_group = token.nesting > 0 and tokens[at + 1].map and tokens[at + 1].type != "inline"
            kind = "group" if is_group else "text"
        start, end = token.map
        yield Block(kind, start, end, markers[-1])
        if token.type in ("list_item_open", "blockquote_open"):
            marker, outer = token.info + token.markup, markers[-1]
            markers.append(f"{outer.ljust(lines[start].find(marker, len(outer)))}{marker} ")
