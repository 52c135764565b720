"""Turn text into terms: stemmed lower-case words less stop words, or letter pairs in unspaced scripts.

Only words in Latin letters depend on the language given. Any other script has one treatment, so a
topic in Russian or Chinese gives a page's terms however short it is.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import count
from operator import add
from typing import TYPE_CHECKING

import Stemmer

from scenthound.records import Record
from scenthound.text.languages import NOT_LATIN, SCRIPTS, detect_language, language_code, script_of
from scenthound.text.stopwords import HAN, stop_words

if TYPE_CHECKING:
    from scenthound.text.term_table import TermTable

__all__ = ["count_page", "count_terms", "detect_language", "surface_words", "terms_of"]

MAX_WORD = 40
#: From this many characters on, a text is counted through the table, which has 2 ** TABLE_BITS slots: 16 MB.
LONG_TEXT, TABLE_BITS = 3_000, 18
#: For all else, over all languages. A dict doubles its size at 43,691 keys.
MAX_CACHED_WORDS = 43_000

# A text is first cut into chunks at ASCII spaces and punctuation, as bytes, which is several times
# quicker than a regular expression. The careful work is done once for each distinct chunk.
_CUT = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() or chr(byte) in "+#" else 32
    for byte in range(256)
)
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_UNSPACED = (
    _HAN,
    "\u3041-\u3096",  # hiragana
    "\u30a1-\u30fa\u30fc",  # katakana
    "\uac00-\ud7a3",  # Korean has spaces, but its particles are joined to the word
    "\u0e01-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3",  # Thai, Lao, Burmese, Khmer
)
_MARKS = "\u0300-\u036f\u0900-\u0963\u0971-\u0dff"  # `\w` leaves out the vowel signs of Indic scripts
_INVISIBLE = "\u00ad\u200c\u200d\u2060\ufeff\u0300-\u0301\u0307\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u0652"


def count_terms(text: str, language: str = "") -> dict[str, int]:
    """How often each term occurs. Without a language, it is detected."""
    known, data = _term_cache(language or detect_language(text)), _cut(text)
    found: Iterable[tuple[str, int]]
    if len(text) < LONG_TEXT:
        found = Counter(map(known.__getitem__, data.split())).items()
    else:
        found = _table().count(data, known.language, known.look_up_rare)
    counts: dict[str, int] = {}
    several = []
    for terms, times in found:
        if " " in terms:
            several.append(f"{terms} " * times)
        elif terms in counts:
            counts[terms] += times
        else:
            counts[terms] = times
    for term, times in Counter("".join(several).split()).items():
        counts[term] = counts.get(term, 0) + times
    counts.pop("", 0)
    return counts


def terms_of(text: str, language: str = "") -> list[str]:
    """The terms in their order, with repeats."""
    known = _term_cache(language or detect_language(text))
    return " ".join(map(known.__getitem__, _cut(text).split())).split()


@lru_cache(maxsize=2**13)
def anchor_terms(anchor: str, language: str) -> tuple[str, ...]:
    """The distinct terms of a link's anchor. Most anchors are a menu's, and come again on every page."""
    return tuple(dict.fromkeys(terms_of(anchor, language)))


def count_page(record: Record) -> None:
    record.terms = count_terms(f"{record.title}\n{record.text}", record.language or "en")


def surface_words(text: str, language: str = "") -> dict[str, str]:
    """Each term's commonest spelling in the text, for showing to people."""
    latin = _term_cache(language or detect_language(text)).language
    spellings: Counter[tuple[str, str]] = Counter()
    for chunk, times in Counter(_cut(text).split()).items():
        for pair in zip(*_analyse(chunk, latin), strict=True):
            spellings[pair] += times
    return {term: word for (term, word), _ in reversed(spellings.most_common())}


def _cut(text: str) -> bytes:
    return text.encode(errors="replace").translate(_CUT)


class _TermCache(dict[bytes, str]):
    """A cache of the terms that each chunk gives in one language. Looking a new chunk up analyses it.

    Most chunks give one term, or none. Several have spaces between them.
    """

    __slots__ = ("_stem", "_stop_words", "language")

    def __init__(self, language: str) -> None:
        self.language = language
        self._stop_words, self._stem = stop_words(language), _stemmer(language)

    def look_up_rare(self, chunk: bytes) -> str:
        """For what the table lacks. Only chunks that are slow to analyse are worth keeping here too."""
        return self._plain_term(chunk) if chunk.isalnum() else self[chunk]

    def _plain_term(self, chunk: bytes) -> str:
        word = chunk.decode()
        ordinary = 1 < len(word) <= MAX_WORD and word.isalpha() and word not in self._stop_words
        term = self._stem(word) if ordinary and self._stem else ""  # most words, the short way
        return term if term and term.isascii() else _term(word, self.language)

    def __missing__(self, chunk: bytes) -> str:
        terms = self._plain_term(chunk) if chunk.isalnum() else " ".join(_analyse(chunk, self.language)[0])
        if len(chunk) <= MAX_WORD:
            if next(_cached_chunks) % MAX_CACHED_WORDS == 0:
                for term_cache in list(_term_caches.values()):
                    term_cache.clear()
            self[chunk] = terms
        return terms


_term_caches: dict[str, _TermCache] = {}
_cached_chunks = count(1)


@cache
def _table() -> "TermTable":
    from scenthound.text.term_table import TermTable  # NumPy is slow to import

    return TermTable(TABLE_BITS)


@lru_cache(maxsize=256)
def _term_cache(tag: str) -> _TermCache:
    language = language_code(tag)
    if language in NOT_LATIN or not (language and (_stemmer(language) or stop_words(language))):
        language = "en"
    return _term_caches.setdefault(language, _TermCache(language))


def _analyse(chunk: bytes, latin: str) -> tuple[list[str], list[str]]:
    """The terms of a chunk, and the word that each came from."""
    terms: list[str] = []
    words: list[str] = []
    invisible, tokens = _patterns()
    text = invisible.sub("", unicodedata.normalize("NFKC", chunk.decode()).lower())
    for han, unspaced, word in tokens.findall(text):
        if word:
            if term := _term(word.casefold().replace("ё", "е"), latin):
                terms.append(term)
                words.append(word)
            continue
        run = han or unspaced
        pairs = list(map(add, run, run[1:]))
        if han:  # one character is often a whole word
            pairs = [pair for pair in pairs if "的" not in pair] + [one for one in han if one not in HAN]
        elif script_of(run[0]) == "HIRAGANA":
            pairs = [pair for pair in pairs if pair not in stop_words("ja")]
        elif script_of(run[0]) == "HANGUL":
            pairs.append(run[0])
        terms += pairs
        words += pairs
    return terms, words


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    unspaced = "|".join(f"[{letters}]+" for letters in _UNSPACED[1:])
    word = rf"[cf]\#(?!\w)|c\+\+|(?:[^\W_{''.join(_UNSPACED)}]|[{_MARKS}])+"
    return re.compile(f"[{_INVISIBLE}]"), re.compile(f"([{_HAN}]+)|({unspaced})|({word})")


def _term(word: str, latin: str) -> str:
    if word.isdigit():  # years, models and standards can be a topic; other numbers are noise
        return word if 3 <= len(word) <= 4 and word[0] != "0" else ""
    if len(word) > MAX_WORD or (len(word) == 1 and word not in "cr"):  # two programming languages
        return ""
    languages = None if word.isascii() else SCRIPTS.get(script_of(word[0]))
    if word in (_script_stop_words(languages) if languages else stop_words(latin)):
        return ""
    stem = _stemmer(languages[0] if languages else latin)
    term = (stem(word) if stem else word) or word
    if languages or term.isascii():
        return term
    # People type "cafe" for "café".
    return "".join(
        letter for letter in unicodedata.normalize("NFD", term) if not unicodedata.combining(letter)
    )


@cache
def _script_stop_words(languages: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*map(stop_words, languages[:3]))


@lru_cache(maxsize=256)
def _stemmer(language: str) -> Callable[[str], str] | None:
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(language, 0).stemWord
    except KeyError:
        return None
    return stem
