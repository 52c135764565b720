"""What a page of a series holds beyond its own date or number, and what an empty one looks like."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct
from xxhash import xxh32_intdigest

from scenthound.records import Link, Record
from scenthound.web.series import DIGITS, MONTH, has_year

_TEXT = 20_000
#: A longer anchor says more than where its link goes.
_LABEL = 25

_WORD, _DAY = r"[^\W\d_]+\.?", r"\d\d?(?:st|nd|rd|th|\.|er|º)?"
_WEEKDAY = r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b"
_IN_YEAR = rf"{_DAY}\ (?:of\ )?{MONTH} | {MONTH}\.?\ {_DAY} | (?:day|week|month|kw)\ \d{{1,3}}"
_DATE = re.compile(
    rf"""\b(?: \d{{4}}(?:[-/.]w?\d\d?){{1,2}} | (?:\d\d?[-/.]){{1,2}}\d{{4}}
        | (?:{_WORD},?\ )?(?:the\ |den\ )?{_DAY}\ (?:of\ |de\ )?{_WORD},?\ (?:de\ )?[12]\d{{3}}
        | (?:{_WORD},\ )?{_WORD}\ {_DAY},\ [12]\d{{3}} | {_IN_YEAR} )\b
    | \d{{4}}[年년](?:\ ?\d\d?[月월日일]){{0,2}} | {MONTH} | {_WEEKDAY}""",
    re.X,
)
#: The same for a line without a year, and quicker: it looks at a word's first letter first.
_YEARLESS_DATE = re.compile(rf"\b(?=[\dadfjkmnostw]) (?:(?:{_IN_YEAR})\b | {MONTH} | {_WEEKDAY})", re.X)
_YEAR = re.compile(r"\d\d\d\d")
_GRID = re.compile(r"\b\d\d?(?:[\s|#]+\d\d?\b){6,}")
_MASKS = re.compile(r"[#|][#|\s,]*")
_NUMBER = re.compile(r"-?\d[\d.,:]*")


class Shown(NamedTuple):
    """A page, and the images on it."""

    page: Record
    images: Sequence[str] = ()


class Holding(NamedTuple):
    """A page's lines of text, links and images, with its own date or number blanked out."""

    lines: list[str]

    @classmethod
    def of(cls, shown: Shown, path: str, kin: Iterable[Link], others: Iterable[str]) -> "Holding":
        """`kin` are its links to the rest of its series, and `others` the paths of its other links."""
        page = shown.page
        text = f"{page.title}\n{_without_anchors(page.text[:_TEXT], kin)}".lower()
        lines = _GRID.sub(_without_days, text).split("\n")
        text = "\n".join((_DATE if _YEAR.search(line) else _YEARLESS_DATE).sub("#", line) for line in lines)
        own = {int(number) for number in DIGITS.findall(path)}
        if has_year(path):  # a small number may be the day's by chance
            years = "|".join(str(number) for number in own if 1000 <= number < 3000) or "#"
            text = re.sub(rf"(?:\b{_WORD} )?\b(?:{years})\b", "#", text)
        else:
            text = DIGITS.sub(lambda number: "#" if int(number[0]) in own else number[0], text)
        return cls([*_MASKS.sub(_one_mask, text).split("\n"), *others, *shown.images])

    @property
    def content(self) -> str:
        return "\n".join(self.lines)

    @property
    def wording(self) -> str:
        """The content without its numbers."""
        return _wording(self.content)


class Blank(Struct, array_like=True):
    """What a series shows where it can have nothing: its template, and what changes by itself."""

    lines: frozenset[int]  # hashed, like `varying`
    varying: frozenset[int]  # the wording of lines whose numbers change, such as a visitor count
    noise: int  # the characters in lines that differ altogether, such as a random quotation

    @classmethod
    def of(cls, one: Holding, other: Holding) -> "Blank":
        """From two pages that are far beyond anything real."""
        shared = set(one.lines) & set(other.lines)
        first, second = (
            {_hash(_wording(line)) for line in set(page.lines) - shared} for page in (one, other)
        )
        blank = cls(frozenset(map(_hash, shared)), frozenset(first & second), 0)
        blank.noise = max(blank._own(one), blank._own(other))
        return blank

    def covers(self, holding: Holding) -> bool:
        """Whether a page holds no more than this."""
        return self._own(holding) <= 2 * self.noise

    def _own(self, holding: Holding) -> int:
        unknown = (line for line in holding.lines if _hash(line) not in self.lines)
        return sum(len(line) for line in unknown if _hash(_wording(line)) not in self.varying)


def _without_anchors(text: str, links: Iterable[Link]) -> str:
    pieces, start = [], 0
    for at, length in sorted((link.at, len(link.anchor)) for link in links):
        if start <= at < len(text) and length <= _LABEL:
            pieces.append(text[start:at])
            start = at + length
    return "#".join([*pieces, text[start:]])


def _without_days(run: re.Match[str]) -> str:
    """A run of numbers, unless they count up as the days of a month do."""
    steps = [int(later) - int(number) for number, later in pairwise(DIGITS.findall(run[0]))]
    return "#" if steps.count(1) >= 0.7 * len(steps) else run[0]


def _one_mask(masks: re.Match[str]) -> str:
    return "#\n" if "\n" in masks[0] else "#"


def _wording(text: str) -> str:
    return _MASKS.sub("#", _NUMBER.sub("#", text))


def _hash(text: str) -> int:
    return xxh32_intdigest(text.encode(errors="replace"))
