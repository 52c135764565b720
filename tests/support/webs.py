"""Generated webs, for tests that judge a crawl from the servers' side."""

import random
import string
import subprocess
from collections import Counter
from contextlib import closing, contextmanager

from scenthound.store.folder import Folder
from scenthound.worker.attach import open_frontier
from tests.support.commands import SCENTHOUND
from tests.support.servers import Reply, html


def prose(seed, words=40):
    """Text that no other seed gives, so that no page is another's copy."""
    chance = random.Random(seed)
    return " ".join("".join(chance.choices(string.ascii_lowercase, k=7)) for _ in range(words))


class Web:
    """Pages spread over hosts. Each is reachable from the first, and most have several links to them."""

    def __init__(self, site, pages, hosts=4, latency=0.0):
        self.sites = [site() for _ in range(hosts)]
        paths = [f"/{prose(number, 1)}" for number in range(pages)]
        self.urls = [self.sites[number % hosts].url(path) for number, path in enumerate(paths)]
        self.seed = self.urls[0]
        chance = random.Random(0)
        for number, path in enumerate(paths):
            links = self.urls[3 * number + 1 : 3 * number + 4] + chance.sample(self.urls, 2)
            page = html(f"Page {path}", f"honey {prose(number)}", links)
            self.sites[number % hosts].pages[path] = Reply(page, delay=latency)

    def requests(self):
        return Counter(
            site.url(path) for site in self.sites for path in site.requested() if path != "/sitemap.xml"
        )

    def count(self):
        return self.requests().total()

    def command(self, out, *words):
        return ["crawl", self.seed, "--topic", "honey", "--out", out, "--delay", 0, "--quiet", *words]


@contextmanager
def started(*words, **keywords):
    """A command running in the background. It does not outlive the block."""
    command = [*SCENTHOUND, *map(str, words)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **keywords
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ended(process, expect=0):
    output, errors = process.communicate(timeout=150)
    assert "Traceback" not in errors, errors
    assert process.returncode == expect, output + errors
    return output + errors


def status_of(out, redis=None):
    with closing(open_frontier(Folder(out), redis)) as frontier:
        return frontier.status()


def workers_of(out, redis=None):
    """Each live worker, by its process id."""
    return {int(worker.worker.split("-")[-2]): worker for worker in status_of(out, redis).workers}
