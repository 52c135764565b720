"""Recognise a notice that a whole site has turned into, whatever its words and its markup.

When a second URL gives the same short text, a page that was good a moment ago is requested again. If
that has turned into the text too, it is a notice. Otherwise it is a copy or a soft 404.
"""

from collections import OrderedDict
from contextlib import suppress
from typing import TypeVar

from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from scenthound.extract.interstitials import Interstitial
from scenthound.extract.page import Page
from scenthound.fetching.detours import Claim
from scenthound.fetching.fetch import Fetch
from scenthound.fetching.fetcher import AbandonedError
from scenthound.fetching.probes import Probes
from scenthound.outcomes import Outcome
from scenthound.web.urls import locate, locate_page

T = TypeVar("T")

SHORT_TEXT = 500
IN_MEMORY = 2_000
_NOTICE = Interstitial(Outcome.MAINTENANCE, "the site shows the same text for pages that it had a moment ago")


class SiteNotices:
    """Finds the notice in a site that goes down in the middle of a crawl and still answers 200."""

    def __init__(self, claim: Claim, probes: Probes) -> None:
        self._claim, self._probes = claim, probes
        self._witnesses: OrderedDict[str, str] = OrderedDict()  # by host: a page that is no notice
        self._verdicts: OrderedDict[str, bool] = OrderedDict()  # by host and text: whether it is one

    async def find(self, fetch: Fetch, page: Page) -> Interstitial | None:
        """The notice, if the page is one. The first URL that gave it is then retracted and queued again."""
        record = fetch.record
        if page.outcome is not Outcome.STORED or not page.text:
            return None
        if len(page.text) > SHORT_TEXT or any(
            link.at >= 0 and link.host == record.host for link in page.links
        ):
            _remember(self._witnesses, record.host, record.url)
            return None
        text, witness = f"{record.host} {page.content_hash}", self._witnesses.get(record.host)
        if text in self._verdicts or witness is None:
            return _NOTICE if self._verdicts.get(text) else None
        name = xxh3_64_intdigest(f"notice {record.run} {text}".encode()) >> 1
        first = locate_page((await self._claim([(name, record.url.encode())]))[0].decode())
        if first.url == record.url or _folder(first.path) == _folder(locate(record.url).path):
            return None
        again = None
        with suppress(AbandonedError):
            again = await self._probes.page_at(fetch, witness, await self._probes.get(fetch, witness))
        is_notice = again is not None and again.content_hash == page.content_hash
        _remember(self._verdicts, text, is_notice)
        if not is_notice:
            return None
        fetch.retract(first.url, *_NOTICE)
        entry = replace(fetch.lease.entry, key=first.key, url=first.url, payload=b"", again=True, free=True)
        fetch.found.append(entry)
        return _NOTICE


def _folder(path: str) -> str:
    """The same for a folder and its index page, which are one page under two names."""
    return path.partition("/index.")[0].rstrip("/")


def _remember(memory: OrderedDict[str, T], key: str, value: T) -> None:
    memory[key] = value
    memory.move_to_end(key)
    if len(memory) > IN_MEMORY:
        memory.popitem(last=False)
