"""One judging: the model's judgments, steadied by the standing ones, under the user's labels."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import msgspec
import xxhash

from scenthound import __version__
from scenthound.errors import ScenthoundError
from scenthound.judging.answers import Answers
from scenthound.judging.changes import narrow_to_changes
from scenthound.pool.cpus import usable_cpus
from scenthound.relevance.kept_profiles import KeptProfiles
from scenthound.relevance.labels import LabelFinder, example_labels
from scenthound.relevance.profile import Profile, TopicWords
from scenthound.relevance.topic import Description
from scenthound.store.answers import AnswerLog
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder, Manifest, all_locked
from scenthound.store.judged import original_of, seed_pages
from scenthound.store.judgment_draft import Draft
from scenthound.store.judgments import LOCK, MODEL, Judging, add_file, latest_judging
from scenthound.worker.plan import MAX_SEED_PAGES, sample_of

#: A standing judgment gives way only to one that differs by more than this. A band around the
#: standing value, unlike a margin around the line, steadies every threshold.
DEAD_BAND = 0.15
#: But not one that was made in the same run, if the crawl has since grown by more than this factor.
OUTGROWN = 1.1


class Occasion(msgspec.Struct):
    """What a judging is made for. The default is a user's request."""

    run: str = ""  # the run that it is part of
    clock_offset: float = 0.0  # of that run
    if_outdated: bool = False  # judge only as much as the changes of pages and topic call for
    wait: bool = True  # for another judging to end; if not, raise BlockingIOError


class Moves(NamedTuple):
    """How many pages a judging moved into the corpus and out of it."""

    entered: int = 0
    left: int = 0


def judge_crawl(
    folders: Sequence[Folder],
    occasion: Occasion,
    threshold: float | None = None,
    kept: KeptProfiles | None = None,
    cores: float | None = None,
) -> Moves | None:
    """Judge the folders' pages as one crawl, by the first one's topic. None if there is none.

    Moves are counted from the corpus at `threshold`, by default the crawl's. Pages whose profiles were
    `kept` are not read again. It uses so many `cores`, by default all that it may.
    """
    writable = writable_folders(folders)
    for folder in writable:
        folder.upgrade()
    paths = [folder.path for folder in folders]
    with all_locked(writable, LOCK, occasion.wait), Catalogue(paths) as catalogue:
        began, draft = time.process_time(), Draft(catalogue)
        answers = Answers(catalogue, AnswerLog(folders).all())
        judging = new_judging(catalogue, occasion, answers, draft.originals)
        options = catalogue.manifest.options
        said = (options.example, options.counter_example, *filter(None, [judging.answers]))
        judging.basis = _hash(__version__, judging.topic, draft.digest(), *said)
        latest = list(map(latest_judging, writable))
        if not draft.originals or (
            occasion.if_outdated and all(last and last.basis == judging.basis for last in latest)
        ):
            return Moves()
        # The dead band is against flapping. It must not hold back what new answers teach.
        steady = not any(last and (last.is_partial or last.answers != judging.answers) for last in latest)
        if occasion.if_outdated and steady:
            narrow_to_changes(draft, judging, latest)
        if not _fill(draft, catalogue, judging, answers, steady, kept, cores or usable_cpus()):
            return None
        judging.seconds = round(time.process_time() - began, 3)
        store_draft(draft, judging, folders, writable)
        return Moves(*draft.moves(judging.threshold if threshold is None else threshold, judging.threshold))


def writable_folders(folders: Sequence[Folder]) -> list[Folder]:
    writable = [folder for folder in folders if os.access(folder.path, os.W_OK)]
    if not writable:
        raise ScenthoundError(f"{folders[0].path} is read-only, and judgments are kept in it: judge a copy")
    return writable


def description_of(catalogue: Catalogue) -> Description:
    """The crawl's topic. Where none was given, the seed pages stand in for it."""
    description = msgspec.convert(catalogue.manifest.topic, Description)
    if not (description.words.strip() or description.examples):
        description.examples = [
            sample_of(page) for page in seed_pages(catalogue, MAX_SEED_PAGES) if page.terms
        ]
    return description


def store_draft(
    draft: Draft, judging: Judging, folders: Sequence[Folder], writable: Sequence[Folder]
) -> None:
    """Give each folder its own pages' judgments, so that it can still be read or moved by itself."""
    read_only = [folder for folder in folders if folder not in writable]
    for folder in writable:
        holders = [folder, *read_only] if folder is writable[0] else [folder]
        add_file(folder, judging, draft.news(judging.topic, holders))


def new_judging(catalogue: Catalogue, occasion: Occasion, answers: Answers, pages: int) -> Judging:
    """It has no basis yet, so it would count as outdated."""
    runs, topic = catalogue.runs(), _topic_hash(catalogue.manifest)
    threshold = catalogue.selection(corpus=True).least
    earlier = list(filter(None, map(latest_judging, catalogue.folders)))
    return Judging(
        # It must sort after those that it builds on, also if the clock was set back.
        written_at=max([time.time_ns(), *(last.written_at + 1 for last in earlier)]),
        judged_at=max([time.time() + occasion.clock_offset, *(run.ended_at for run in runs[-1:])]),
        run=occasion.run or (runs[-1].name if runs else ""),
        # Another topic is a difference also to whoever has exported this run before.
        in_run=bool(occasion.run) and all(last.topic == topic for last in earlier),
        topic=topic,
        basis="",
        pages=pages,
        threshold=threshold,
        answers=answers.digest(),
        answers_as_of=answers.as_of,
    )


def _topic_hash(manifest: Manifest) -> str:
    about, options = msgspec.convert(manifest.topic, Description), manifest.options
    samples = [[sample.terms for sample in some] for some in (about.examples, about.counter_examples)]
    model = options.semantic and options.semantic_model
    return _hash(about.words, about.exclude, about.language, samples, model)


def _hash(*values: object) -> str:
    return xxhash.xxh3_64_hexdigest(msgspec.json.encode(values, order="sorted"))


def _fill(
    draft: Draft,
    catalogue: Catalogue,
    judging: Judging,
    answers: Answers,
    steady: bool,
    kept: KeptProfiles | None,
    cores: float,
) -> bool:
    """Give every page of the draft its judgment. False if there is nothing to judge them by."""
    from scenthound.relevance.judge import judge_pages

    options, description = catalogue.manifest.options, description_of(catalogue)
    if not (description.words.strip() or description.examples):
        return False
    examples = LabelFinder(example_labels(options, description), partial(original_of, catalogue))
    model = options.semantic_model if options.semantic else None
    pages, profiles = examples.searching(draft.pages()), iter(list[Profile]())
    if kept and kept.topic == TopicWords.of(description) and not model:
        if examples.needs_texts:  # which profiles do not have
            deque(pages, maxlen=0)
        pages, profiles = draft.pages(), _taken(draft, kept)
    judgments = judge_pages(pages, description, model, answers.teaching(), profiles=profiles, cores=cores)
    draft.put((key, relevance, MODEL, evidence) for key, relevance, evidence in judgments)
    if steady:
        draft.put_standing(judging, DEAD_BAND, OUTGROWN)
    draft.put_held()
    labels = answers.labels(examples.found())
    draft.put((key, label.relevance, label.source, None) for key, label in labels.items())
    draft.follow_originals()
    return True


def _taken(draft: Draft, kept: KeptProfiles) -> Iterator[Profile]:
    """The kept profiles of the draft's pages, which it then no longer gives."""
    for batch in kept.batches():
        versions = [(profile.key, version_at, content_hash) for version_at, content_hash, profile in batch]
        yield from (batch[place].profile for place in draft.take(versions))
