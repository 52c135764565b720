"""`compare`, `sites` and the orderings in real crawls."""

import csv
import json
import time
from datetime import date, timedelta
from email.utils import formatdate

import pytest

from scenthound.cli.main import main
from tests.support.commands import crawl, exported, scenthound
from tests.support.servers import Reply, Site, html

CLASSICS = "site-score,bfs,dfs,best-first,shark,pagerank,opic,hits"
OWLS = {
    "/": "A guide to the countryside and its owls.",
    "/barn": "Barn owls hunt voles at dusk. These owls nest in old buildings.",
    "/tawny": "Tawny owls hoot in woodland, where young owls leave the nest early.",
    "/snowy": "Snowy owls live on the tundra. Lemmings feed the owls.",
}


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """Two sites, one about owls and one about tractors, and a whole crawl of them."""
    owls, farm, folder = Site(), Site(), tmp_path_factory.mktemp("compare")
    links = {
        "/": [farm.url("/0"), farm.url("/1"), ("/old", "barn owls"), "/missing"],
        "/barn": ["/tawny", farm.url("/2")],
        "/tawny": [("/snowy", "snowy owls"), "/", farm.url("/1")],
        "/snowy": [farm.url("/5")],
    }
    recent = {"Last-Modified": formatdate(time.time() - 2 * 86_400, usegmt=True)}
    for path, text in OWLS.items():
        owls.pages[path] = Reply(html(f"Owls {path}", text, links[path]), headers=recent)
    owls.pages["/old"] = Reply(status=301, headers={"Location": "/barn"})
    for n, part in enumerate(["plough", "harrow", "baler", "trailer", "mower", "sprayer"]):
        farm.pages[f"/{n}"] = html(part, f"A tractor pulls the {part}.", [f"/{(n + 2) % 6}", f"/{n // 2}"])
    farm.pages["/orphan"] = html("Orphan", "Nothing links to this tractor.")
    rows = [(owls.url(path), "Bird.Owl") for path in ("/barn", "/tawny", "/snowy")]
    rows += [(owls.url(), "Guide"), *((farm.url(f"/{n}"), "Machine") for n in range(6))]
    (folder / "labels.csv").write_text("url,label\n" + "".join(f"{url},{label}\n" for url, label in rows))
    visit = '{} 192.0.2.{} - - [01/Mar/2026:10:00:00 +0000] "GET {} HTTP/1.1" 200 9\n'
    visits = [
        visit.format(farm.host, n, path) for path, times in (("/orphan", 9), ("/3", 4)) for n in range(times)
    ]
    (folder / "access.log").write_text("".join(visits))
    crawl(folder / "full", owls.url(), "--topic", "owls", "--order", "bfs", "--logs", folder / "access.log")
    yield owls, farm, folder
    owls.close()
    farm.close()


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words, expect=0):
        assert main(list(map(str, words))) == expect
        printed = capsys.readouterr()
        return printed.err if expect else json.loads(printed.out) if "--json" in words else printed.out

    return run


def by_name(comparison):
    return {row["ordering"]: row for row in comparison["orderings"]}


def test_a_strict_live_crawl_takes_the_course_of_its_replay(web, command):
    owls, _, folder = web
    words = [
        "--order",
        CLASSICS,
        "--strict-order",
        "--max-pages",
        9,
        "--logs",
        folder / "access.log",
        "--json",
    ]
    live = command("compare", owls.url(), "--topic", "owls", "--delay", 0, "--tune", "r=0.4", *words)
    replayed = command("compare", folder / "full", "--tune", "r=0.4", *words)
    assert (live["mode"], replayed["mode"], live["estimate"]) == ("live", "replay", True)
    courses = {name: row["top"]["urls"] for name, row in by_name(live).items()}
    assert courses == {name: row["top"]["urls"] for name, row in by_name(replayed).items()}
    assert len(set(map(tuple, courses.values()))) >= 5
    assert "other --topic" in command("compare", owls.url(), "--topic", "voles", *words, expect=2)


def test_the_measures_against_labels(web, command, tmp_path):
    owls, farm, folder = web
    words = ["--labels", folder / "labels.csv", "--label", "bird", "--max-pages", 6, "--strict-order"]
    rows = by_name(command("compare", folder / "full", "--order", "bfs,shark", *words, "--json"))
    bfs = rows["bfs"]
    assert bfs["top"]["urls"] == [
        *(owls.url(), farm.url("/0"), farm.url("/1")),
        *map(owls.url, ("/old", "/barn", "/missing")),
    ]
    # Ten labelled pages and two without a label; five are fetched in vain and two are not found.
    expected = {"relevant": 1, "precision": 1 / 6, "recall": 1 / 3, "f_measure": 2 / 9, "accuracy": 5 / 12}
    expected |= {"sites": 2, "spam": 0, "missing": 0, "unjudged": 2, "dated": 2, "median_age_days": 2}
    assert {name: bfs[name] for name in expected} == pytest.approx(expected, abs=0.01)
    assert bfs["curve"] == [0, 0, 0, 0, 1, 1]
    assert bfs["overlap"] == len(set(bfs["top"]["urls"]) & set(rows["shark"]["top"]["urls"])) / 6
    assert (list(rows), rows["shark"]["curve"][:3]) == (["shark", "bfs"], [0, 0, 1])
    with open(tmp_path / "comparison" / "comparison.csv") as file:
        assert [(row["ordering"], row["relevant"]) for row in csv.DictReader(file)] == [
            ("shark", "1"),
            ("bfs", "1"),
        ]
    assert (tmp_path / "comparison" / "comparison.png").read_bytes().startswith(b"\x89PNG")


def test_a_replay_says_what_is_missing_and_that_relevance_is_an_estimate(web, command, tmp_path):
    crawl(tmp_path / "part", web[0].url(), "--topic", "owls", "--order", "bfs", "--max-pages", 3)
    text = command("compare", "part", "--order", "dfs")
    assert "as an estimate" in text
    assert "Missing:" in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give a crawl's folder"),
        (["crawll"], "no such folder"),
        (["FULL", "--order", "bfs,quick"], "no ordering 'quick'"),
        (["FULL", "--order", "bfs", "--tune", "r=1"], "none of bfs"),
        (["FULL", "--labels", "LABELS"], "Machine, Bird.Owl, Guide"),
        (["FULL", "--labels", "LABELS", "--label", "Bir"], "no page in"),
        (["FULL", "--label", "Bird"], "needs --labels"),
        (["FULL", "http://a.test/"], "none of the start URLs"),
        (["FULL", "-o", "out.csv"], "--out DIR"),
    ],
)
def test_a_mistake_is_named(web, command, words, cause):
    paths = {"FULL": web[2] / "full", "LABELS": web[2] / "labels.csv"}
    assert cause in command("compare", *(paths.get(word, word) for word in words), expect=2)


def test_sites_are_ranked_with_each_factors_share(web, command):
    owls, farm, folder = web
    first, second = command("sites", folder / "full", "--json")
    assert (first["host"], first["score"], first["pages"]) == (owls.host, pytest.approx(0.2387 + 0.35), 4)
    assert second["shares"] == {"popularity": 1, "freshness": 0, "similarity": 0}
    assert second["visits"]["unique_external"] == 13
    lines = command("sites", folder / "full", "--weights", "popularity=1").splitlines()
    assert lines[1].split()[:5] == ["1", farm.host, "1.000", "1.00", "(100%)"]


def test_logs_given_later_move_the_queue_and_why_shows_the_shares(web, tmp_path, backend):
    _, farm, folder = web
    crawl(tmp_path, farm.url("/1"), "--topic", "owls", "--order", "site-score", "--max-pages", 2, *backend)
    (tmp_path / "log").write_text(
        (folder / "access.log").read_text().replace("/3", "/1x").replace("/orphan", "/5")
    )
    before = len(farm.requested())
    crawl(tmp_path, "--logs", tmp_path / "log", "--max-pages", 3, "--strict-order", *backend)
    assert farm.requested()[before:] == ["/5"]
    evidence = json.loads(scenthound("why", tmp_path, farm.url("/5"), "--json").stdout)["evidence"]
    assert {line["name"]: line["value"] for line in evidence}["popularity"] == pytest.approx(0.223)


def test_two_workers_share_a_ranked_ordering(web, tmp_path, backend):
    owls, farm, _ = web
    before = len(owls.requested()), len(farm.requested())
    crawl(tmp_path, owls.url(), "--topic", "owls", "--order", "pagerank", "--workers", 2, *backend)
    assert (len(owls.requested()) - before[0], len(farm.requested()) - before[1]) == (6, 6)
    assert len(exported(tmp_path)) == 10
    evidence = json.loads(scenthound("why", tmp_path, farm.url("/1"), "--json").stdout)["evidence"]
    assert [line["detail"] for line in evidence if line["name"] == "pagerank"] == [
        "from 5 of 12 fetched pages"
    ]


def test_a_sitemaps_dates_show_updates_and_put_new_pages_first(site, command, tmp_path):
    home = site({f"/{name}": html(name, f"The {name} page.") for name in ("", "old", "older", "new")})
    ages = {"old": 90, "new": 1, "older": 900}
    entries = "".join(
        f"<url><loc>{home.url('/' + name)}</loc><lastmod>{date.today() - timedelta(days)}</lastmod></url>"
        for name, days in ages.items()
    )
    home.pages["/robots.txt"] = Reply(
        f"Sitemap: {home.url('/map.xml')}", headers={"Content-Type": "text/plain"}
    )
    home.pages["/map.xml"] = Reply(f"<urlset>{entries}</urlset>", headers={"Content-Type": "application/xml"})
    (tmp_path / "log").write_text('192.0.2.1 - - [01/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 9\n')
    crawl(
        "out",
        home.url(),
        "--topic",
        "owls",
        "--order",
        "site-score",
        "--logs",
        "log",
        "--max-pages",
        2,
        "--strict-order",
    )
    assert home.requested()[-1] == "/new"
    assert command("sites", "out", "--json")[0]["updates_per_day"] == pytest.approx(0.15 / 30)


def test_the_median_age_is_shown_with_the_number_of_pages_behind_it(web, command):
    words = ["--order", "bfs", "--max-pages", 6, "--strict-order"]
    lines = command("compare", web[2] / "full", *words).splitlines()
    place = next(place for place, line in enumerate(lines) if "dated  median age" in line)
    assert lines[place + 1].split()[4:6] == ["2", "2"]
