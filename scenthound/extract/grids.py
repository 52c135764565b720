"""Lay a table's cells out in rows and columns, as a browser does."""

import re

from selectolax.lexbor import LexborNode

from scenthound.extract.selecting import Selector

#: Spans let a few bytes stand for millions of slots. Beyond this many for each cell, they are ignored.
_SLOTS_A_CELL = 20
_SPANNING = Selector("[colspan], [rowspan]")
_NUMBER = re.compile(r"\s*\+?0*(\d{1,9})", re.ASCII)

Grid = list[list[LexborNode | None]]


def grid(table: LexborNode) -> Grid:
    """The cell in each slot. A cell that spans stands in each of its slots, and an empty slot has None.

    Rows can differ in length. The head comes first and the foot last, wherever the markup has them.
    """
    parts = sorted(table.iter(), key=lambda part: {"thead": 0, "tfoot": 2}.get(part.tag or "", 1))
    groups = [
        [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in part.iter() if row.tag == "tr"]
        for part in parts
    ]
    if not _SPANNING.first(table):
        return [[*cells] for group in groups for cells in group if cells]
    rows: Grid = []
    room = 1000 + _SLOTS_A_CELL * sum(len(row) for group in groups for row in group)
    for group in groups:
        slots: Grid = [[] for _ in group]
        for number, cells in enumerate(group):
            column = 0
            for cell in cells:
                while column < len(slots[number]) and slots[number][column] is not None:
                    column += 1
                width = min(_span(cell, "colspan") or 1, 1000)
                covered = slots[number : number + (_span(cell, "rowspan") or len(slots))]
                needed = sum(max(width, column + width - len(row)) for row in covered[: room + 1])
                if needed > room:
                    width, covered = 1, covered[:1]
                room = max(0, room - needed)
                for row in covered:
                    row += [None] * (column - len(row))
                    row[column : column + width] = [cell] * width
                column += width
        rows += filter(None, slots)
    return rows


def _span(cell: LexborNode, name: str) -> int:
    found = _NUMBER.match(cell.attributes.get(name) or "")
    return int(found[1]) if found else 1
