import json
import shlex

from tests.support.commands import crawl, scenthound
from tests.support.servers import html


def chain(site):
    return site({f"/{n}": html(f"Page {n}", "hounds " * (n + 1), [f"/{n + 1}"]) for n in range(20)})


def test_the_suggested_budget_fetches_more_after_the_budget_was_lowered(site, tmp_path):
    server, out = chain(site), tmp_path / "a folder"
    crawl(out, server.url("/0"), "--max-pages", 5)
    steps = json.loads(crawl(out, "--max-pages", 2, "--json").stdout)["next"]
    (command,) = [command for command, purpose in steps.items() if purpose == "fetch more"]
    scenthound(*shlex.split(command)[1:])
    assert len(server.requested()) == 10
