"""Signs that a page was made to fool a ranking."""

from heapq import nlargest

from scenthound.records import Record

KEYWORD_STUFFING = "keyword-stuffing"
LINK_FARM = "link-farm"


def flags(record: Record) -> list[str]:
    """For a page whose terms are counted."""
    counts = record.terms.values()
    total = sum(counts)
    return [KEYWORD_STUFFING] if total >= 60 and sum(nlargest(5, counts)) > 0.7 * total else []


def is_spam(record: Record) -> bool:
    return KEYWORD_STUFFING in record.flags or LINK_FARM in record.flags
