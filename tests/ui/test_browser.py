import re
from html import escape

import pytest
from playwright.sync_api import expect

from tests.contexts.pages import spider_pages, text_about
from tests.support.browsing import chromium
from tests.support.commands import crawl
from tests.support.servers import html
from tests.ui.serving import serving

MARKUP = '"><script>window.ran = 1</script><img src=/x onerror="window.ran = 1">'


@pytest.fixture
def page():
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(90_000)
        yield page


def test_from_a_category_to_a_document_fetched_on_demand(page, site, tmp_path):
    pages = spider_pages()
    tags = "".join(
        f'<meta name="{name}" content="spider {escape(MARKUP)}">' for name in ("context", "keywords")
    )
    pages["/markup"] = tags + html(MARKUP, f"spider {escape(MARKUP)} {'long' * 100}")
    web = site(pages | {"/": html("Home", "Welcome", pages)})
    crawl(tmp_path, web.url(), "--contexts-only")
    web.hits.clear()
    requested, complaints, visited = [], [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))

    def follow(role, name):
        page.get_by_role("main").get_by_role(role, name=name).first.click()
        page.wait_for_load_state()
        visited.append(page.url)

    with serving(tmp_path) as client:
        page.goto(f"{client.origin}/browse")
        follow("link", "Nature")
        follow("link", "spider")
        expect(page.locator(".meaning")).to_have_count(4)
        page.locator(".meaning", has_text="Note g").click()
        expect(page.locator(".links > li")).to_have_count(5)
        visited.append(page.url)
        assert web.requested() == []
        follow("button", "Fetch Note g3")
        expect(page.locator(".text")).to_have_text(text_about("game", 3))
        assert web.requested() == ["/game3.html"]

        follow("link", "spider")
        follow("link", re.compile("script"))
        follow("button", "Fetch")
        expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
        expect(page.locator(".text")).to_contain_text(MARKUP)
        page.get_by_role("searchbox").fill("spider")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_contain_text("16 pages")
        visited += [page.url, client.origin]

        page.get_by_role("link", name="Live").click()
        expect(page.locator("img.plot")).to_have_count(2)
        page.wait_for_load_state()
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        client.post("/pause")
        expect(page.locator(".state")).to_have_text("paused")  # without a reload
        follow("button", "Resume")
        expect(page.locator(".state")).to_have_text("finished")

        page.set_viewport_size({"width": 320, "height": 600})
        for url in visited:
            page.goto(url)
            assert page.evaluate("document.documentElement.scrollWidth") <= 320, url
            assert page.evaluate("[window.ran, document.scripts.length]") == [None, 1]
    assert [url for url in requested if not url.startswith(client.origin)] == []
    assert complaints == []
