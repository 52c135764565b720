"""A crawl in the compact form that the analysis works on: a link graph and rows of term counts."""

import sys
from array import array
from collections.abc import Iterable
from functools import lru_cache
from ipaddress import ip_address
from typing import NamedTuple

from scenthound.analysis.distances import COPIES, WITH_TEXT, LinkGraph, links_of
from scenthound.analysis.similarity import TermRows
from scenthound.outcomes import Outcome
from scenthound.records import Kind, Record
from scenthound.store.key_set import KeyNumbers
from scenthound.store.spooled_rows import SpooledRows
from scenthound.web.urls import locate_page


class Page(NamedTuple):
    """What the analysis keeps of a stored page."""

    row: int  # of its term counts, and of its URL
    relevance: float


@lru_cache(maxsize=10_000)
def top_level_domain(host: str) -> str:
    """Empty for an address, and for a name without a dot."""
    name = host.partition(":")[0].rstrip(".")
    try:
        ip_address(name)
    except ValueError:
        return name.rpartition(".")[2] if "." in name and not name.startswith("[") else ""
    return ""


class Pages:
    """A crawl's link graph and term counts. It takes one record for each URL, and keeps no text."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.graph = LinkGraph()
        self.with_text = KeyNumbers()  # which numbers the rows
        self._urls, self._relevances = SpooledRows(), array("d")
        self._domains: list[str] = []  # by the graph's numbers
        self._originals: dict[int, int] = {}
        terms = TermRows()
        for record in records:
            if record.kind != Kind.PAGE:
                continue
            self._link(record)
            self._domains.append(sys.intern(top_level_domain(record.host)))
            if record.outcome in WITH_TEXT and record.terms:
                self.with_text.add(record.key)
                self._urls.append(record.url.encode())
                self._relevances.append(record.relevance)
                terms.append(record.terms)
        self.reweighter = terms.reweighter()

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

    def own_page(self, key: int) -> Page | None:
        row = self.with_text.number_of(key)
        return None if row is None else Page(row, self._relevances[row])

    def page(self, key: int) -> Page | None:
        """The text behind a fetched URL: that of its original, if it is a copy of a stored page."""
        own = self.own_page(key)
        if own and (identity := self.identity(key)) != key:
            return self.own_page(identity) or own
        return own

    def url(self, page: Page) -> str:
        return self._urls[page.row].decode()

    def domain(self, key: int) -> str | None:
        """None for a URL that has no record."""
        number = self.graph.fetched.number_of(key)
        return self._domains[number] if number is not None and number < len(self._domains) else None
