"""Follow the crawl's focus: fetch the pages most like a context, ahead of the crawl's own order."""

import time
from collections import deque

from msgspec.structs import replace

from scenthound.contexts.focus import FOCUS, FOCUS_TOPIC, Focus, mark_documents, promising_links
from scenthound.fetching.fetch import Fetch
from scenthound.frontier.contract import MAX_SCORE, URGENT, Entry
from scenthound.frontier.session import Session
from scenthound.records import Link
from scenthound.relevance.topic import Topic
from scenthound.worker.crawl import Crawl
from scenthound.worker.extension import Extension
from scenthound.worker.scoring import Scorer

_FLOOR = URGENT - MAX_SCORE
#: So few are queued at a time that each choice can go by the pages before it.
_BATCH = 4
_LOOK_EVERY = 0.5


class Focusing(Extension):
    """Makes the focus's best candidates urgent, a few at a time, and holds the other URLs back meanwhile."""

    def __init__(self, crawl: Crawl, session: Session, scorer: Scorer) -> None:
        self._run, self._options = crawl.run, crawl.options
        self._scope, self._frequencies = scorer.scope, scorer.topic.frequencies
        self._session, self._frontier = session, session.frontier
        self._topic: Topic | None = None  # while there is a focus
        self._version, self._topic_version, self._next_look = 0, 0, 0.0
        self._focus = Focus()
        self._found: deque[Entry] = deque()  # filled on the event loop

    def floor(self) -> float | None:
        if self._topic is None and time.monotonic() < self._next_look:
            return None
        self._next_look = time.monotonic() + _LOOK_EVERY
        return _FLOOR if self._follow() else None

    def has_more(self) -> bool:
        return self._follow() and not self._session.fresh_progress().drained

    def leave(self) -> None:
        # A worker that is stopping leases no more, and so has not followed its last pages.
        if self._found:
            self._step(list(self._found), is_due=False, is_idle=False)

    def review(self, fetch: Fetch) -> None:
        if (topic := self._topic) and fetch.is_page and fetch.record.on_demand:
            self._found += promising_links(fetch.record, topic)

    def _follow(self) -> bool:
        """Queue the next candidates if it is time to. Return whether the focus still holds."""
        frontier = self._frontier
        self._version, self._focus = FOCUS.read(frontier, self._version) or (self._version, self._focus)
        if self._focus.run != self._run or not (self._focus.left or (self._topic and self._has_urgent())):
            self._topic = None
            self._found.clear()
            return False
        if newer := FOCUS_TOPIC.read(frontier, self._topic_version if self._topic else 0):
            self._topic_version, self._topic = newer[0], Topic(newer[1], self._frequencies)
        # Once nothing is leased, every page's links are among those found.
        progress = self._session.fresh_progress()
        found = [self._found.popleft() for _ in range(len(self._found))]
        has_room = progress.leased < 2 * _BATCH and progress.spent < progress.budget
        is_due = has_room and bool(self._focus.left) and not self._has_urgent()
        if found or is_due:
            self._step(found, is_due, is_idle=not progress.leased)
        return True

    def _step(self, found: list[Entry], is_due: bool, is_idle: bool) -> None:
        chosen: list[Entry] = []
        verdicts: dict[int, bool] = {}

        def choose(focus: Focus) -> None:
            chosen.clear()  # another worker may have come first
            focus.take_in(found)
            while is_due and focus.candidates and len(chosen) < min(_BATCH, focus.left):
                entry = focus.candidates.pop(0)
                if entry.key not in verdicts:
                    verdicts[entry.key] = self._is_to_be_had(entry)
                chosen.extend([entry] * verdicts[entry.key])
            # With no candidate left, the crawl's own order spends the rest.
            focus.left = 0 if is_due and is_idle and not chosen else focus.left - len(chosen)

        FOCUS.update(self._frontier, choose)
        again = self._options.contexts_only
        self._frontier.add([replace(entry, urgent=True, again=again) for entry in chosen])

    def _is_to_be_had(self, entry: Entry) -> bool:
        # The limits may have been narrowed since its page was stored, and an urgent URL is not held to them.
        too_deep = self._options.max_depth is not None and entry.depth > self._options.max_depth
        if too_deep or (entry.depth and self._scope.refusal(Link(entry.url, entry.key, entry.host))):
            return False
        finding, host = self._frontier.find(entry.key, entry.host), self._frontier.host(entry.host)
        if (host and host.blocked) or (finding and (finding.place == "leased" or finding.deferred)):
            return False
        if self._options.contexts_only:
            return mark_documents(self._frontier, [entry.key])[0]
        return finding is None or finding.place == "queued"

    def _has_urgent(self) -> bool:
        """Whether an urgent URL waits on a host that is worth waiting for."""
        priority = self._frontier.priority_at(1, self._options.patience + self._options.delay)
        return priority is not None and priority >= _FLOOR
