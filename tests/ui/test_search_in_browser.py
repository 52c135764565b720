"""Searching, keywords and signing in, as a browser does them."""

import re

import pytest
from playwright.sync_api import expect

from tests.contexts.pages import MEANINGS, record, spider_pages, store
from tests.support.browsing import chromium, tab
from tests.support.servers import html
from tests.ui.proxy import tls_proxy
from tests.ui.serving import serving

HOSTS = ["bees.test", "www.bees.test", "a.b.bees.test:8080", "honeybees.test", "bees.test.example"]


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pages = {f"http://{host}/": html(f"Hive at {host}", "Honey in the comb.") for host in HOSTS}
    chinese = record("/zh", html("内核", "虚拟化技术让内核运行多个系统。"))
    pages = [chinese, *(record(*pair) for pair in (pages | spider_pages()).items())]
    return store(tmp_path_factory.mktemp("search"), pages)


@pytest.fixture(scope="module")
def client(folder):
    with serving(folder) as client:
        yield client


def search_for(page, words):
    page.get_by_role("searchbox").first.fill(words)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def test_the_site_filter_takes_subdomains_and_no_other_hosts(browser, client):
    with tab(browser, client) as page:
        page.goto("/search?q=honey")
        for site, hosts in (
            ("bees.test", HOSTS[:3]),
            ("b.bees.test", HOSTS[2:3]),
            ("*.BEES.test", HOSTS[:3]),
        ):
            page.get_by_label("Site").fill(site)
            search_for(page, "honey")
            shown = page.locator(".links h2").all_inner_texts()
            assert sorted(shown) == sorted(f"Hive at {host}" for host in hosts)
        page.goto("/pages")
        page.get_by_label("Site").fill("bees.test")
        page.get_by_role("button", name="Narrow").click()
        expect(page.get_by_role("link", name="Hive at")).to_have_count(3)


def test_the_form_and_the_results_agree(browser, client):
    with tab(browser, client) as page:
        page.goto("/search?q=honey")
        search_for(page, "spider")
        page.go_back()
        expect(page.locator(".links > li")).to_have_count(5)
        expect(page.get_by_role("searchbox")).to_have_value("honey")

        search_for(page, "spider silk")
        expect(page.get_by_role("link", name="Choose what")).to_have_count(0)
        page.get_by_label("Context").fill(MEANINGS["game"])
        search_for(page, "spider")
        expect(page.locator(".notice")).to_contain_text("this is the nearest")
        search_for(page, "spider people")
        titles = page.locator(".links h2").all_inner_texts()
        assert titles and all(title.startswith("Note g") for title in titles)
        expect(page.locator(".notice")).to_have_count(0)

        for query, reason in {
            "q=-wasp": "only leaves pages out",
            "q=honey&since=2026-02-01&until=2026-01-01": "swap the two",
            "q=honey&page=9": "this list ends with page 1",
        }.items():
            page.goto(f"/search?{query}")
            expect(page.get_by_role("status")).to_contain_text(reason)

        page.goto("/document?url=http://a.test/zh&keyword=虚拟化管理")
        expect(page.locator(".text")).to_have_text("虚拟化技术让内核运行多个系统。")
        expect(page.locator(".text mark")).to_have_text(["虚拟化"])


def test_the_tree_leads_with_what_the_crawl_holds_and_can_be_edited(browser, client, folder):
    (folder / "taxonomy.txt").write_text("Art: opera\na slip\nNatrue > Insects: wasp, honey, spider")
    with tab(browser, client) as page:
        page.goto("/browse")
        expect(page.get_by_role("status")).to_contain_text("line 2")
        expect(page.locator(".cards .chips a")).to_have_text([re.compile("spider 15"), re.compile("honey 5")])
        expect(page.get_by_role("link", name="opera")).to_have_count(0)
        page.get_by_text("2 keywords that no page carries").click()
        expect(page.get_by_role("link", name="opera")).to_be_visible()

        page.get_by_role("link", name="Natrue", exact=True).click()
        page.get_by_text("Edit this category").click()
        page.get_by_label("Its full name").fill("Nature")
        page.get_by_role("button", name="Rename").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Nature")
        page.goto("/category?name=Nature > Insects&edit=1")
        page.get_by_role("button", name="Remove wasp").click()
        expect(page.get_by_role("button", name="Remove wasp")).to_have_count(0)
        page.goto("/category?name=Art&edit=1")
        page.get_by_role("checkbox").check()
        page.get_by_role("button", name="Remove the category").click()
        page.wait_for_url("/browse")
    assert (folder / "taxonomy.txt").read_text() == "a slip\nNature > Insects: honey, spider\n"


def test_two_servers_behind_a_tls_proxy_are_signed_in_to_and_out_of_apart(browser, folder, tmp_path):
    name, tokens = "crawler.localhost", ["the-first-long-token", "the-second-long-token"]
    with (
        serving(folder, "--allow-host", name, token=tokens[0]) as one,
        serving(folder, "--allow-host", name, token=tokens[1]) as other,
        tls_proxy(tmp_path, name, one.origin, other.origin) as origins,
        browser.new_context(ignore_https_errors=True) as context,
    ):
        page = context.new_page()
        page.set_default_timeout(90_000)

        def sign_in(token):
            page.get_by_label("Token").fill(token)
            page.get_by_role("button", name="Sign in").click()

        for origin, token, wrong in zip(origins, tokens, reversed(tokens), strict=True):
            assert page.goto(f"{origin}/search?q=honey").status == 401
            sign_in(wrong)
            expect(page.get_by_role("alert")).to_have_text("That is not the token.")
            sign_in(token)
            expect(page.locator(".links > li")).to_have_count(5)
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in context.cookies()] == [(True, True)] * 2

        assert page.goto(f"{origins[0]}/browse").status == 200
        page.get_by_label("Category").fill("Proxied")
        page.get_by_label("New keywords").fill("comb")
        page.get_by_role("button", name="Add").click()
        page.wait_for_url(f"{origins[0]}/keyword?word=comb&category=Proxied")

        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Sign in")
        assert [page.goto(f"{origin}/live").status for origin in origins] == [401, 200]


def test_a_page_says_at_its_top_that_its_server_has_gone(browser, folder):
    with browser.new_context(viewport={"width": 360, "height": 500}) as context:
        page = context.new_page()
        with serving(folder) as client:
            page.goto(f"{client.origin}/live")
            page.mouse.wheel(0, 900)
        expect(page.get_by_role("alert")).to_contain_text("The server has not answered")
        expect(page.get_by_role("alert")).to_be_in_viewport()
