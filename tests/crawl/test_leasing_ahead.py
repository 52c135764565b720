"""A host with no delay is kept busy, and still gets one request at a time."""

import threading
import time
from itertools import pairwise

import pytest

from scenthound.frontier.connect import connect
from tests.support.commands import crawl, exported
from tests.support.servers import Reply, html
from tests.support.webs import prose

PAGES, REFUSED = 200, 150
TOO_MANY = Reply(status=429, headers={"Retry-After": 1})
BOT_CHECK = '<title>One moment</title><script src="/challenge.js"></script><p>Checking your browser</p>'


class Watched:
    """A site that refuses one request, and notes when it is at work and what has been leased."""

    def __init__(self, site, place, refusal):
        self.spans, self.leased, self.refused_at = [], 0, None
        self._place, self._refusal, self._lock = place, refusal, threading.Lock()
        home = html("Home", prose(0), [f"/{prose(n, 2).replace(' ', '-')}/{n}" for n in range(1, PAGES)])
        self.site = site({"/": home, "/robots.txt": Reply(status=404), "*": self._answer})

    def _answer(self, request):
        began, number = time.monotonic(), int(request.path.rpartition("/")[2])
        time.sleep(0.002)
        if len(self.spans) in range(100, REFUSED, 10):
            frontier = connect(**self._place)
            frontier.open()
            self.leased = max(self.leased, frontier.host(self.site.host).leased)
            frontier.close()
        with self._lock:
            self.spans.append((began, time.monotonic()))
            if len(self.spans) == REFUSED:
                self.refused_at = time.monotonic()
                return self._refusal
        return html(f"Page {number}", prose(number))


@pytest.mark.parametrize(
    ("workers", "refusal"), [(1, TOO_MANY), (2, TOO_MANY), (1, BOT_CHECK)], ids=["1", "2", "bot check"]
)
def test_requests_never_overlap_and_a_refusal_holds_back_what_was_leased(
    site, tmp_path, redis_url, workers, refusal
):
    shared = {"redis": redis_url, "name": tmp_path.name} if workers > 1 else {}
    web = Watched(site, shared or {"path": tmp_path / "frontier.sqlite"}, refusal)
    backend = [f"--{name}={value}" for name, value in shared.items()]
    options = ["--topic=honey", "--max-pages=100000", "--retry-for=60", f"--workers={workers}"]
    crawl(tmp_path, web.site.url(), *options, *backend)
    assert web.leased > 1
    assert all(ended <= began for (_, ended), (began, _) in pairwise(sorted(web.spans)))
    assert web.spans[REFUSED][0] - web.refused_at >= 1
    assert (len(web.site.requested()), len(exported(tmp_path))) == (PAGES + 1, PAGES)
