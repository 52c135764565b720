"""What a crawl fetched and what failed, in figures for the report and the live view."""

import heapq
from collections import Counter, defaultdict
from itertools import islice

from msgspec import Struct, msgpack

from scenthound.analysis.running import DepthFigures, by_depth, depth_counters
from scenthound.outcomes import FAILURES, PAGES, Outcome
from scenthound.records import Kind, Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.page_notes import PageNotes

TOP_PAGES = 20
EXAMPLES = 5
HARVEST_POINTS = 300
_BATCH = 200
_NOTED = (
    *("url", "key", "host", "outcome", "run", "fetched_at", "detail", "depth", "source", "status", "size"),
    *("title", "copy_of", "cosine", "relevance", "source_similarity"),
)
ORIGINALS = frozenset({Outcome.STORED, Outcome.CONTEXT_ONLY})


class Example(Struct):
    """A URL that illustrates an outcome."""

    url: str
    detail: str


class OutcomeGroup(Struct):
    """How many URLs had one outcome, with a few examples."""

    outcome: str
    meaning: str
    count: int
    examples: list[Example]


class TopPage(Struct):
    """One of a crawl's most relevant pages."""

    key: int
    url: str
    title: str
    relevance: float
    depth: int


class Summary(Struct):
    """A crawl's totals, failures, harvest curve and best pages."""

    requested: int  # page URLs that were asked of a server
    pages: int  # stored, copies included
    relevant: int  # stored originals on the topic
    hosts: int  # with a stored page
    size: int  # bytes received for them
    outcomes: dict[str, int]
    failures: list[OutcomeGroup]
    other_endings: list[OutcomeGroup]  # such as copies, redirects and what robots.txt forbids
    not_followed: list[OutcomeGroup]  # links, by the reason, counted each time they were met
    harvest: list[tuple[int, int]]  # pages requested, and the relevant ones among them
    depths: list[DepthFigures]
    top_pages: list[TopPage]


class _Note(Struct, array_like=True, gc=False):
    """What a summary needs of a URL."""

    record: Record  # without its content
    skipped: dict[Outcome, int]  # its links that were not followed


_decode = msgpack.Decoder(_Note).decode


class Summariser:
    """Makes summaries of a growing crawl. It follows the catalogue, and so reads each record once."""

    def __init__(self) -> None:
        self._cursor = 0
        self._notes: PageNotes | None = None
        self._skipped_examples: defaultdict[Outcome, dict[str, Example]] = defaultdict(dict)

    def summarise(self, catalogue: Catalogue, top: int = TOP_PAGES) -> Summary:
        if self._notes is None or self._notes.catalogue is not catalogue:
            self._cursor, self._notes = 0, PageNotes(catalogue)
        changes = catalogue.changes(self._cursor)
        while batch := list(islice(changes, _BATCH)):
            pages = [change.record for change in batch if change.record.kind == Kind.PAGE]
            self._notes.put((page.key, page.fetched_at, self._note(page)) for page in pages)
            self._cursor = batch[-1].cursor
        tally = _Tally(catalogue.manifest.options.min_relevance, top)
        for note in map(_decode, self._notes):
            tally.add(note)
        endings = sorted(tally.endings.values(), key=lambda ending: -ending.count)
        return Summary(
            requested=len(tally.hits),
            pages=tally.pages,
            relevant=tally.hits.count(True),
            hosts=len(tally.hosts),
            size=tally.size,
            outcomes={ending.outcome: ending.count for ending in endings},
            failures=[ending for ending in endings if ending.outcome in FAILURES],
            other_endings=[ending for ending in endings if ending.outcome not in FAILURES | ORIGINALS],
            not_followed=[
                OutcomeGroup(why.value, why.meaning, count, list(self._skipped_examples[why].values()))
                for why, count in tally.skipped.most_common()
            ],
            harvest=_harvest(tally.hits),
            depths=by_depth(tally.depths),
            top_pages=[page for *_, page in sorted(tally.best, reverse=True)],
        )

    def _note(self, record: Record) -> bytes:
        skipped: Counter[Outcome] = Counter()
        for link in record.links:
            if link.skipped:
                skipped[link.skipped] += 1
                if len(examples := self._skipped_examples[link.skipped]) < EXAMPLES:
                    examples.setdefault(link.url, Example(link.url, f"on {record.url}"))
        slim = Record(**{name: getattr(record, name) for name in _NOTED})
        return msgpack.encode(_Note(slim, skipped))


class _Tally:
    """Adds up the notes, which come in fetch order."""

    def __init__(self, min_relevance: float, top: int) -> None:
        self._min_relevance, self._top = min_relevance, top
        self.pages = self.size = 0
        self.hosts: set[str] = set()
        self.hits = bytearray()  # for each request, whether it gave a relevant original
        self.endings: dict[Outcome, OutcomeGroup] = {}
        self.skipped: Counter[Outcome] = Counter()
        self.depths: defaultdict[str, float] = defaultdict(float)
        self.best: list[tuple[float, float, int, TopPage]] = []  # a heap

    def add(self, note: _Note) -> None:
        record, outcome = note.record, note.record.outcome
        self.skipped.update(note.skipped)
        if outcome not in self.endings:
            self.endings[outcome] = OutcomeGroup(outcome.value, outcome.meaning, 0, [])
        ending = self.endings[outcome]
        ending.count += 1
        if len(ending.examples) < EXAMPLES:
            ending.examples.append(Example(record.url, record.detail or record.copy_of))
        if record.status or outcome in FAILURES:
            self.hits.append(outcome in ORIGINALS and record.relevance >= self._min_relevance)
        if outcome in PAGES or outcome in ORIGINALS:
            self.pages += 1
            self.size += record.size
            self.hosts.add(record.host)
        if outcome in ORIGINALS:
            for name, amount in depth_counters(record, self._min_relevance).items():
                self.depths[name] += amount
            page = TopPage(record.key, record.url, record.title, record.relevance, record.depth)
            push = heapq.heappush if len(self.best) < self._top else heapq.heappushpop
            push(self.best, (record.relevance, record.cosine, -self.pages, page))


def summarise(catalogue: Catalogue, top: int = TOP_PAGES) -> Summary:
    return Summariser().summarise(catalogue, top)


def _harvest(hits: bytearray) -> list[tuple[int, int]]:
    if not hits:
        return []
    places = {round(step * len(hits) / HARVEST_POINTS) for step in range(HARVEST_POINTS + 1)}
    return [(place, hits.count(True, 0, place)) for place in sorted(places)]
