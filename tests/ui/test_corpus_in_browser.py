"""From an empty folder to a corrected corpus and its changes, as a user goes."""

import json
import random
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scenthound.store.folder import Folder
from tests.contexts.pages import COMMON, MEANINGS
from tests.support.browsing import chromium, tab
from tests.support.commands import scenthound
from tests.support.servers import Reply, html, wait_until
from tests.ui.serving import serving

TOPIC = "silk, venom and tarantulas"
PHONE = {"viewport": {"width": 320, "height": 640}, "has_touch": True}


def note(meaning, number):
    chance = random.Random(f"{meaning}{number}")
    words = MEANINGS[meaning].split() * 2 + COMMON.split()
    text = " ".join(f"The {' '.join(chance.choices(words, k=14))}." for _ in range(4))
    return html(f"Note {meaning[0]}{number}", text)


def manual(elsewhere):
    return f"""<!doctype html><title>Keeping a tarantula</title><main><h1>Keeping a tarantula</h1>
    <p>A tarantula spins silk in its burrow, and its venom is mild. It is fed once a week.
    See <a href="/animal/0.html">the first note</a> and
    <a rel="nofollow" href="{elsewhere}/shop">a shop</a>.</p>
    <h2 id="food">Food</h2><ul><li>Crickets</li><li>Moths</li></ul>
    <table><tr><th>Age</th><th>Meals</th></tr>
    <tr><td>Young</td><td>3</td></tr><tr><td>Old</td><td>1</td></tr></table>
    <h2>Records</h2><pre>if hungry:\n    feed("&lt;script&gt;window.ran = 1&lt;/script&gt;")</pre>
    <p>Its mass grows as <math><msup><mi>x</mi><mn>3</mn></msup></math> with every moult that it makes.
    <img src="{elsewhere}/photo.png" alt="A moult" onerror="window.ran = 1"></p></main>"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.mark.parametrize("frontier", ["sqlite", "redis"])
def test_start_see_correct_and_follow_a_corpus(browser, frontier, site, tmp_path, monkeypatch, request):
    if frontier == "redis":
        monkeypatch.setenv("SCENTHOUND_REDIS_URL", request.getfixturevalue("redis_url"))
    elsewhere = site()
    pages = {
        f"/{meaning}/{number}.html": note(meaning, number) for meaning in MEANINGS for number in range(8)
    }
    pages["/manual"] = manual(elsewhere.origin)
    web = site(pages | {"/": html("Home", "Welcome", pages)})
    with serving(tmp_path) as client:
        with tab(browser, client) as page:
            start(page, web)
            assert Folder(tmp_path).manifest().backend == frontier
            scenthound("crawl", "--out", tmp_path, "--delay=0", "--quiet")  # the form keeps the polite delay
            fetch_more(page)
            list_and_download(page, client)
            read_a_document(page, web)
            review_by_keyboard(page, client)
        with tab(browser, client, **PHONE) as page:
            review_by_touch(page, client)
            edited = pages["/manual"].replace("once a week", 'twice a <a href="/animal/8.html">month</a>')
            web.pages["/manual"] = edited
            web.pages |= {"/animal/8.html": note("animal", 8), "/animal/2.html": Reply("Sorry", 500)}
            del web.pages["/animal/1.html"]
            scenthound(
                "nightly", "--out", tmp_path, "--run-id=tonight", "--max-pages=100", "--max-time=0.001"
            )
            continue_the_night(page)
            follow_the_changes(page)
    assert elsewhere.hits == []


def start(page, web):
    page.goto("/")
    page.get_by_label("Start URLs").fill("not a URL")
    page.get_by_label("Topic").fill(TOPIC)
    page.get_by_label("Budget").fill("1")
    page.get_by_role("button", name="Start the crawl").click()
    expect(page.get_by_role("alert")).to_contain_text("not")
    page.get_by_label("Start URLs").fill(web.url())
    page.get_by_role("button", name="Start the crawl").click()
    expect(page.locator("#run")).to_contain_text("the budget of 1 page is spent")
    expect(page.get_by_role("heading", level=1)).to_have_text(TOPIC)
    expect(page.locator(".asked")).to_contain_text(web.host)


def fetch_more(page):
    page.get_by_label("Pages to fetch").fill("50")
    page.get_by_role("button", name="Fetch more").click()
    expect(page.locator("#run")).to_contain_text("no URL is left")  # without a reload
    expect(page.locator("#size")).to_contain_text("of 26 stored")
    expect(page.locator("#best .entries > li").first).to_contain_text(re.compile("Note a|tarantula"))


def list_and_download(page, client):
    corpus = client.json("/index")["corpus"]
    page.get_by_role("link", name="Pages", exact=True).click()
    page.get_by_role("link", name="In the corpus").click()
    expect(page.locator(".entries > li")).to_have_count(corpus)
    expect(page.locator(".why").first).to_contain_text("Judged on the topic by")
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Download {corpus} pages").click()
    rows = [json.loads(line) for line in Path(download.value.path()).read_text().splitlines()]
    assert sorted(row["title"] for row in rows) == sorted(page.locator(".entries h2").all_inner_texts())

    first = page.locator(".entries > li").first
    title = first.get_by_role("heading").inner_text()
    first.get_by_role("button", name="Off topic").click()
    expect(first).to_contain_text(re.compile(f"{title}.*You marked it as off the topic", re.S))
    wait_until(
        lambda: (
            title in [one["title"] for one in client.json("/pages", show="out")["pages"]]
            or title in [one["title"] for one in client.json("/pages", show="out", page=2)["pages"]]
        )
    )
    first.get_by_role("button", name="Off topic", pressed=True).click()
    expect(first.get_by_role("button", name="Off topic", pressed=False)).to_be_focused()

    page.get_by_label("Until").fill("2000-01-01")
    page.get_by_role("button", name="Narrow").click()
    expect(page.get_by_role("status")).to_have_text("No page fits these choices.")


def read_a_document(page, web):
    page.get_by_role("searchbox").fill("crickets")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Keeping a tarantula").click()
    text = page.locator(".text")
    expect(text.locator("li mark")).to_have_text("Crickets")
    expect(text.get_by_role("cell")).to_have_text(["Young", "3", "Old", "1"])
    expect(text.locator("pre")).to_contain_text('feed("<script>window.ran = 1</script>")')
    expect(text.locator(".formula")).to_contain_text("x^")
    page.get_by_role("navigation", name="Contents").get_by_role("link", name="Food").click()
    expect(page.locator(":target")).to_have_text("Food")
    assert page.evaluate("window.ran") is None
    page.get_by_role("button", name="On topic").click()
    expect(page.locator(".why")).to_contain_text("You marked it as on the topic")
    text.get_by_role("link", name="the first note").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Note a0")
    assert web.requested().count("/animal/0.html") == 1


def review_by_keyboard(page, client):
    page.get_by_role("link", name="Review", exact=True).click()
    question, asked = page.locator("#question h2"), []
    before = wait_until(lambda: not (now := client.json("/review"))["learning"] and now)

    def press(key):
        asked.append(question.inner_text())
        page.keyboard.press(key)
        expect(question).not_to_have_text(asked[-1])
        expect(page.locator("#answers[aria-busy]")).to_have_count(0)

    press("s")
    press("u")
    expect(question).to_have_text(asked[0])
    # The answer that contradicts the judge, so that its page has to move.
    was_in = before["question"]["in_corpus"]
    press("n" if was_in else "y")
    moved = page.locator(".moves.left" if was_in else ".moves.entered").get_by_text(asked[0], exact=True)
    expect(moved).to_have_count(1)
    press("u")
    expect(question).to_have_text(asked[0])
    expect(moved).to_have_count(0)
    after = client.json("/review")
    assert [after[name] for name in ("yes", "no", "corpus")] == [1, 0, before["corpus"]]


def review_by_touch(page, client):
    page.goto("/review")
    expect(page.get_by_role("button", name="No", exact=True)).to_be_in_viewport()
    page.get_by_role("button", name="No", exact=True).tap()
    wait_until(lambda: client.json("/review")["no"] == 1)


def continue_the_night(page):
    page.goto("/")
    expect(page.locator("#run")).to_contain_text("Stopped")
    page.get_by_role("button", name="Continue").tap()
    expect(page.locator("#run")).to_contain_text("Finished")


def follow_the_changes(page):
    def open_the_only(event):
        page.goto("/changes")
        page.get_by_role("link", name=f"1 {event} in the run tonight").click()
        page.locator(".entries h2 a").click()
        expect(page.locator(".text")).to_be_visible()

    open_the_only("changed")
    expect(page.locator(".difference del")).to_contain_text(["once", "week"])
    expect(page.locator(".difference ins")).to_contain_text(["twice", "month"])
    visited = [page.url]
    page.get_by_role("link", name="the version of initial").click()
    expect(page.locator(".text")).to_contain_text("once a week")
    visited.append(page.url)
    open_the_only("gone")
    expect(page.locator(".notice")).to_contain_text("This is its last text")
    assert page.locator(".text").inner_text() in note("animal", 1)
    open_the_only("new")
    expect(page.get_by_role("heading", level=1)).to_have_text("Note a8")
    page.goto("/")
    page.get_by_role("link", name="1 failed in the run tonight").click()
    expect(page.locator(".entries")).to_contain_text(re.compile("Note a2.*500", re.S))
    for url in ("/", "/pages", "/review", "/changes", *visited):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, url
