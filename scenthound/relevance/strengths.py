"""How much each of a page's terms counts, as the judge and the adaptive ordering both keep it."""

from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import exp, log1p
from zlib import crc32

from scenthound.relevance.topic import LEAD

#: What a term gains by its place in the title and the lead.
LEAD_BONUS = [2 * exp(-place / 40) for place in range(LEAD * 4)]


def strengths_of(common: Collection[str], lead: Sequence[str], counts: Mapping[str, int]) -> dict[str, float]:
    """The strengths of a page's most used terms, and of those in its title and lead, which count more."""
    strengths = dict(zip(common, map(log1p, map(counts.__getitem__, common)), strict=True))
    for term, bonus in reversed(list(zip(lead, LEAD_BONUS, strict=False))):
        strengths[term] = log1p(counts.get(term, 1)) + bonus
    return strengths


def hashed(terms: Iterable[str]) -> bytes:
    """The terms as 32-bit hashes."""
    return array("I", map(crc32, map(str.encode, terms))).tobytes()
