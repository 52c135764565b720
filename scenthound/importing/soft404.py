"""Recognise soft 404s among captures, where no site can be asked what it shows for a made-up URL."""

from msgspec.structs import replace

from scenthound.extract.soft404 import Answer, apologises
from scenthound.fetching.fetch import Fetch
from scenthound.fetching.probes import probed_page
from scenthound.importing.spool import Spool
from scenthound.outcomes import Outcome
from scenthound.text.copies import is_home
from scenthound.web.urls import FILES_HOST
from scenthound.worker.extension import Extension

#: One template gives responses of nearly one size, so this many on each side of a page's are compared.
NEIGHBOURS = 3
#: With no more text than this, an apology in the title needs no witness.
BARE_TEXT = 300


class Soft404s(Extension):
    """Marks a page that apologises, if its site gave the same for another URL or it says nothing else."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool

    def examine(self, fetch: Fetch) -> None:
        page = fetch.record
        if page.outcome is not Outcome.STORED or page.host == FILES_HOST or is_home(page.url):
            return
        if not apologises(page):
            return
        if self._has_witness(fetch):
            fetch.finish(Outcome.SOFT_404, "the site showed the same apology for another URL")
        elif len(page.text) <= BARE_TEXT and apologises(replace(page, text="")):
            fetch.finish(Outcome.SOFT_404, "it is an apology and nothing else")

    def _has_witness(self, fetch: Fetch) -> bool:
        own = self._spool.find(fetch.record.key)
        assert own is not None
        for capture in self._spool.nearest_in_size(own, NEIGHBOURS):
            # The body of a real 404 is as good a witness.
            other = probed_page(fetch, replace(self._spool.response(capture), status=200))
            if other and apologises(other) and Answer.of(other).matches(fetch.record, apologising=True):
                return True
        return False
