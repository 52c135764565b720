"""A crawl in the compact form that the analysis works on: a link graph and a matrix of term counts."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from ipaddress import ip_address
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from scenthound.analysis.distances import COPIES, WITH_TEXT, LinkGraph, links_of
from scenthound.outcomes import Outcome
from scenthound.records import Kind, Record
from scenthound.web.urls import locate_page


class Page(NamedTuple):
    """What the analysis keeps of a stored page."""

    url: str
    row: int  # in the matrix of term counts
    relevance: float


def top_level_domain(host: str) -> str:
    """Empty for an address, and for a name without a dot."""
    name = host.partition(":")[0].rstrip(".")
    try:
        ip_address(name)
    except ValueError:
        return name.rpartition(".")[2] if "." in name and not name.startswith("[") else ""
    return ""


class Pages:
    """A crawl's link graph and matrix of term counts. It takes one record for each URL, and keeps no text."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.graph = LinkGraph()
        self.pages: dict[int, Page] = {}
        self.domains: dict[int, str] = {}
        self._originals: dict[int, int] = {}
        columns: defaultdict[str, int] = defaultdict(count().__next__)
        terms, counts, row_ends = array("i"), array("f"), array("q", [0])
        domain_of_host: dict[str, str] = {}
        for record in records:
            if record.kind != Kind.PAGE:
                continue
            self._link(record)
            if record.host not in domain_of_host:
                domain_of_host[record.host] = top_level_domain(record.host)
            self.domains[record.key] = domain_of_host[record.host]
            if record.outcome in WITH_TEXT and record.terms:
                self.pages[record.key] = Page(record.url, len(row_ends) - 1, record.relevance)
                terms.extend(map(columns.__getitem__, record.terms))
                counts.extend(record.terms.values())
                row_ends.append(len(terms))
        # With 64-bit row ends scipy would copy the terms to 64 bits too.
        ends = np.array(row_ends, dtype=np.int32 if len(terms) < 2**31 else np.int64)
        self.counts = csr_array(
            (np.frombuffer(counts, dtype=np.float32), np.frombuffer(terms, dtype=np.int32), ends),
            shape=(len(ends) - 1, len(columns)),
        )

    def _link(self, record: Record) -> None:
        links = [link.key for link in links_of(record)]
        redirect = record.outcome == Outcome.REDIRECT
        if record.outcome in COPIES and record.copy_of:
            self._originals[record.key] = locate_page(record.copy_of).key
        self.graph.add(record.key, links, redirect)

    def identity(self, key: int) -> int:
        """One key for all the URLs that show the same page, through redirects or as copies."""
        key = self.graph.resolve(key)
        chain: list[int] = []
        while key in self._originals:
            if key in chain:  # pages that name each other as canonical
                return min(chain[chain.index(key) :])
            chain.append(key)
            key = self.graph.resolve(self._originals[key])
        return key

    def page(self, key: int) -> Page | None:
        """The text behind a fetched URL: that of its original, if it is a copy of a stored page."""
        own = self.pages.get(key)
        return own and self.pages.get(self.identity(key), own)
