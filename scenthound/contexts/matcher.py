"""The paper's matcher: from a keyword to its contexts, and from a context to its links. It only reads."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from scenthound.contexts.naming import whole_words
from scenthound.contexts.toc import toc_of, top_words
from scenthound.errors import UsageError
from scenthound.outcomes import Outcome
from scenthound.records import Metadata, Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.search import Search, readable_text
from scenthound.store.search_index import context_key
from scenthound.store.search_words import MARKS, UNSPACED
from scenthound.store.snippets import Span, snippet
from scenthound.store.term_counts import common_frequencies
from scenthound.text.terms import count_terms, terms_of
from scenthound.text.tfidf import Frequencies

#: Of the pages that declare no context, those that use the keyword most are grouped.
MAX_GROUPED = 400
OTHER_USES = "Other uses"
#: Characters on each side of a mention, and mentions on each page, that show what is meant.
_REACH, _MENTIONS = 110, 20
_SLACK = 20
_REST_OF_WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[{MARKS}])+")
_SAMPLED_PAGES = 300
_REMEMBERED = 64
#: Each takes up to a second to group.
_KEYWORDS_TRIED = 3


class Context(Struct):
    """One meaning of a keyword, declared by pages or derived from them, and the pages that have it."""

    name: str
    declared: bool
    words: list[str]  # what sets it apart from the keyword's other contexts
    keys: list[int]  # its pages, those that use the keyword most first

    def is_named(self, text: str) -> bool:
        return context_key(self.name) == context_key(text)

    def stands_in_for(self, text: str) -> str:
        """What to tell whoever asked for a context by that text; nothing if it is this one's name."""
        if self.is_named(text):
            return ""
        return f"No context is named “{text}” now, so this is the nearest. Contexts change as a crawl grows."


class Contexts(Struct):
    """All the contexts of a keyword."""

    keyword: str
    pages: int  # all that carry the keyword
    contexts: list[Context]


class ContextLink(Struct):
    """A page in a context, with a snippet that shows the keyword."""

    url: str
    title: str
    site: str
    stored: bool
    snippet: str
    marks: list[Span]


class Matcher:
    """Finds a keyword's contexts and their pages. It caches: make a new one when the index changes."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.search = Search(catalogue)
        self._contexts: dict[str, Contexts] = {}
        self._counts: dict[str, int] = {}

    @cached_property
    def frequencies(self) -> Frequencies:
        """From the whole crawl where it stores documents, and else from a sample of its TOCs."""
        if not self.catalogue.manifest.options.contexts_only:
            return common_frequencies(self.catalogue)
        frequencies = Frequencies()
        for record in self._sample(10 * _SAMPLED_PAGES):
            frequencies.add(record.terms)
        return frequencies

    def count(self, keyword: str) -> int:
        if keyword not in self._counts:
            self._counts[keyword] = self.search.count(keyword)
        return self._counts[keyword]

    def contexts(self, keyword: str) -> Contexts:
        keyword = " ".join(keyword.split())
        if not any(map(str.isalnum, keyword)):
            raise UsageError("give a keyword")
        if keyword not in self._contexts:
            if len(self._contexts) >= _REMEMBERED:
                del self._contexts[next(iter(self._contexts))]
            self._contexts[keyword] = self._match(keyword)
        return self._contexts[keyword]

    def choose(self, keyword: str, text: str) -> Context | None:
        """The keyword's context of that name, or else the one whose words or pages fit the text best."""
        contexts = self.contexts(keyword).contexts
        for context in contexts:
            if context.is_named(text):
                return context
        language = self.search.languages[0]
        wanted = set(terms_of(text, language)) - set(terms_of(keyword, language))

        def by_words(context: Context) -> float:
            words = enumerate([context.name, *context.words], 2)
            return sum(len(wanted.intersection(terms_of(word, language))) / rank for rank, word in words)

        def by_pages(context: Context) -> float:
            pages = self.records(context.keys[:10])
            return sum(len(wanted & page.terms.keys()) for page in pages) / (len(pages) + 1)

        candidates = [context for context in contexts if context.name != OTHER_USES]
        for fit, choices in ((by_words, candidates), (by_pages, candidates[-50:])):
            if choices and fit(best := max(choices, key=fit)):
                return best
        return None

    def context(self, keyword: str, text: str) -> Context:
        """As `choose`, or an error that lists the contexts there are."""
        if context := self.choose(keyword, text):
            return context
        names = "; ".join(repr(context.name) for context in self.contexts(keyword).contexts[:12])
        choice = f"its contexts are {names}" if names else "no page carries it"
        raise UsageError(f"the keyword {keyword!r} has no context like {text!r}: {choice}")

    def keyword_of(self, query: str, context: str) -> str:
        """What in a query the context is of: all of it, or else the word that has a context like it."""
        words = [part.text for part in self.search.parts(query) if not part.unwanted]
        whole = " ".join(words) or query
        if len(words) < 2 or self.search.pages_declaring(context):
            return whole
        candidates = [word for word in (whole, *words[:_KEYWORDS_TRIED]) if self.count(word)]
        likely = ""
        for word in candidates:
            if (chosen := self.choose(word, context)) and chosen.is_named(context):
                return word
            likely = likely or (word if chosen else "")
        return likely or words[0]

    def pages_in(self, text: str, keyword: str) -> list[int]:
        """The keys of the pages that declare this context, or else of the keyword's context like it."""
        return self.search.pages_declaring(text) or self.context(keyword, text).keys

    def links(self, keyword: str, keys: Iterable[int]) -> list[ContextLink]:
        links = []
        for record in self.records(keys):
            text = readable_text(record)
            shown = snippet(text, [self.search.keyword_mentions(keyword, text, record.language or "en")])
            stored = record.outcome is not Outcome.CONTEXT_ONLY
            links.append(ContextLink(record.url, record.title, record.host, stored, *shown))
        return links

    def records(self, keys: Iterable[int]) -> list[Record]:
        return [record for key in keys if (record := self.catalogue.record(key))]

    @cached_property
    def common_keywords(self) -> list[str]:
        """The keywords in the most tables of contexts, for a crawl that the category tree does not suit."""
        tally: Counter[str] = Counter()
        for record in self._sample(_SAMPLED_PAGES):
            declared = record.metadata.keywords if record.metadata else []
            tally.update({word.lower() for word in declared[:6] or top_words(record, self.frequencies, 6)})
        return sorted((word for word in tally if len(word) > 1), key=lambda word: (-tally[word], word))[:24]

    def _sample(self, size: int) -> list[Record]:
        return self.records(self.search.sample(size))

    def _match(self, keyword: str) -> Contexts:
        by_context: dict[str | None, list[int]] = {}
        pages = 0
        for key, context in self.search.pages_with(keyword):
            pages += 1
            if len(keys := by_context.setdefault(context, [])) < MAX_GROUPED or context is not None:
                keys.append(key)
        derived = self._group(keyword, self.records(by_context.pop(None, [])))
        declared = []
        for keys in sorted(by_context.values(), key=len, reverse=True):
            for record in self.records(keys[:1]):
                about = record.metadata or Metadata()
                words = about.keywords or toc_of(record, self.frequencies).keywords
                declared.append(Context(" ".join(about.context.split()), True, words[:12], keys))
        return Contexts(keyword, pages, declared + derived)

    def _group(self, keyword: str, records: Sequence[Record]) -> list[Context]:
        if not records:
            return []
        from scenthound.contexts.meanings import NAME_TERMS, TOPIC_TERMS, Use, group_by_meaning

        passages = [self._passages(keyword, record) for record in records]
        own = {term for language in self.search.languages for term in terms_of(keyword, language)}
        uses = []
        for record, passage in zip(records, passages, strict=True):
            uses.append(Use(count_terms(passage, record.language or "en"), record.terms))
            for term in own:
                uses[-1].near.pop(term, None)
                uses[-1].page.pop(term, None)
        frequencies = self.frequencies
        contexts: list[Context] = []
        grouped: set[int] = set()
        # The added constant keeps common terms from vanishing in a crawl of a few pages.
        for members, terms in group_by_meaning(uses, lambda term: max(0.0, frequencies.idf(term)) + 0.05):
            words = whole_words(terms, [records[i] for i in members], keyword, TOPIC_TERMS)
            name = ", ".join(words[:NAME_TERMS]) or records[members[0]].title or keyword
            if all(name != context.name for context in contexts):
                contexts.append(Context(name, False, words, [records[i].key for i in members]))
                grouped.update(members)
        others = [record.key for i, record in enumerate(records) if i not in grouped]
        return contexts + [Context(OTHER_USES, False, [], others)] * bool(others)

    def _passages(self, keyword: str, record: Record) -> str:
        """The text around the keyword's mentions."""
        text = f"{record.title}\n{readable_text(record)}"
        parts, done = [], 0
        for start, end in self.search.keyword_mentions(keyword, text, record.language or "en")[:_MENTIONS]:
            begin = max(done, _edge(text, start - _REACH, text.rfind(" ", 0, max(0, start - _REACH))))
            done = _edge(text, end + _REACH, text.find(" ", end + _REACH))
            parts.append(text[begin:done])
        return "\n".join(parts)


def _edge(text: str, at: int, space: int) -> int:
    """A place near `at` that cuts no word in two: the `space`, unless that is far away or missing."""
    if at <= 0 or (space >= 0 and abs(space - at) <= _SLACK):
        return max(0, space)
    rest = _REST_OF_WORD.match(text, at)
    return rest.end() if rest else at
