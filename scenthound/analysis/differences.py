"""What differs between two versions of a page: line by line, and within a line word by word."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Literal, NamedTuple

from msgspec import Struct

from scenthound.records import Record

Change = Literal["same", "removed", "added", "skipped"]

#: Unchanged lines that are shown on each side of a change.
CONTEXT = 1
#: Matching takes time by the product of the two lengths, so the words of one difference get this much in all.
_WORD_PAIRS = 400_000
#: Below this share of common words, a passage reads better as removed and written anew.
_ALIKE = 0.4
# A script without spaces is compared letter by letter.
_WORD = re.compile(r"[\u0e01-\u0ece\u3005-\u9fff]|[^\W\u0e01-\u0ece\u3005-\u9fff]+ ?|\W ?")


class Piece(NamedTuple):
    """Text that both versions have, or only one of them. For lines that are skipped, it is their number."""

    change: Change
    text: str


class Difference(Struct):
    """All that a new version of a page changed."""

    passages: list[list[Piece]]  # of the title and the text; empty if those are the same
    links_added: list[str]  # in the main text
    links_removed: list[str]
    fields: list[tuple[str, object, object]]  # each --field that changed, with its old and its new value


def difference(old: Record, new: Record) -> Difference:
    before, after = ({link.url: None for link in page.links if link.at >= 0} for page in (old, new))
    fields = [(name, old.fields.get(name), new.fields.get(name)) for name in old.fields | new.fields]
    return Difference(
        list(_passages(_lines(old), _lines(new))),
        [url for url in after if url not in before],
        [url for url in before if url not in after],
        [field for field in fields if field[1] != field[2]],
    )


def _lines(page: Record) -> list[str]:
    lines = page.text.split("\n")
    return list(filter(None, lines if lines[0] == page.title else [page.title, *lines]))


def _passages(old: list[str], new: list[str]) -> Iterator[list[Piece]]:
    if old == new:
        return
    blocks, pairs_left = _blocks(old, new), _WORD_PAIRS
    for place, (same, removed, added) in enumerate(blocks):
        if same:
            yield from _context(removed, CONTEXT * (place > 0), CONTEXT * (place < len(blocks) - 1))
            continue
        before, after = _WORD.findall("\n".join(removed)), _WORD.findall("\n".join(added))
        if 0 < len(before) * len(after) <= pairs_left:
            pairs_left -= len(before) * len(after)
            if pieces := _word_by_word(before, after):
                yield pieces
                continue
        yield from ([Piece("removed", line)] for line in removed)
        yield from ([Piece("added", line)] for line in added)


def _context(lines: list[str], head: int, tail: int) -> Iterator[list[Piece]]:
    skipped = len(lines) - head - tail
    shown = [[Piece("same", line)] for line in lines]
    if skipped > 1:
        shown[head : head + skipped] = [[Piece("skipped", str(skipped))]]
    yield from shown


def _word_by_word(old: list[str], new: list[str]) -> list[Piece]:
    """Empty if the two have too little in common."""
    blocks = _blocks(old, new)
    if 2 * sum(len(words) for same, words, _ in blocks if same) < _ALIKE * (len(old) + len(new)):
        return []
    pieces = []
    for same, removed, added in blocks:
        pieces += [Piece("same" if same else "removed", "".join(removed))]
        pieces += [] if same else [Piece("added", "".join(added))]
    return [piece for piece in pieces if piece.text]


def _blocks(old: list[str], new: list[str]) -> list[tuple[bool, list[str], list[str]]]:
    """Each stretch: whether it is the same in both, and its items in the old and in the new."""
    head = _common_start(old, new)
    tail = _common_start(old[head:][::-1], new[head:][::-1])
    removed, added = old[head : len(old) - tail], new[head : len(new) - tail]
    start, end = old[:head], old[len(old) - tail :]
    matched = SequenceMatcher(None, removed, added).get_opcodes()
    middle = [(kind == "equal", removed[a:b], added[c:d]) for kind, a, b, c, d in matched]
    return [block for block in [(True, start, start), *middle, (True, end, end)] if block[1] or block[2]]


def _common_start(old: Sequence[str], new: Sequence[str]) -> int:
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))
