import json
import shlex

from tests.support.commands import crawl, scenthound
from tests.support.servers import html


def chain(site):
    return site({f"/{n}": html(f"Page {n}", "hounds " * (n + 1), [f"/{n + 1}"]) for n in range(20)})


def test_a_resumed_crawl_says_that_its_feed_begins_anew(site, tmp_path):
    words = (tmp_path / "out", chain(site).url("/0"), "-O", tmp_path / "pages.csv")
    assert "from now on" not in crawl(*words, "--max-pages", 1).stderr
    assert "from now on" in crawl(*words, "--max-pages", 2).stderr


def test_a_paused_crawl_says_so_at_once(site, tmp_path):
    crawl(tmp_path, chain(site).url("/0"), "--max-pages", 1)
    scenthound("pause", tmp_path)
    assert "is paused" in crawl(tmp_path, "--max-pages", 2, "--max-time", 0.2).stderr


def test_the_suggested_budget_fetches_more_after_the_budget_was_lowered(site, tmp_path):
    server, out = chain(site), tmp_path / "a folder"
    crawl(out, server.url("/0"), "--max-pages", 5)
    steps = json.loads(crawl(out, "--max-pages", 2, "--json").stdout)["next"]
    (command,) = [command for command, purpose in steps.items() if purpose == "fetch more"]
    scenthound(*shlex.split(command)[1:])
    assert len(server.requested()) == 10
