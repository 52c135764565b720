"""Gather the topic's description from the user's words and example pages."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from scenthound.crawl.fetch_examples import fetch_pages
from scenthound.errors import UsageError
from scenthound.extract.formats import FILES, format_of
from scenthound.extract.reading import read_page
from scenthound.inputs.files import read_text
from scenthound.inputs.seeds import seed_url
from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.relevance.criteria import wanted_words
from scenthound.relevance.topic import Description, Sample
from scenthound.store.folder import Folder
from scenthound.text.terms import count_page, count_terms
from scenthound.web.urls import masked
from scenthound.worker.plan import sample_of

#: Gives the page that each URL leads to.
PageSource = Callable[[list[str]], list[Record]]
FILE_TYPES = {".html": "text/html", ".htm": "text/html", ".xhtml": "text/html", ".pdf": "application/pdf"}


def is_url(example: str) -> bool:
    return re.match(r"https?://", example, re.I) is not None


def build_topic(
    options: Options, known: Mapping[str, Sample] = {}, get_pages: PageSource | None = None
) -> Description:
    """Describe the topic that the options name. Examples that are not `known` are read or fetched here."""
    if options.topic.strip() and not count_terms(options.topic, options.language):
        raise UsageError(f"--topic {options.topic!r} has only stop words or signs: add words that name it")
    names = [*options.example, *options.counter_example]
    new = [name for name in names if name not in known]
    found = {**known, **_samples(new, get_pages or partial(fetch_pages, options=options))}
    samples = [found[name] for name in names]
    split = len(options.example)
    description = Description(
        options.topic, samples[:split], options.exclude, samples[split:], options.language
    )
    if (words := wanted_words(options.topic)) != options.topic:
        description.words, description.criteria = words, options.topic
    if options.keyword:
        from scenthound.contexts import topic

        meaning = topic.describe(options.keyword, options.context, Folder(options.out))
        description.words = f"{meaning.words} {description.words}".strip()
        description.exclude = f"{meaning.exclude} {description.exclude}".strip()
        description.examples += meaning.examples
        description.counter_examples += meaning.counter_examples
    return description


def _samples(examples: list[str], get_pages: PageSource) -> dict[str, Sample]:
    records = {example: _read_file(example) for example in examples if not is_url(example)}
    urls = [example for example in examples if is_url(example)]
    records.update(zip(urls, get_pages([seed_url(url) for url in urls]), strict=True))
    for example, record in records.items():
        if not record.terms:
            cause = "it has no words" if record.outcome is Outcome.STORED else record.outcome.meaning
            cause += f" ({record.detail})" if record.detail else ""
            raise UsageError(f"{masked(example)} cannot serve as an example: {cause}")
    samples = {example: sample_of(record) for example, record in records.items()}
    for url in urls:
        samples[url].url = records[url].url
    return samples


def _read_file(name: str) -> Record:
    path = Path(name)
    if not path.is_file():
        raise UsageError(f"the example {masked(name)!r} is neither a file nor an http or https URL")
    body, kind = path.read_bytes(), FILE_TYPES.get(path.suffix.lower())
    if kind is None and format_of(body, "") not in FILES:
        text = read_text(path)
        markup = re.match(r"\s*<(!doctype|html|head|body)", text, re.I)
        body, kind = text.encode(), f"text/{'html' if markup else 'plain'}; charset=utf-8"
    record = Record("http://example.invalid/", 0, "example.invalid", Outcome.STORED, "", 0.0)
    read_page(body, record.url, {"content-type": kind or ""}).fill(record)
    count_page(record)
    return record
