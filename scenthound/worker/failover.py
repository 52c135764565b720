"""Redo the settlements that a back end forgot, as Redis may in a failover. Their pages are on disk."""

from collections import Counter, deque
from collections.abc import Iterable

from scenthound.frontier.contract import Frontier, Merge, Settlement
from scenthound.records import Kind

#: Several seconds of a fast worker. What was lost before these is fetched again.
REMEMBERED = 2000


class RecentSettlements:
    """A worker's latest settlements, kept so that they can be made again."""

    def __init__(self, most: int = REMEMBERED) -> None:
        self.recent: deque[Settlement] = deque(maxlen=most)

    def add(self, settlements: Iterable[Settlement]) -> None:
        self.recent.extend(settlement for settlement in settlements if settlement.outcome is not None)

    def redo(self, frontier: Frontier, merge: Merge) -> None:
        lost = [settlement for settlement in self.recent if _place(frontier, settlement) != "finished"]
        # Where the lease itself survived, its token is good again. Another worker's lease is left to it.
        accepted = frontier.settle(lost, merge) if lost else []
        unleased = [
            settlement
            for settlement, ok in zip(lost, accepted, strict=True)
            if not ok and _place(frontier, settlement) != "leased"
        ]
        self.recent.clear()
        if not unleased:
            return
        entries = [settlement.lease.entry for settlement in unleased]
        charged = sum(
            e.kind is Kind.PAGE and not (e.free or s.refund) for e, s in zip(entries, unleased, strict=True)
        )
        frontier.add([entry for settlement in unleased for entry in settlement.found], merge)
        status = frontier.status()
        outcomes = Counter(status.outcomes) + Counter(str(settlement.outcome) for settlement in unleased)
        frontier.restore([entry.key for entry in entries], status.progress.spent + charged, outcomes)


def _place(frontier: Frontier, settlement: Settlement) -> str:
    entry = settlement.lease.entry
    found = frontier.find(entry.key, entry.host)
    # A URL may be queued anew on purpose, as by a redirect back to it. It then has another payload.
    if found and found.entry and found.entry.payload != entry.payload:
        return "finished"
    return found.place if found else "absent"
