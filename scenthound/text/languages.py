"""Detect a text's language: by its script, then by its function words."""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache

from scenthound.text.stopwords import OWN, stop_words

_SAMPLE = 600
_WORD = re.compile(r"[^\W\d_]+")
#: The first word of a letter's Unicode name, and the languages written in it, the likeliest first.
SCRIPTS = {
    "CYRILLIC": ("ru", "uk", "bg", "sr", "be", "mk", "kk", "mn"),
    "GREEK": ("el",),
    "ARABIC": ("ar", "fa", "ur", "ps"),
    "HEBREW": ("he", "yi"),
    "ARMENIAN": ("hy",),
    "GEORGIAN": ("ka",),
    "DEVANAGARI": ("hi", "mr", "ne"),
    "BENGALI": ("bn",),
    "GUJARATI": ("gu",),
    "TAMIL": ("ta",),
    "TELUGU": ("te",),
    "THAI": ("th",),
    "LAO": ("lo",),
    "KHMER": ("km",),
    "MYANMAR": ("my",),
    "HANGUL": ("ko",),
    "CJK": ("zh", "ja"),
    "HIRAGANA": ("ja",),
    "KATAKANA": ("ja",),
}
NOT_LATIN = frozenset(language for languages in SCRIPTS.values() for language in languages)
_LETTERS = {
    "de": "äöüß", "fr": "èêçœ", "es": "ñ", "pt": "ãõ", "sv": "å", "da": "æø", "no": "æø", "pl": "łąęśż",
    "cs": "řěů", "hu": "őű", "ro": "țș", "tr": "ğış", "vi": "đơư", "uk": "іїєґ", "ru": "ыэё",
}  # fmt: skip
_ALIASES = {"nb": "no", "nn": "no", "iw": "he", "in": "id"}


def language_code(tag: str) -> str:
    """The language of a tag such as `de-AT` or `pt_BR`; empty if it names none."""
    code = re.split("[-_,; ]", tag.strip().lower(), maxsplit=1)[0]
    usable = 2 <= len(code) <= 3 and code.isascii() and code.isalpha() and code not in ("und", "mul", "zxx")
    return _ALIASES.get(code, code) if usable else ""


@lru_cache(maxsize=8192)
def script_of(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


def detect_language(text: str, declared: str = "") -> str:
    """An ISO 639 code, or empty if nothing shows it.

    What a page declares holds unless its text clearly says otherwise, as under a template's `lang="en"`.
    """
    if len(text) > 2 * _SAMPLE:  # the start alone is often names and captions
        text = f"{text[: _SAMPLE // 2]} {text[len(text) // 2 :][: _SAMPLE // 2]}"
    text = text.casefold()
    likely = declared or "en"
    if likely in OWN and likely not in NOT_LATIN:
        words = text.split()
        if sum(map(stop_words(likely).__contains__, words)) >= max(8, len(words) / 4):
            return likely
    words = _WORD.findall(text)
    written = () if text.isascii() else _by_script(words)
    scores = _scores(words, text)
    if written:
        if declared in written:
            return declared
        return max(written, key=scores.__getitem__)
    for language in NOT_LATIN.intersection(scores):
        del scores[language]
    best = max(scores, key=scores.__getitem__, default="")
    if declared and declared not in OWN and (declared not in NOT_LATIN or scores[best] < 12):
        return declared  # there is no list to weigh it by, and its neighbours' lists would mislead
    if declared and scores[best] < 2 * scores[declared] + 6:
        return declared
    # A stray "und" or "et" in a long list of names is no evidence.
    if scores[best] < max(3, len(words) / 6):
        return "en" if scores["en"] else ""
    return "en" if scores["en"] >= scores[best] else best


def _by_script(words: list[str]) -> tuple[str, ...]:
    """The languages that the text's main script allows; none if that is Latin."""
    letters = "".join(words)
    if 5 * len(letters.encode("ascii", "ignore")) > 4 * len(letters) > 400:
        return ()  # at little cost, as the count below would have it
    scripts = Counter(map(script_of, letters))
    kana = scripts["HIRAGANA"] + scripts["KATAKANA"]
    if kana > scripts["CJK"] / 10:
        scripts["HIRAGANA"] = kana + scripts.pop("CJK", 0)
    scripts["LATIN"] //= 3  # names and code are in Latin letters everywhere
    return SCRIPTS.get(scripts.most_common(1)[0][0], ())


def _scores(words: list[str], text: str) -> Counter[str]:
    """Three points for each distinct function word of a language, or one if English text also has it."""
    scores: Counter[str] = Counter()
    if not text.isascii():
        scores.update({code: 3 for code, letters in _LETTERS.items() if any(map(text.__contains__, letters))})
    for word in dict.fromkeys(words):
        for language, points in _evidence().get(word, ()):
            scores[language] += points
    return scores


@cache
def _evidence() -> dict[str, list[tuple[str, int]]]:
    english = """ai ale ben bin car con dan das del den der des die din door dos era est fra hat hay las
        los man men met min per plus pod pro sans sea ser sig sin son ten ton van var via von war"""
    doubtful = stop_words("en") | set(english.split())
    evidence: dict[str, list[tuple[str, int]]] = {}
    for language in OWN:
        for word in stop_words(language):
            weak = language != "en" and word.isascii() and (len(word) < 3 or word in doubtful)
            if len(word) > 1 or not word.isascii():
                evidence.setdefault(word, []).append((language, 1 if weak else 3))
    return evidence
