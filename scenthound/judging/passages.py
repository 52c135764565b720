"""The passage of a page that tells most about whether it is on the topic."""

import re

from scenthound.records import Record
from scenthound.relevance.topic import Description
from scenthound.store.snippets import Snippet, lowered, mentions, snippet
from scenthound.text.terms import terms_of

MAX_WORDS, SEARCHED = 24, 100_000


def telling_passage(page: Record, description: Description) -> Snippet:
    """Where most of the topic's words meet, or of its examples' titles. Without any, the page's beginning."""
    language, text = page.language or "en", page.text[:SEARCHED]
    wording = description.words.strip() or " ".join(example.title for example in description.examples)
    words = [
        word
        for word in dict.fromkeys(re.findall(r"[^\s,;:()、，。]+", wording))
        if any(term in page.terms for term in terms_of(word, language))
    ]
    text = text.removeprefix(f"{page.headline or page.title}\n")
    searched = lowered(text)
    return snippet(text, [mentions(word.strip(".\"'"), searched, language) for word in words[:MAX_WORDS]])
