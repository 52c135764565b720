"""The singular and plural of an English keyword.

English keywords go by their spelling, since a stem takes "organ" and "organism" for one word.
"""

import re
from collections.abc import Callable, Iterable

from scenthound.text.terms import terms_of

#: How many pages have a spelling, and the texts of a few of them.
Count = Callable[[str], int]
Texts = Callable[[str], Iterable[str]]

_TAKES_ES = ("s", "x", "z", "ch", "sh", "o")


def spellings(keyword: str, count: Count, texts: Texts) -> list[str]:
    """The keyword, and its last word in the other number. The crawl's pages decide what is in doubt."""
    start, space, word = keyword.lower().strip().rpartition(" ")
    start += space
    others = _plurals(word)
    # Stems tell "caches" and "cache" from "https" and "http", but miss "buses" and "bus".
    same_stem = [one for one in _singulars(word) if _have_one_stem(one, word)]
    irregular = [word[:-2]] if word.endswith("es") and len(word) > 4 and word[:-2].endswith(_TAKES_ES) else []
    for choices in (same_stem, irregular):
        if choices and count(singular := start + max(choices, key=lambda one: count(start + one))):
            typed_as_name = keyword.strip()[:1].isupper()
            is_name = _is_name(start + word, texts, typed_as_name) and not _is_name(singular, texts, False)
            return [start + word, *[singular] * (not is_name)]
    return [start + word, *(start + other for other in others)]


def _plurals(word: str) -> list[str]:
    plurals = [word + "es"] if word.endswith(_TAKES_ES) and len(word) > 2 else []
    if re.search("[^aeiou]y$", word):
        plurals.append(word[:-1] + "ies")
    return plurals + [word + "s"] * _have_one_stem(word, word + "s")


def _singulars(word: str) -> list[str]:
    if word.endswith("ies"):
        return [word[:-3] + "y", word[:-1]]
    if word.endswith("es") and word[:-2].endswith(_TAKES_ES):
        return [word[:-1], word[:-2]]
    return [word[:-1]] if word.endswith("s") else []


def _have_one_stem(singular: str, plural: str) -> bool:
    # The stemmer leaves the s on CPUs and menus, as it does on virus.
    is_after_u = singular.endswith("u") and len(singular) > 2
    return is_after_u or terms_of(singular, "en") == terms_of(plural, "en") != []


def _is_name(spelling: str, texts: Texts, typed_as_name: bool) -> bool:
    """Whether most pages give it a capital, as they do Windows and AIDS.

    The start of a sentence shows nothing, unless the user has typed a capital too.
    """
    before = r"\b" if typed_as_name else r"(?<=[a-z,] )"
    pattern = re.compile(rf"{before}(?i:{re.escape(spelling)})\b")
    votes = 0
    for text in texts(spelling):
        capitals = [found[0].isupper() for found in pattern.findall(text)]
        if capitals:
            votes += 1 if 2 * sum(capitals) > len(capitals) else -1
    return votes > 0
