"""What a worker knows to be in the frontier already. Most links lead there, and need not be sent again."""

from collections.abc import Sequence

from scenthound.fetching.fetch import Fetch
from scenthound.frontier.contract import Entry
from scenthound.records import Kind, Link

MAX_KEYS = 500_000
FINISHED = -1


class SeenCache:
    """The keys that this worker has queued or finished, each with its depth."""

    def __init__(self, queued_too: bool) -> None:
        """`queued_too` if finding a queued URL again changes only its depth, and none is ever dropped."""
        self.queued_too = queued_too
        self.depths: dict[int, int] = {}

    def unseen(self, entries: Sequence[Entry]) -> list[Entry]:
        depth = self.depths.get
        return [entry for entry in entries if depth(entry.key, entry.depth + 1) > entry.depth]

    def unseen_links(self, links: Sequence[Link], depth: int) -> list[Link]:
        """Those whose entries at this depth would be unseen."""
        known, deeper = self.depths.get, depth + 1
        return [link for link in links if known(link.key, deeper) > depth]

    def learn(self, settled: Fetch) -> None:
        depths = self.depths
        if len(depths) >= MAX_KEYS:
            depths.clear()
        if self.queued_too:
            for entry in settled.found:
                if entry.source and entry.depth < depths.get(entry.key, entry.depth + 1):
                    depths[entry.key] = entry.depth
        if not settled.requeued and settled.record.kind is Kind.PAGE:
            depths[settled.record.key] = FINISHED

    def forget(self) -> None:
        self.depths = {}
