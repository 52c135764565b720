"""From what a user types to an FTS5 expression, and to the places in a text that answer it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scenthound.errors import UsageError
from scenthound.store.search_words import (
    all_of,
    any_of,
    as_written,
    compounds,
    language_token,
    quoted,
    token_for,
)
from scenthound.store.snippets import Span, exact_mentions, is_unspaced, mentions
from scenthound.text.terms import terms_of

MAX_WORDS = 32
# Two hyphens begin an option's name, and leave nothing out.
_PART = re.compile(r'(-(?!-))?(?:["“”„]([^"“”„]*)["“”„]?|([^\s"“”„]+))')
#: Two words with other symbols between them, such as 1,000 or f(x). An apostrophe only adds an ending.
_TWO_WORDS = re.compile(r"[^\W_][!-&(-/:-@\[-`{-~]+[^\W_]")
#: Terms are pairs of letters, which a page could have apart from each other. 的 is no part of a word.
_LONG_NAME = re.compile("(?:(?!的)[\u3005\u3400-\u9fff]){3,}|[\u30a1-\u30fa\u30fc]{3,}")


class Part(NamedTuple):
    """One word or phrase of a query."""

    text: str
    exact: bool  # it is found as written, and not by its stem
    unwanted: bool = False

    @classmethod
    def of_word(cls, word: str, unwanted: bool = False) -> "Part":
        return cls(word, is_compound(word), unwanted)

    def expression(self, languages: Sequence[str]) -> str:
        """Matches the pages that have it, in a crawl of these languages, the commonest first."""
        if self.exact:
            return as_written_expression(self.text)
        # The query's language is unknown, so each page is asked for the stem that its own language gives.
        readings: dict[tuple[str, ...], list[str]] = {}
        for language in languages:
            readings.setdefault(tuple(dict.fromkeys(terms_of(self.text, language))), []).append(language)
        main, *others = [(self._reading(terms), tags) for terms, tags in readings.items()]
        if not others:
            return main[0]
        # Most pages are in the main language, so its own token would be slow to go through.
        in_main = f"({main[0]} NOT {_in_languages([tag for _, tags in others for tag in tags])})"
        return any_of([in_main, *(all_of([reading, _in_languages(tags)]) for reading, tags in others)])

    def mentions(self, lowered_text: str, language: str) -> list[Span]:
        if self.exact:
            return exact_mentions([self.text], lowered_text)
        return mentions(self.text, lowered_text, language)

    def _reading(self, terms: Sequence[str]) -> str:
        if not terms:
            return quoted(as_written(self.text))
        names = map(as_written, _LONG_NAME.findall(self.text))
        return all_of(map(quoted, [*map(token_for, terms), *names]))


def parse(words: str, language: str) -> list[Part]:
    """A query's parts. The stop words of `language` are left out, unless nothing else is wanted."""
    parts = [
        Part(phrase, True, bool(minus)) if phrase else Part.of_word(word, bool(minus))
        for minus, phrase, word in dict.fromkeys(_PART.findall(words))
        if any(map(str.isalnum, phrase or word))
    ]
    if len(parts) > MAX_WORDS:
        raise UsageError(f"a search takes at most {MAX_WORDS} words or phrases")
    telling = [
        part for part in parts if part.exact or part.unwanted or not _is_stop_word(part.text, language)
    ]
    return telling if any(not part.unwanted for part in telling) else parts


def expression(parts: Sequence[Part], languages: Sequence[str], any_word: bool = False) -> str:
    """Matches the pages with all the wanted parts, or any, and none of the others. One must be wanted."""
    joined = any_of if any_word else all_of
    wanted = joined(part.expression(languages) for part in parts if not part.unwanted)
    return " NOT ".join([wanted, *(part.expression(languages) for part in parts if part.unwanted)])


def is_compound(word: str) -> bool:
    """Whether symbols belong to the word, so that its stems would lose a part of it."""
    written = as_written(word)
    return bool(compounds(written) or _TWO_WORDS.search(written))


def as_written_expression(text: str) -> str:
    written = as_written(text)
    return all_of(map(quoted, dict.fromkeys([written, *compounds(written)])))


def _in_languages(languages: Sequence[str]) -> str:
    return any_of(quoted(language_token(language)) for language in languages)


def _is_stop_word(word: str, language: str) -> bool:
    # Small numbers and single letters are no terms either, but "Apollo 11" and "vitamin D" need them.
    if any(map(str.isdigit, word)) or (len(word) == 1 and word not in "aI" and not is_unspaced(word)):
        return False
    return not terms_of(word, language)
