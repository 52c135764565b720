"""The study's crawl and the decay pipeline, with real servers and processes."""

import json
import random
import subprocess
from collections import Counter

import msgspec
import pytest

from scenthound.analysis.decay import analyze
from scenthound.analysis.distances import PAPER_LIMITS
from scenthound.analysis.levels import Levels, Note
from scenthound.outcomes import Outcome
from scenthound.store.catalogue import Catalogue
from scenthound.web.urls import link_to
from tests.analysis.webs import key, measured, record, url
from tests.support.commands import SCENTHOUND, crawl, exported, scenthound
from tests.support.servers import Reply, free_port, html


def true_distances(links, source, depth=3):
    distances, level = {source: 0}, [source]
    for distance in range(1, depth + 1):
        targets = [target for page in level for target in links[page][: 10 if page == source else None]]
        level = [target for target in dict.fromkeys(targets) if target not in distances]
        distances |= dict.fromkeys(level, distance)
    return distances


class Web:
    """Three hosts, one of them slow, so that a crawl without levels meets pages by longer paths first."""

    def __init__(self, site):
        rng = random.Random(5)
        self.sites = [site() for _ in range(3)]
        self.links = {page: rng.sample(range(3, 400), 2) for page in range(400)}
        for source in range(3):
            self.links[source] = rng.sample(range(3, 400), 13)
        self.links[1][0] = 0  # so the links that source 0 does not follow lie at depth 2 of source 1
        for page, targets in self.links.items():
            text = " ".join(f"word{rng.randrange(300)}x" for _ in range(40))
            addresses = [self.url(target, "old" if target % 7 == 0 else "page") for target in targets]
            pages = self.sites[page % 3].pages
            pages[f"/page/{page}"] = Reply(
                html(f"Page {page}", text, addresses), delay=0.02 * (page % 3 == 2)
            )
            pages[f"/old/{page}"] = Reply(status=301, headers={"Location": self.url(page)})
        self.seeds = [self.url(source) for source in range(3)]

    def url(self, page, folder="page"):
        return self.sites[page % 3].url(f"/{folder}/{page}")

    def depths(self, depth=3):
        walks = [true_distances(self.links, source, depth) for source in range(3)]
        return {self.url(page): min(walk.get(page, 9) for walk in walks) for page in set().union(*walks)}

    def repeated(self):
        requests = Counter(site.url(path) for site in self.sites for path in site.requested())
        return [address for address, times in requests.items() if times > 1]


def figures(*folders):
    with Catalogue(folders) as catalogue:
        return msgspec.to_builtins(analyze(catalogue))


def depths(*folders):
    with Catalogue(folders) as catalogue:
        return {page.url: page.depth for page in catalogue.pages()}


def test_several_workers_fetch_exactly_each_sources_levels_once(site, tmp_path, backend):
    web = Web(site)
    # With Redis the workers share no disk.
    folders = [tmp_path / "one", tmp_path / ("two" if backend else "one")]
    words = ["crawl", "--study", *web.seeds, "--delay", "0", "--host-concurrency", "4", *backend]
    workers = [subprocess.Popen([*SCENTHOUND, *words, "--out", folder]) for folder in folders]
    assert [worker.wait(150) for worker in workers] == [0, 0]
    assert depths(*folders) == web.depths()
    assert not web.repeated()

    analysis = figures(*folders)
    expected = [
        (
            web.url(source),
            depth,
            sum(0 < hops <= depth for hops in true_distances(web.links, source).values()),
        )
        for source in range(3)
        for depth in (1, 2, 3)
    ]
    assert [(point["source"], point["depth"], point["pages"]) for point in analysis["points"]] == expected
    assert (analysis["study"], analysis["unfetched"], len(analysis["verdicts"])) == (True, 0, 3)


def test_a_study_goes_on_after_its_budget_and_can_be_deepened(site, tmp_path):
    web = Web(site)
    crawl(tmp_path, "--study", *web.seeds, "--max-depth", 2, "--max-pages", 50)
    cut_off = figures(tmp_path)
    assert cut_off["points"] and not cut_off["verdicts"] and "cut off" in cut_off["advice"]
    crawl(tmp_path, "--max-pages", 1000)
    assert depths(tmp_path) == web.depths(2)
    crawl(tmp_path, "--max-depth", 3)
    assert depths(tmp_path) == web.depths(3)
    assert not web.repeated()


def test_a_study_keeps_its_limits_after_redis_lost_everything(site, tmp_path, own_redis):
    web, server = Web(site), own_redis()
    words = ["--study", *web.seeds, "--redis", server.url]
    crawl(tmp_path, *words, "--max-pages", 50)
    server.client.flushall()
    crawl(tmp_path, *words, "--max-pages", 1000)
    assert depths(tmp_path) == web.depths()
    assert not web.repeated()


def test_a_dead_host_does_not_cost_a_study_its_verdicts(site, tmp_path):
    dead = f"http://127.0.0.1:{free_port()}/"
    home = site({"/": html("Home", "cats", ["/a", dead]), "/a": html("A", "cats and dogs")})
    crawl(tmp_path, "--study", home.url())
    analysis = figures(tmp_path)
    assert [point["pages"] for point in analysis["points"]] == [1]
    assert len(analysis["verdicts"]) == 3


def test_each_source_has_its_own_cap_at_the_last_level_and_the_analysis_keeps_to_it():
    limits = PAPER_LIMITS._replace(depth=2, last_level=3)
    records = [
        record("q", "cat", "hub"),
        record("r", "cat", "other"),
        record("hub", "cat", "moved a b c d"),
        record("other", "cat", "e d f g"),
        record("moved", links="hub", outcome=Outcome.REDIRECT),
        *(record(name, "cat") for name in "abcdefg"),
    ]
    web, levels, fetched = {page.key: page for page in records}, Levels(limits), {}
    while level := levels.next_level([link_to(url("q")), link_to(url("r"))]):
        for entry in level:
            fetched[entry.key] = entry.depth
            levels.take(Note.of(web[entry.key], with_links=entry.depth < limits.depth))
    last_level = {page for page, depth in fetched.items() if depth == 2}
    assert last_level == {key(name) for name in ("moved", *"abcdef")}
    analysis = measured([web[page] for page in fetched], "q r", limits)
    assert ([point.pages for point in analysis.points], analysis.unfetched) == ([1, 4, 1, 4], 0)


def test_pages_are_compared_with_their_own_source_also_by_a_later_worker(site, tmp_path, backend):
    cats, ships = "whiskers purring kitten", "anchor harbour sailing"
    one = site(
        {
            "/": Reply(status=302, headers={"Location": "/cats"}),
            "/cats": html("Cats", cats, [("/near", "")]),
            "/near": html("Cats", f"{cats} basket", [("/far", "")]),
            "/far": html("Ships", f"{ships} compass"),
        }
    )
    two = site({"/": html("Ships", ships, [("/near", "")]), "/near": html("Ships", f"{ships} rope")})
    words = [one.url(), two.url(), "--topic", "kitten", "--order", "bfs", *backend]
    crawl(tmp_path, *words, "--max-pages", 3)
    crawl(tmp_path, *words, "--max-pages", 10)

    similarity = {page["url"]: page["source_similarity"] for page in exported(tmp_path)}
    assert similarity[one.url("/cats")] == similarity[two.url()] == 1
    near = similarity[one.url("/near")], similarity[two.url("/near")]
    assert all(0.6 < value < 1 for value in near)
    assert similarity[one.url("/far")] == 0
    depths = json.loads(scenthound("status", tmp_path, "--json").stdout)["by_depth"]
    assert [(row["depth"], row["pages"], row["similarity"]) for row in depths] == [
        (0, 2, 1),
        (1, 2, pytest.approx(sum(near) / 2, abs=1e-3)),
        (2, 1, 0),
    ]
