"""What to ask a search service: the words of the topic, and then its subject with each learned word."""

from collections import Counter
from collections.abc import Sequence

from scenthound.relevance.topic import Description
from scenthound.relevance.wording import LONGEST_PHRASE, Phrase, phrases
from scenthound.text.terms import surface_words, terms_of

#: Most services find only pages that have every word.
MAX_WORDS = 6


def topic_queries(topic: Description) -> list[str]:
    """From the narrowest to the widest: all the words, the subject with each aspect, and the subject."""
    found = _phrases(topic)
    subjects = _subjects(found)
    everything = " ".join([word for phrase in found for word in phrase.words][:MAX_WORDS])
    aspects = [" ".join(phrase.words[:LONGEST_PHRASE]) for phrase in found if phrase.weight < 1]
    narrowed = [f"{subject} {aspect}" for subject in subjects[:1] for aspect in aspects]
    return list(dict.fromkeys(filter(None, [everything, *subjects, *narrowed])))


def learned_queries(topic: Description, learned: Sequence[str]) -> list[str]:
    """A learned word alone could mean anything, so it comes with a subject."""
    subjects = _subjects(_phrases(topic)) or [""]
    return [f"{subjects[rank % len(subjects)]} {word}".strip() for rank, word in enumerate(learned)]


def _subjects(found: Sequence[Phrase]) -> list[str]:
    """A long run of words is a list of keywords, each of which is a subject."""
    runs = [phrase.words for phrase in found if phrase.weight == 1]
    return [subject for run in runs for subject in ([" ".join(run)] if len(run) <= LONGEST_PHRASE else run)]


def _phrases(topic: Description) -> Sequence[Phrase]:
    """Without words of the user's, the examples' commonest stand in: one as the subject, and two aspects."""
    if topic.words.strip():
        return phrases(topic.words, topic.language)
    shares, spellings = Counter[str](), dict[str, str]()
    for example in topic.examples:
        spellings |= surface_words(f"{example.title}\n{example.text}", topic.language)
        titled, most = terms_of(example.title, topic.language), max(example.terms.values(), default=1)
        for term, count in example.terms.items():
            shares[term] += round(100 * count / most) * (2 if term in titled else 1)
    words = [spellings[term] for term, _ in shares.most_common() if term in spellings][:3]
    return [Phrase((word,), 0.5 if rank else 1) for rank, word in enumerate(words)]
