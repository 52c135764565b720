"""From a group's terms, which are stems and pairs of letters, to words that a person can read."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice

from scenthound.records import Record
from scenthound.store.search import readable_text
from scenthound.store.snippets import is_unspaced, lowered, spelling, starts
from scenthound.text.stopwords import stop_words

#: In an unspaced script, a letter belongs to a word if it stands next to it this often.
_GLUED = 0.8
_LONGEST_UNSPACED, _PAGES, _PLACES = 6, 3, 30


def whole_words(terms: Sequence[str], pages: Sequence[Record], keyword: str, limit: int) -> list[str]:
    """The first terms as the pages spell them, without function words and parts of other words."""
    # A page in one language quotes others, English above all, whose function words are then terms.
    function_words = frozenset().union(*map(stop_words, {"en", *(page.language or "en" for page in pages)}))
    text_of = cache(lambda place: lowered(f"{pages[place].title}\n{readable_text(pages[place])}"))
    words: list[str] = []
    for term in terms:
        best = sorted(range(len(pages)), key=lambda place: -pages[place].terms.get(term, 0))[:_PAGES]
        if is_unspaced(term):
            word = _grown(term, "\n".join(map(text_of, best)))
            is_new = not any(_overlap(word, other) for other in [*words, keyword])
        else:
            word = spelling(term, text_of(best[0]), pages[best[0]].language or "en") or ""
            is_new = word not in words
        if word and is_new and word not in function_words:
            words.append(word)
        if len(words) == limit:
            break
    return words


def _overlap(word: str, other: str) -> bool:
    """A pair that begins where a word ends is most often the gap between two words."""
    return word in other or other in word or word[0] == other[-1] or word[-1] == other[0]


def _grown(pair: str, text: str) -> str:
    """The word that a pair of letters is a part of."""
    word = pair
    for side in (1, -1):
        while len(word) < _LONGEST_UNSPACED and len(places := list(islice(starts(word, text), _PLACES))) > 1:
            beside = Counter(
                text[at + len(word) : at + len(word) + 1] if side > 0 else text[at - 1 : at] for at in places
            )
            letter, times = beside.most_common(1)[0]
            if times < _GLUED * len(places) or not is_unspaced(letter):
                break
            word = word + letter if side > 0 else letter + word
    return word
