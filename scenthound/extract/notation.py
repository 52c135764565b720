"""Spell out in plain text what a browser shows by position or style, such as exponents and tables."""

import re
from functools import cache

from selectolax.lexbor import LexborNode

from scenthound.extract.grids import grid

_AS_WRITTEN = re.compile(r"st|nd|rd|th|[eè]r?[e]?s?|[eè]me|[oa]|TM|SM|[\W_]+|[\[(].*", re.S)
_ONE_TERM = re.compile(r"[-+−–]?\w+|\d*[-+−]")
_PRICE = re.compile(r"[$€£]\s?\d[\d,]*$")
_MAX_CELL, _MAX_REPEATED = 1000, 200


def spell_out(node: LexborNode, tag: str) -> None:
    """For an element with one of the tags in `SPELLED`."""
    if tag == "ruby":
        readings = [child for child in node.iter() if child.tag == "rt"]
        if reading := "".join(child.text_lexbor().strip() for child in readings):
            node.insert_after(f"({reading})")
        for child in readings:
            child.decompose(recursive=False)
    elif (inner := node.first_child) is None or (inner.tag == tag and inner.next is None):
        return
    elif tag == "q":
        _enclose(node, "“", "”")
    elif tag in ("sup", "sub"):
        _raise_or_lower(node, tag)
    elif node.text_lexbor().strip():
        _enclose(node, "~~", "~~")


SPELLED = frozenset({"sup", "sub", "del", "s", "strike", "ruby", "q"})


def _raise_or_lower(node: LexborNode, tag: str) -> None:
    text = node.text_lexbor().strip()
    if not text or len(text) > 30 or _AS_WRITTEN.fullmatch(text):
        return
    before = node.prev.text_lexbor()[-20:] if node.prev else ""
    parent = node.parent
    if tag == "sup" and (node.css_first("a") or (parent is not None and parent.tag == "a" and not before)):
        _enclose(node, "[", "]")  # a note's number
    elif not before or before[-1].isspace() or (tag == "sub" and before[-1].isalpha() and text.isdigit()):
        return  # nothing to be confused with, or a chemical formula
    elif tag == "sup" and len(text) == 2 and text.isdigit() and _PRICE.search(before):
        node.insert_before(".")
    else:
        sign = "^" if tag == "sup" else "_"
        _enclose(node, *((sign, "") if _ONE_TERM.fullmatch(text) else (f"{sign}(", ")")))


def _enclose(node: LexborNode, before: str, after: str) -> None:
    node.insert_before(before)
    if after:
        node.insert_after(after)


def line_up(table: LexborNode) -> bool:
    """Give each row of a table of data all of its columns, divided by "|". False for a table for layout."""
    if table.css_first("h1, h2, h3, pre, form") or any(part.css_first("table") for part in table.iter()):
        return False
    rows = grid(table)
    if len(rows) < 2 or max(map(len, rows)) < 2:
        return False
    cells = {cell.mem_id: cell for row in rows for cell in row if cell}
    text_of = cache(lambda address: cells[address].text(separator=" "))
    if not table.css_first("th") and any(len(" ".join(text_of(cell).split())) > _MAX_CELL for cell in cells):
        return False
    placed: set[int] = set()
    for row in rows:
        if all(cell is row[0] for cell in row) and row[0]:  # a title across the table is said once
            continue
        pending, last = "", None
        for column, cell in enumerate(row):
            pending += " | " * bool(column)
            if cell is None:
                continue
            if cell.mem_id in placed:
                pending += " ".join(text_of(cell.mem_id)[: 8 * _MAX_REPEATED].split())[:_MAX_REPEATED]
            else:
                placed.add(cell.mem_id)
                if pending:
                    cell.insert_before(pending)
                pending, last = "", cell
        if pending and last:
            last.insert_after(pending)
    return True
