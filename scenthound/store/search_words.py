"""The tokens of the full-text index. Pages and queries go through the same functions here.

FTS5 cuts text at every symbol, and not at all in a script without spaces. It takes private-use characters
for letters, so those stand in for whatever has to be kept.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

#: The letters of scripts that do not set words apart, or that join particles to them.
UNSPACED = (
    "\u0e01-\u0ece\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc"
    "\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
MARKS = "\u0300-\u036f\u0900-\u0963\u0971-\u0dff"
HYPHENS = "-\u2010\u2011\u2013"
#: Symbols that make one word of those on both sides, as in utf-16, HTTP/2, is_set and os.path.
JOINERS = HYPHENS + "_./:@+#&=\\"

_LONGEST_CACHED = 60
_TERM, _PLUS, _SHARP, _GAP = "\ue000", "\ue001", "\ue002", "\ue003"
_LETTERS_FOR = str.maketrans(
    {symbol: chr(0xE100 + ord("-" if symbol in HYPHENS else symbol)) for symbol in JOINERS + "$"}
)
_NOT_ASCII = re.compile(r"[^\0-\x7f][^0-9A-Za-z]*")
_RUNS = re.compile(rf"[{UNSPACED}]+(?:[\W_]+[{UNSPACED}]+)*")
_PIECES = re.compile(rf"([{UNSPACED}])|[\W_]+")
_WORD = rf"(?:[^\W_]|[{MARKS}])++"
_WORD_AMONG_SYMBOLS = re.compile(
    rf"(?:(?<![^\W_])(?P<lead>(?<!_)_++|(?<!-)--?|(?<!\.)[.$#@]))?(?<![^\W_])(?P<word>{_WORD})"
    rf"(?=(?P<joined>[{re.escape(JOINERS)}]{{1,4}}{_WORD})?)(?=(?P<trail>\+\++|(?:[+#]|_++)(?![^\W_]))?)"
)
_FROM_A_SYMBOL = re.compile(rf"[{re.escape(JOINERS)}$](?:\S+|(?<![.:]))")


def token_for(term: str) -> str:
    return _TERM + term.replace("+", _PLUS).replace("#", _SHARP)


def as_written(text: str) -> str:
    """The text for FTS5 to cut into words. In an unspaced script each letter is a word."""
    if text.isascii():
        return text
    return _NOT_ASCII.sub(_normalised, text)


def compounds(written: str) -> list[str]:
    """A token for each two words that symbols join, and for each word that begins or ends with symbols.

    So `os.path.join` gives one for `os.path` and one for `path.join`, and `C++` one for itself.
    """
    found, done = [], 0
    # Looking for the symbols first is several times quicker than going through the words.
    for match in _FROM_A_SYMBOL.finditer(written):
        chunk = written[max(done, written.rfind(" ", done, match.start())) : match.end()].split()[-1]
        found.append(_compounds_in(chunk) if len(chunk) > _LONGEST_CACHED else _cached(chunk))
        done = match.end()
    return " ".join(found).split()


def column(text: str, terms: Mapping[str, int]) -> str:
    """What is indexed of a text: its words as written, its compounds, and its terms."""
    written = as_written(text)
    tokens = "".join([f" {_TERM}{term}" * count for term, count in terms.items()])
    return f"{written} {' '.join(compounds(written))}{tokens.replace('+', _PLUS).replace('#', _SHARP)}"


def language_token(language: str) -> str:
    return _GAP + language


def quoted(text: str) -> str:
    """The text as an FTS5 string, in which nothing is syntax."""
    return '"' + re.sub('["\0\ud800-\udfff]', " ", text) + '"'


def all_of(expressions: Iterable[str]) -> str:
    return f"({' AND '.join(expressions)})"


def any_of(expressions: Iterable[str]) -> str:
    return f"({' OR '.join(expressions)})"


def _compounds_in(chunk: str) -> str:
    found = []
    for lead, word, joined, trail in _WORD_AMONG_SYMBOLS.findall(chunk):
        found += [lead + word] * bool(lead) + [word + end for end in (joined, trail) if end]
    return " ".join(found).translate(_LETTERS_FOR)


_cached = lru_cache(maxsize=65_536)(_compounds_in)


def _normalised(letters: re.Match[str]) -> str:
    return _RUNS.sub(_letter_by_letter, unicodedata.normalize("NFKC", letters[0]))


def _letter_by_letter(runs: re.Match[str]) -> str:
    """A token between two runs keeps a phrase from matching across a comma or a line's end."""
    return f" {' '.join(letter or _GAP for letter in _PIECES.findall(runs[0]))} "
