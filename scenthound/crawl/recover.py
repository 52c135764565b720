"""Bring a frontier up to date with the pages in a folder: after it was lost, or for a new ordering."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import msgspec

from scenthound.analysis.sources import share_source
from scenthound.frontier.contract import Entry, Frontier, Merge, Rescore
from scenthound.orderings.protocol import Rating
from scenthound.outcomes import EXPANDED, FAILURES, PAGES, Outcome
from scenthound.records import Kind, Record
from scenthound.store.catalogue import Catalogue
from scenthound.web.traps import exemption
from scenthound.worker.crawl import Crawl
from scenthound.worker.narrowing import RULED_OUT
from scenthound.worker.plan import add_seed_page, add_seed_redirect
from scenthound.worker.ranking import FORECAST, MODEL, LogReader
from scenthound.worker.scoring import Scorer

CHUNK = 5000


def rebuild(crawl: Crawl, frontier: Frontier, scorer: Scorer) -> int:
    """Mark the folder's URLs as finished and queue their links. Return how many were new to the frontier."""
    with Catalogue([crawl.folder.path]) as catalogue:
        keys, spent, outcomes = [], 0, Counter[str]()
        # The crawl's other folders may have been here first.
        shared = frontier.status().progress.finished > 0
        for record in catalogue.records():
            if record.kind is not Kind.PAGE:
                continue
            if record.depth == 0 and record.source:
                _recall_seed(record, frontier, scorer)
            known = frontier.find(record.key, record.host) if shared else None
            if known and known.place == "finished":
                continue
            keys.append(record.key)
            if record.outcome in PAGES:
                scorer.shared_frequencies.add(record.terms)
            if record.run == crawl.run:
                outcomes[record.outcome.value] += 1
                spent += bool(record.status) or record.outcome in FAILURES
        if keys:
            status = frontier.status()
            frontier.restore(keys, status.progress.spent + spent, outcomes + Counter(status.outcomes))
            scorer.shared_frequencies.merge(frontier, final=True)
        _replay(catalogue, frontier, scorer, anew=False)
    return len(keys)


def reorder(crawl: Crawl, frontier: Frontier, scorer: Scorer) -> None:
    """Score what is queued by a new topic or ordering, as if it had seen the folder's pages."""
    MODEL.write(frontier, None)
    FORECAST.write(frontier, None)
    scorer.shared_frequencies.merge(frontier)
    with Catalogue([crawl.folder.path]) as catalogue:
        _replay(catalogue, frontier, scorer, anew=True)


def _recall_seed(record: Record, frontier: Frontier, scorer: Scorer) -> None:
    if record.outcome is Outcome.REDIRECT and scorer.scope.refusal(record.links[0]):
        scorer.follow(add_seed_redirect(frontier, record.links[0].url))
    elif scorer.wants_as_example(record):
        scorer.follow(add_seed_page(frontier, record))
    share_source(frontier, record)


def _replay(catalogue: Catalogue, frontier: Frontier, scorer: Scorer, anew: bool) -> None:
    if scorer.options.study:
        return  # a study plans its own levels from the folder
    ordering = scorer.ordering
    ranker = ordering.ranker()
    reader = LogReader(frontier, ranker, restore=not anew) if ranker else None
    if ranker:
        ranker.observe_answers(scorer.steering_answers())
    if reader and anew:
        reader.skip()
    elif reader:
        while reader.read():
            pass
    queued: dict[int, Entry] = {}
    ruled_out, is_exempt = [], exemption(scorer.options.allow_trap, scorer.options.without)
    for record in _pages(catalogue):
        is_let_in = record.outcome is Outcome.PRIVATE_ADDRESS and scorer.options.allow_private
        if record.outcome in RULED_OUT or is_let_in:
            ruled_out.append(record.key)
        entry = queued.get(record.key)
        own = Rating(entry.score, entry.state) if entry else ordering.rate_seed(max(1, scorer.seeds))
        for link in record.links if record.outcome in EXPANDED else ():
            # The limits may have been widened since.
            if link.skipped in RULED_OUT or (link.skipped is Outcome.TRAP and is_exempt(link.url)):
                link.skipped = None
        # What `prepare` found is not stored, so an ordering that needs it judges every page again.
        entries, note = scorer.score(record, own, judge=anew or ordering.prepares)
        for entry in entries:
            _merge(queued.setdefault(entry.key, entry), entry, ordering.merge)
        if reader and note:
            reader.ranker.observe(msgspec.msgpack.decode(note))
    for key in queued.keys() & ruled_out:
        queued[key].again = True
    remaining = iter(queued.values())
    while chunk := list(islice(remaining, CHUNK)):
        frontier.add(chunk)
        if anew:
            frontier.rescore(
                [Rescore(entry.key, entry.host, entry.score) for entry in chunk],
                {entry.host: 0.0 for entry in chunk},
            )
    if reader:
        reader.rescore()
        MODEL.write(frontier, reader.ranker.model(final=True))
        FORECAST.write(frontier, reader.ranker.forecast())
        reader.save()


def _pages(catalogue: Catalogue) -> Iterator[Record]:
    """Each page URL once. A revisit's record may lack the links, which the stored version has."""
    for record in catalogue.records():
        if record.kind is Kind.PAGE:
            current = record.outcome in PAGES or record.outcome is Outcome.REDIRECT
            yield record if current else catalogue.page(record.key) or record


def _merge(kept: Entry, found: Entry, merge: Merge) -> None:
    if kept is found:
        return
    if found.depth < kept.depth:
        kept.depth, kept.source = found.depth, found.source
    if merge is Merge.MAX:
        kept.score, kept.state = max(kept.score, found.score), max(kept.state, found.state)
    elif merge is Merge.SUM:
        kept.score, kept.state = kept.score + found.score, kept.state + found.state
