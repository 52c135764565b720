"""Cut one section to a size. Whatever fits stays whole: a list, an item, a paragraph, a sentence, a word."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from scenthound.extract.chunking.sections import Section
from scenthound.extract.head import MAX_TITLE

_KEPT = r"\\.|`[^`\n]{1,500}+`|!?\[(?:[^\[\]\\\n]|\\.){0,500}+\]\([^()\s]{0,2000}+\)"  # code and links
_SENTENCE_END = r"""[.!?…؟।]++["'”’»)*_]*+\s++|[。！？]++[」』）”]*+\s*+"""
#: Where text can be cut, from the best place to the worst. A cut comes after the group `gap`.
_GAPS = [
    re.compile(r"(?P<gap>  \n)"),
    re.compile(rf"{_KEPT}|(?P<gap>(?<![.!?…؟।。！？])(?:{_SENTENCE_END}))"),
    re.compile(r"(?P<gap>\n)"),
    re.compile(rf"{_KEPT}|(?P<gap>[、，；：]\s*+|\s++)"),
    re.compile(r"(?P<gap>\s++)"),
]
#: An unbroken text is cut in steps of this share of the size.
_STEP = 1 / 8
_JOINERS = "\u200d\\"


class _Lead(NamedTuple):
    """What a chunk needs in front, to read as it did in its place."""

    markers: str = ""  # of the items and quotes that it starts in
    header: str = ""  # of the table that it starts in


def cut(section: Section, size: int) -> Iterator[str]:
    """Texts of at most `size` characters, but for a code block, or a table's row with its header."""
    text, cuts = section.text, {0: _Lead()} | _cuts(section, size)
    places = sorted({*cuts, len(text)})
    start = 0
    while start < len(text):
        markers, header = cuts[start]
        first = _marked(header or text[start : start + len(markers)], markers)
        begin = start if header else start + len(markers)
        # A header that fills the size would else be repeated for every row.
        room = size - len(first) if len(first) < size else len(first)
        end = places[max(bisect_right(places, begin + room) - 1, bisect_right(places, start))]
        piece = _marked(header + text[start:end], markers).rstrip().lstrip("\n")
        if piece.strip("-*_> \t\n") and not _is_bare_heading(section, start, end):
            yield piece
        start = end


def _is_bare_heading(section: Section, start: int, end: int) -> bool:
    """Whether this part says nothing that the `headings` of the chunks after it do not."""
    heading = next((block for block in section.blocks if block.kind != "group"), None)
    if start or not heading or heading.kind != "heading" or section.text[heading.end : end].strip():
        return False
    is_whole = end >= heading.end and len("".join(section.headings[-1:])) < MAX_TITLE
    return is_whole and (end < len(section.text) or section.heads_others)


def _marked(text: str, markers: str) -> str:
    """With the markers in place of its first line's indentation."""
    shared = takewhile(lambda pair: pair[0] in (" ", pair[1]), zip(text, markers, strict=False))
    return markers + text[len(list(shared)) :]


def _cuts(section: Section, size: int) -> dict[int, _Lead]:
    """The places at which a chunk may start."""
    text, cuts = section.text, dict[int, _Lead]()
    whole_until = taken = 0
    for at, block in enumerate(section.blocks):
        if block.start < whole_until:
            continue
        markers = block.markers if len(block.markers) < size // 4 else ""
        cuts.setdefault(block.start, _Lead(markers))
        is_long = block.end - block.start + taken > size
        if is_long and block.kind == "group":
            continue
        whole_until = block.end
        if is_long and block.kind == "table":
            following = (section.blocks[n] for n in range(at + 1, len(section.blocks)))
            rows = [row.start for row in takewhile(lambda block: block.kind == "row", following)][1:]
            if rows:
                cuts |= dict.fromkeys(rows[1:], _Lead(markers, text[block.start : rows[0]]))
        elif is_long and block.kind != "code":
            breaks = _breaks(text, block.start, block.end, size - len(markers), size - taken)
            cuts |= dict.fromkeys(breaks, _Lead(markers))
        # The first block has to fit in with the heading.
        taken = min(block.end + 1, size // 2) if block.kind == "heading" else 0
    return cuts


def _breaks(text: str, start: int, end: int, size: int, room: int, level: int = 0) -> Iterator[int]:
    """Places from `start` to `end` that leave no part longer than `size`, nor the first than `room`."""
    if len(text[start:end].rstrip()) <= room:
        return
    if level == len(_GAPS):
        step = max(1, int(size * _STEP))
        yield from (_between_letters(text, at, step) for at in range(start + step, end - step // 2, step))
        return
    gaps = (found.end() for found in _GAPS[level].finditer(text, start, end) if found["gap"])
    for first, last in pairwise([start, *(gap for gap in gaps if gap < end), end]):
        if first > start:
            yield first
        yield from _breaks(text, first, last, size, room if first == start else size, level + 1)


def _between_letters(text: str, place: int, reach: int) -> int:
    """A place nearby that parts no letter from its accents, and no backslash from what it escapes."""
    for at in range(place, place - reach, -1):
        is_attached = unicodedata.category(text[at]) in ("Mn", "Mc", "Me", "Sk", "Cf")
        if not is_attached and text[at - 1] not in _JOINERS:
            return at
    return place
