"""Where words occur in a page's text, and the passage that shows them best."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from heapq import merge
from itertools import groupby, islice
from typing import NamedTuple

from scenthound.store.search_words import HYPHENS, JOINERS, MARKS, UNSPACED
from scenthound.text.terms import terms_of

SNIPPET_LENGTH = 240
_MAX_MENTIONS = 40
_WORD = re.compile(rf"(?:[^\W_{UNSPACED}]|[{MARKS}])+")
_ACCENTED_WORD = re.compile(r"\b[a-z]*[^\W\x00-\x7f]\w*")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_WORD_OR_RUN = re.compile(rf"({_WORD.pattern}|[{UNSPACED}]+)")
_LEAD, _TRAIL = re.compile(r"(?:_+|--?|[.$#@])$"), re.compile(r"\++|#|_+")

Span = tuple[int, int]


class Snippet(NamedTuple):
    """A passage of a page's text that shows the words searched for."""

    text: str
    marks: list[Span]  # where the words are in `text`


def is_unspaced(word: str) -> bool:
    """Whether the word is in a script that does not set words apart."""
    return bool(_UNSPACED.search(word))


def lowered(text: str) -> str:
    """In lower case with every letter in its place. Only the dotted capital I would become two."""
    return text.replace("İ", "i").lower()


def mentions(word: str, text: str, language: str) -> list[Span]:
    """The first places in a `lowered` text of the word, and of others with its stem."""
    word = lowered(word)
    terms = terms_of(word, language)
    if (runs := _WORD_OR_RUN.findall(word)) != [word]:  # such as "bee's", or mixed scripts
        runs = [run for run in runs if terms_of(run, language)]
        found = merged(span for run in runs for span in mentions(run, text, language))
        return found[:_MAX_MENTIONS] if runs else exact_mentions([word], text)
    if is_unspaced(word):
        for needles in ([word], terms):
            found = [(at, at + len(needle)) for needle in needles for at in starts(needle, text)]
            if found:
                break
        return merged(found)[:_MAX_MENTIONS]
    if len(terms) != 1:
        return exact_mentions([word], text)
    return [match.span() for match in islice(_words_for(terms[0], text, language, word), _MAX_MENTIONS)]


def spelling(term: str, text: str, language: str) -> str | None:
    """How a `lowered` text mostly spells a term; None if it does not have it."""
    if is_unspaced(term) or not _WORD.fullmatch(term):
        return term if term in text else None
    words = [match[0] for match in islice(_words_for(term, text, language), 5)]
    return max(words, key=words.count, default=None)


def _words_for(term: str, text: str, language: str, example: str = "") -> Iterator[re.Match[str]]:
    """The words in the text that have this stem.

    Only words that begin like the term are stemmed, since stemming them all takes milliseconds a page.
    """
    length, found = max(3, len(term) - 1), False
    places = merge(*(starts(needle, text) for needle in {term[:length], (example or term)[:length]}))
    for at, _ in groupby(places):
        match = None if _continues(text, at) else _WORD.match(text, at)
        if match and terms_of(match[0], language) == [term]:
            found = True
            yield match
    if not found and not text.isascii():  # terms have lost their accents
        yield from (
            match for match in _ACCENTED_WORD.finditer(text) if terms_of(match[0], language) == [term]
        )


def exact_mentions(phrases: Sequence[str], text: str) -> list[Span]:
    """The first places in a `lowered` text of any of the phrases."""
    spans: list[Span] = []
    for phrase in phrases:
        if pattern := _pattern_for(phrase):
            whole = (match.span() for match in pattern.finditer(text) if not _continues(text, match.start()))
            spans += islice(whole, _MAX_MENTIONS)
    return merged(spans)[:_MAX_MENTIONS]


@lru_cache(maxsize=256)
def _pattern_for(phrase: str) -> re.Pattern[str] | None:
    """Symbols that join two words must be the same. Anything may stand between the other words."""
    before, *pieces = _WORD_OR_RUN.split(lowered(phrase))
    if not pieces:
        return None
    *pieces, after = pieces
    lead, trail = _LEAD.search(before), _TRAIL.match(after)
    pattern = re.escape(lead[0]) if lead else ""
    for place, piece in enumerate(pieces):
        if place % 2 == 0:
            pattern += re.escape(piece)
        elif piece and not piece.strip(JOINERS):
            pattern += "".join(f"[{HYPHENS}]" if symbol in HYPHENS else re.escape(symbol) for symbol in piece)
        else:
            pattern += r"[\W_]{1,6}" if piece else r"\s?"
    ending = re.escape(trail[0]) if trail else "" if is_unspaced(pieces[-1]) else f"(?!{_WORD.pattern})"
    return re.compile(pattern + ending)


def _continues(text: str, at: int) -> bool:
    """Whether the place is in the middle of a word."""
    pair = text[at - 1 : at + 1] if at else ""
    return len(pair) == 2 and _WORD.fullmatch(pair) is not None


def snippet(text: str, found: Sequence[Sequence[Span]]) -> Snippet:
    """The earliest passage with the most of the words, given each word's mentions."""
    spans = sorted((start, end, word) for word, places in enumerate(found) for start, end in places)

    def worth(index: int) -> tuple[int, bool]:
        start = spans[index][0]
        words = {word for at, _, word in spans[index : index + 12] if at < start + SNIPPET_LENGTH * 0.7}
        # A sentence tells more than a heading or a caption.
        line_end = text.find("\n", start)
        return len(words), (len(text) if line_end < 0 else line_end) - text.rfind("\n", 0, start) > 120

    first = spans[max(range(len(spans)), key=worth)][0] if spans else 0
    earliest = max(0, first - SNIPPET_LENGTH // 4)
    opening = max(text.rfind(mark, max(0, earliest - 2), first) + len(mark) for mark in ("\n", ". ", "。"))
    at_sentence = opening > max(earliest - 2, 1) or not earliest
    if at_sentence:
        begin = opening if opening > 1 else 0
    else:
        begin = text.find(" ", earliest, first) + 1 or earliest
    end = begin + SNIPPET_LENGTH
    if end < len(text) and (space := text.rfind(" ", end - 30, end)) > 0:
        end = space
    lead = "" if at_sentence else "… "
    shift = len(lead) - begin
    marks = merged(
        (start + shift, stop + shift) for start, stop, _ in spans if begin <= start and stop <= end
    )
    return Snippet(lead + text[begin:end].replace("\n", " ") + "\u00a0…" * (end < len(text)), marks)


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap or touch made one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def pieces(text: str, marks: Sequence[Span]) -> Iterator[tuple[str, bool]]:
    """The text in parts, each with whether it is marked."""
    done = 0
    for start, end in merged(marks):
        yield text[done:start], False
        yield text[start:end], True
        done = end
    yield text[done:], False


def starts(needle: str, text: str) -> Iterator[int]:
    at = text.find(needle)
    while at >= 0:
        yield at
        at = text.find(needle, at + len(needle))
