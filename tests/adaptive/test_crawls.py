"""The adaptive ordering in real crawls."""

import json
import random

import pytest

from scenthound.store.folder import Folder
from scenthound.store.segments import read_records
from tests.adaptive.webs import WORDS, prose
from tests.support.commands import crawl, exported, scenthound
from tests.support.servers import html

LANGUAGES = {
    "de": (
        "Eisenbahnen, Lokomotiven",
        "Die Lokomotive zieht den Zug über die Schienen, und die Eisenbahn hält an jedem Bahnhof.",
        "Der Bäcker knetet den Teig mit dem Mehl, und das Brot kommt dann in den heißen Ofen.",
        "Schienen",
    ),
    "ru": (
        "железные дороги, паровозы",
        "Паровоз тянет поезд по железной дороге, и на каждом вокзале паровозу дают воду.",
        "Пекарь месит тесто из муки, а потом ставит хлеб в горячую печь.",
        "поезд",
    ),
    "zh": (
        "铁路机车",
        "蒸汽机车牵引列车沿着铁路行驶，铁路旁边的车站给机车加水。",
        "面包师傅用面粉揉面团，然后把面包放进烤箱里烘烤。",
        "列车",
    ),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_topics_in_other_languages(site, tmp_path, language):
    topic, wanted, other, learned = LANGUAGES[language]
    web = site({"/": html("0", other, [*((f"/b{n}", other[:12]) for n in range(12)), ("/a0", wanted[:14])])})
    for n in range(12):
        web.pages[f"/a{n}"] = html(f"{n}", wanted * 4, [(f"/b{n}", other[:12]), (f"/a{n + 1}", wanted[:14])])
        web.pages[f"/b{n}"] = html(f"{n}", other * 4)
    crawl(tmp_path, web.url(), "--topic", topic, "--max-pages", 11, "--without", "copies")
    pages = exported(tmp_path)
    assert sum("/a" in page["url"] for page in pages) >= 8
    # The home page names the topic in one link, which in Chinese is much of its few terms.
    home, *others = sorted(pages, key=lambda page: page["url"])
    assert home["relevance"] < (0.6 if language == "zh" else 0.5)
    assert all((page["relevance"] >= 0.5) == ("/a" in page["url"]) for page in others)
    assert learned.lower() in json.loads(scenthound("status", tmp_path, "--json").stdout)["learned_terms"]


def test_workers_share_the_model_and_it_survives_a_restart(site, tmp_path, backend):
    rng, hosts = random.Random(1), [site() for _ in range(3)]
    urls = {(subject, n): hosts[n % 3].url(f"/{rng.getrandbits(30)}") for subject in WORDS for n in range(40)}
    for (subject, n), url in urls.items():
        links = [urls[subject, (n + step) % 40] for step in (1, 2, 7)] + rng.sample(list(urls.values()), 2)
        hosts[n % 3].pages["/" + url.rpartition("/")[2]] = html("Page", prose(subject, rng), links)
    crawl(tmp_path, urls["owls", 0], "--topic", "owls", "--max-pages", 40, "--workers", 2, *backend)
    redis = backend[:2]
    assert "talon" in json.loads(scenthound("status", tmp_path, "--json", *redis).stdout)["learned_terms"]
    assert sum("owl" in page["text"] for page in exported(tmp_path)) >= 18

    # The first page after a restart is judged by what was learned: neither of these names the topic.
    unnamed = prose("owls", rng).replace("owl", "")
    hosts[0].pages["/like"] = html("Page", unnamed, ["/next"])
    hosts[1].pages["/unlike"] = html("Page", prose("law", rng))
    crawl(tmp_path, hosts[0].url("/like"), hosts[1].url("/unlike"), "--max-pages", 42, *backend)
    relevance = {record.url.rpartition("/")[2]: record.relevance for record in read_records(Folder(tmp_path))}
    assert relevance["like"] > 1.5 * relevance["unlike"]
    why = json.loads(scenthound("why", tmp_path, hosts[0].url("/next"), "--json", *redis).stdout)
    assert {"popularity", "freshness", "similarity", "in-links"} <= {line["name"] for line in why["evidence"]}


def test_a_worker_waits_for_the_good_host_unless_told_not_to(site, tmp_path):
    rng, good, poor = random.Random(1), site(), [site() for _ in range(6)]
    links = [(f"/{n}", "owl") for n in range(30)]
    links += [(host.url(f"/{n}"), "piston") for host in poor for n in range(5)]
    good.pages = {"/": html("Start", "a list", links), "*": lambda _: html("Owl", prose("owls", rng))}
    for host in poor:
        host.pages["*"] = lambda _: html("Car", prose("cars", rng))
    found = {}
    for patience in (30, 0):
        out = tmp_path / str(patience)
        crawl(out, good.url(), "--topic", "owls", "--max-pages", 12, "--delay", 0.1, "--patience", patience)
        found[patience] = sum(page["title"] == "Owl" for page in exported(out))
    assert found[30] == 11
    assert found[0] <= 6
