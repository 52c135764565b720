"""Write what stands on lines of its own: paragraphs, headings, lists, quotes, notes, code and tables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from selectolax.lexbor import LexborNode

from scenthound.extract.code_blocks import code_language, code_text
from scenthound.extract.flatten import BLOCKS
from scenthound.extract.grids import grid
from scenthound.extract.markdown_writer import syntax
from scenthound.extract.markdown_writer.phrases import Phrases, children, is_struck
from scenthound.extract.markdown_writer.syntax import BOLD, STRUCK, finish, guard_lines, stress
from scenthound.extract.markdown_writer.tables import holds_data, write_table
from scenthound.extract.markup import names

_MAX_DEPTH = 40  # of lists, quotes and tables; below it everything is a paragraph
_MAX_NOTE = 5000
_BLOCKS = (BLOCKS - {"br"}) | names("body tbody thead tfoot td th hgroup dialog search xmp listing")
_ANY_BLOCK = ", ".join(sorted(_BLOCKS))
_HEADINGS = names("h1 h2 h3 h4 h5 h6")
_NOTES = names(
    """admonition callout note notecard notice alert warning caution danger important tip hint attention
    markdown-alert theme-admonition custom-block admonitionblock starlight-aside"""
)
_NOTE_TITLE = re.compile(r"(?:admonition|callout|alert|block|aside)[-_]*(?:title|heading)", re.I)
_SIGNATURES = names("sig-object signature func_signature method-signature member-signature memproto")
_SIGNATURE_LANGUAGES = {"py": "python", "c": "c", "cpp": "cpp", "js": "javascript"}
_NUMBERED_CODE = "td.linenos, td.gutter, td.rouge-gutter, td.lntd, td.blob-num"
_PERMALINKS = names("# ¶ § 🔗 \u200b")
_ID, _MAX_ID = re.compile(r"[\w.:%-]+"), 200
_ROMAN = {
    "m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40,
    "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1,
}  # fmt: skip


@dataclass(frozen=True)
class _Setting:
    """What the elements around a block mean for it."""

    depth: int = 0
    in_note: bool = False
    stresses: tuple[str, ...] = ()


class Writer:
    """Writes one element and all that it holds."""

    def __init__(self, root: LexborNode, base: str, link_urls: bool = True, typeset: bool = False) -> None:
        self._root = root
        self._phrases = Phrases(root, base, link_urls, typeset)
        self._setting = _Setting()
        self._href: str | None = None  # of a link around blocks, until one of them has taken it
        self._href_is_for_heading = False
        self._around_blocks: set[int] = set()
        for block in root.css(_ANY_BLOCK):
            node: LexborNode | None = block
            while node and node.mem_id not in self._around_blocks:
                self._around_blocks.add(node.mem_id)
                node = node.parent

    def markdown(self) -> str:
        blocks = self._block(self._root)
        return "\n\n".join(self._inside(self._root) if blocks is None else blocks)

    @contextmanager
    def _within(self, **changes: Any) -> Iterator[None]:
        outer, self._setting = self._setting, replace(self._setting, **changes)
        yield
        self._setting = outer

    def _inside(self, parent: LexborNode, **changes: Any) -> list[str]:
        if is_struck(parent.tag or "", parent.attributes):
            changes["stresses"] = (*changes.get("stresses", self._setting.stresses), STRUCK)
        with self._within(depth=self._setting.depth + 1, **changes):
            return self._sequence(children(parent))

    def _sequence(self, nodes: Iterator[LexborNode]) -> list[str]:
        blocks: list[str] = []
        run: list[str] = []
        stack = [(nodes, False)]  # plain wrappers can be nested too deeply for recursion
        while stack:
            node = next(stack[-1][0], None)
            if node is not None and node.mem_id not in self._around_blocks:
                run.append(self._phrases.write(node))
                continue
            if stack.pop()[1] if node is None else node.tag in _BLOCKS or node.tag == "a":
                blocks += self._paragraphs(run)
            if node is None:
                continue
            if is_struck(node.tag or "", node.attributes):
                blocks += self._paragraphs(run)
            if (written := self._block(node)) is None:
                stack.append((children(node), node.tag in _BLOCKS))
            else:
                blocks += written
        return blocks + self._paragraphs(run)

    def _paragraphs(self, run: list[str]) -> list[str]:
        """Take the phrases out of `run`. Two line breaks in a row end a paragraph."""
        text = "".join(run)
        run.clear()
        if not text.strip():
            return []
        if self._href and not self._href_is_for_heading:
            text, self._href = self._phrases.link(text, self._href), None
        for pair in self._setting.stresses:
            text = stress(text, pair)
        lines = "\n".join(map(finish, text.split("\n")))
        if not self._phrases.in_cell:
            lines = guard_lines(lines)
        return [part.replace("\n", "  \n") for part in re.split("\n\n+", lines.strip())]

    def _block(self, node: LexborNode) -> list[str] | None:
        """None for an element that only holds others."""
        tag, attributes = node.tag or "", node.attributes
        classes = (attributes.get("class") or "").split()
        if tag in ("pre", "xmp", "listing"):
            return self._code(code_text(node), code_language(node))
        if tag == "hr":
            place = attributes.get("data-starts") or ""
            return [f"<!-- {place} -->" if re.fullmatch(r"(?:page|slide) \d+", place) else "---"]
        if self._setting.depth > _MAX_DEPTH:
            return None
        if tag in _HEADINGS:
            return self._heading(node, int(tag[1]))
        if attributes.get("role") == "heading" and tag in _BLOCKS:
            level = attributes.get("aria-level") or ""
            return self._heading(node, int(level) if re.fullmatch("[1-6]", level) else 2)
        if tag in _BLOCKS and _is_signature(node, classes):
            language = next(filter(None, map(_SIGNATURE_LANGUAGES.get, classes)), "")
            lines = (" ".join(line.split()) for line in code_text(node).split("\n"))
            return self._code(("\n" if node.css_first("br") else " ").join(filter(None, lines)), language)
        if tag == "blockquote":
            return self._quote(self._inside(node))
        if not self._setting.in_note and _is_note(node, classes):
            return self._quote(self._inside(node, in_note=True))
        if tag in ("dt", "summary") or (self._setting.in_note and _NOTE_TITLE.search(" ".join(classes))):
            return self._inside(node, stresses=(*self._setting.stresses, BOLD))
        if tag in ("ul", "ol", "menu", "dir"):
            return self._list(node)
        if tag == "li":  # with no list directly around it
            return _item("- ", self._inside(node))
        if tag == "table":
            return self._table(node)
        if tag == "a":
            return self._linked(node)
        return self._inside(node) if is_struck(tag, attributes) else None

    def _heading(self, node: LexborNode, level: int) -> list[str]:
        if self._href:
            self._href_is_for_heading = False
        if self._setting.in_note or self._phrases.in_cell:
            return self._inside(node, stresses=(*self._setting.stresses, BOLD))
        anchor = _anchor(node)
        for link in node.css("a[href*='#']"):
            if link.text_lexbor().strip() in _PERMALINKS:
                link.decompose(recursive=False)
        text = self._phrases.inside(node).replace("\n", " ").replace(BOLD[0], "").replace(BOLD[1], "")
        if self._href:
            text, self._href = self._phrases.link(text, self._href), None
        if STRUCK in self._setting.stresses:
            text = stress(text, STRUCK)
        # A last "#" would be dropped, and a last "{#x}" taken for an id.
        text = re.sub(r"(?<!\S)(?=#+$)|(?=\{#[^{}`]*\}$)", r"\\", finish(text), count=1)
        return [f"{'#' * level} {text}{f' {{#{anchor}}}' if anchor else ''}"] if text else []

    def _linked(self, link: LexborNode) -> list[str]:
        """Markdown has no link around blocks, so it goes to their heading, or else to the first of them."""
        self._href = None if len(link.css("a")) > 1 else link.attributes.get("href")
        self._href_is_for_heading = link.css_first("h1, h2, h3, h4, h5, h6") is not None
        blocks = self._inside(link)
        self._href = None
        return blocks

    def _code(self, code: str, language: str) -> list[str]:
        if not (code := syntax.printable(code)).strip():
            return []
        if self._phrases.in_cell:
            return [
                syntax.code_span(self._phrases.verbatim(line)) for line in code.split("\n") if line.strip()
            ]
        return [syntax.fenced(code, language)]

    def _quote(self, blocks: list[str]) -> list[str]:
        if self._phrases.in_cell or not blocks:
            return blocks
        return ["\n".join(f"> {line}" if line else ">" for line in "\n\n".join(blocks).split("\n"))]

    def _list(self, node: LexborNode) -> list[str]:
        groups: list[list[LexborNode]] = [[]]  # an item, and whatever is astray between it and the next
        for child in children(node):
            if child.tag == "li":
                groups.append([])
            groups[-1].append(child)
        markers, items = _markers(node, [group[0] for group in groups[1:]]), []
        with self._within(depth=self._setting.depth + 1):
            lead = self._sequence(iter(groups[0]))
            for marker, (item, *strays) in zip(markers, groups[1:], strict=True):
                items += _item(marker, self._inside(item) + self._sequence(iter(strays)))
        return [*lead, "\n".join(items)] if items else lead

    def _table(self, table: LexborNode) -> list[str] | None:
        rows = grid(table)
        if rows and rows[0][0] and rows[0][0].css_matches(_NUMBERED_CODE) and len(table.css("table")) == 1:
            code = "\n".join(code_text(row[-1]) for row in rows if row[-1])
            return self._code(code, code_language(table) or code_language(table.css("table, pre")[-1]))
        if self._phrases.in_cell:  # a line for each row
            cells = ({cell.mem_id: cell for cell in row if cell}.values() for row in rows)
            return [line for row in cells if (line := " ".join(filter(None, map(self._cell, row))))]
        if not holds_data(table, rows):
            return None
        captions = [block for part in table.iter() if part.tag == "caption" for block in self._inside(part)]
        self._phrases.in_cell = True
        titles, lines = write_table(rows, self._cell)
        self._phrases.in_cell = False
        return [*captions, *map(guard_lines, titles), *filter(None, [lines])]

    def _cell(self, cell: LexborNode) -> str:
        lines = (line.strip() for block in self._inside(cell) for line in block.split("\n"))
        return "<br>".join(filter(None, lines))


def _item(marker: str, blocks: list[str]) -> list[str]:
    indent = " " * (marker.index(" ") + 1)
    return [marker + re.sub(r"\n(?=.)", f"\n{indent}", "\n\n".join(blocks))] if blocks else []


def _is_note(node: LexborNode, classes: list[str]) -> bool:
    if node.tag not in ("div", "aside", "section", "p"):
        return False
    named = not _NOTES.isdisjoint(classes) or node.attributes.get("role") == "note"
    if not named or any("footnote" in name for name in classes):
        return False
    return not node.css_first("h1") and len(node.text_lexbor()) < _MAX_NOTE  # else it names a whole page


def _is_signature(node: LexborNode, classes: list[str]) -> bool:
    if node.tag == "dt" and node.css_first(".sig-name, .descname"):
        return True
    # A forum's posts have signatures too.
    return not _SIGNATURES.isdisjoint(classes) and (
        "signature" not in classes or bool(node.css_first("code"))
    )


def _anchor(heading: LexborNode) -> str:
    """The id that leads to a heading: its own, that of an anchor in or before it, or its section's."""
    places = [heading, *heading.css("a[id], a[name], span[id]")[:5]]
    node: LexborNode | None = heading
    for _ in range(5):
        if node is None or node.tag in ("body", "main", "article"):
            break
        before = node.prev
        marks: list[LexborNode] = []
        while before and len(marks) < 20 and not before.text_lexbor().strip():
            marks.append(before)
            before = before.prev
        parent = node.parent if before is None else None
        if parent and (parent.tag == "section" or "sect" in (parent.attributes.get("class") or "")):
            places.append(parent)
        places += [mark for mark in marks if mark.tag in ("a", "span")]
        node = parent
    ids = (place.attributes.get("id") or place.attributes.get("name") or "" for place in places)
    found = next((name for name in ids if 0 < len(name) <= _MAX_ID and name.isprintable()), "")
    # A browser looks for a fragment as it is written, and then for what it decodes to.
    return found if _ID.fullmatch(found) else re.sub(r"[^\w.:-]", lambda sign: quote(sign[0], safe=""), found)


def _markers(listing: LexborNode, items: list[LexborNode]) -> Iterator[str]:
    attributes = listing.attributes
    step, kind = -1 if "reversed" in attributes else 1, attributes.get("type") or "1"
    number = _number(attributes.get("start"), len(items) if step < 0 else 1)
    for item in items:
        number = _number(item.attributes.get("value"), number)
        if listing.tag != "ol":
            yield "- "
        elif kind in ("a", "A", "i", "I") and 0 < number < 4000:  # Markdown counts only in digits
            label = _letters(number) if kind in "aA" else _roman(number)
            yield f"- {label.upper() if kind.isupper() else label}. "
        elif step < 0 or number < 0:  # and only upwards
            yield f"- {number}\\. "
        else:
            yield f"{number}. "
        number += step


def _number(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch(r"\s*-?[0-9]{1,8}\s*", text, re.ASCII) else default


def _letters(number: int) -> str:
    return _letters((number - 1) // 26) + chr(ord("a") + (number - 1) % 26) if number else ""


def _roman(number: int) -> str:
    numeral = ""
    for letters, value in _ROMAN.items():
        count, number = divmod(number, value)
        numeral += letters * count
    return numeral
