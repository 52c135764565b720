"""The add-on with SCENTHOUND_TOPIC."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.projects import lines, only_error
from tests.support.servers import Reply, html
from tests.support.webs import prose


def two_subjects():
    """Of 300 pages, 30 are on bees. Nothing in a URL or an anchor says which, but they link to each other."""
    paths = [f"/{prose(number, 1)}" for number in range(300)]
    bees, cars, pages = paths[:30], paths[30:], {}
    for group, words in ((bees, "honey bees hive nectar "), (cars, "engine wheel brake clutch ")):
        for number, path in enumerate(group):
            links = [group[(3 * number + step) % len(group)] for step in (1, 2, 3)]
            pages[path] = html(words, words * 8 + prose(path), links)
    pages["/"] = html("Start", prose("start"), [*cars[:20], "/hub"])
    pages["/hub"] = html("Honey bees", "honey bees " * 5 + prose("hub"), ["/moved"])
    pages["/moved"] = Reply("", 301, {"Location": bees[0]})
    pages["/urgent"] = pages["/unstorable"] = html("Cars", prose("extra"))
    return pages, set(bees), set(cars)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_crawl_spider_gets_the_topics_pages_first(workers, site, scrapy, tmp_path, redis_url):
    pages, bees, cars = two_subjects()
    web = site(pages)
    settings = {"SCENTHOUND_TOPIC": "honey bees", "CLOSESPIDER_PAGECOUNT": 110 // workers}
    settings |= {"REDIS_URL": redis_url, "SCHEDULER_PERSIST": 1} if workers > 1 else {}
    started = [
        scrapy("stock", "topical", "-a", f"url={web.url('/')}", "-O", f"{number}.jsonl", **settings)
        for number in range(workers)
    ]
    assert all("ordered by the topic 'honey bees'" in worker.ended() for worker in started)
    items = {item["url"].removeprefix(web.origin): item for item in lines(*tmp_path.glob("*.jsonl"))}
    assert len(bees & items.keys()) >= 27
    assert {"/urgent", "/unstorable"} <= items.keys()
    assert min(items[path]["relevance"] for path in bees & items.keys()) > 0.5
    assert max(items[path]["relevance"] for path in cars & items.keys()) < 0.5


def test_a_topic_that_cannot_be_used_gets_one_message(site, scrapy, tmp_path):
    web = site({"/": html("Start", "honey")})

    def run(topic):
        return scrapy("stock", "topical", "-a", f"url={web.url('/')}", JOBDIR="job", SCENTHOUND_TOPIC=topic)

    unnamed = run("the and of")
    run("honey").ended()
    assert "is ordered by the topic 'honey'" in only_error(run("wasps").ended(1))
    assert "only stop words" in only_error(unnamed.ended(1))


def test_the_example_spider_runs_in_the_checkout(site, tmp_path):
    web = site({"/": html("Bees", "honey", ["/hives"]), "/hives": html("Hives", "honey bees")})
    (seeds := tmp_path / "seeds.txt").write_text(web.url())
    words = ["runspider", "topical_spider.py", "-a", f"seeds={seeds}", "-O", tmp_path / "pages.jsonl"]
    words += ["-s", "SCENTHOUND_TOPIC=honey bees", "-s", f"JOBDIR={tmp_path / 'job'}"]
    examples = Path(__file__).parents[2] / "examples"
    subprocess.run([sys.executable, "-m", "scrapy", *words], cwd=examples, check=True, timeout=100)
    [row] = map(json.loads, (tmp_path / "pages.jsonl").read_text().splitlines())
    assert row["url"] == web.url("/hives") and row["relevance"] > 0
