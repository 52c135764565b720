"""A keyword whose pages take long to group."""

import asyncio
from contextlib import closing

from scenthound.ui import browse
from scenthound.ui.served import ServedCrawl
from scenthound.ui.visit import Visit
from tests.contexts.pages import record, spider_pages, store


def test_its_page_does_not_wait_for_that_but_its_json_does(tmp_path, monkeypatch):
    monkeypatch.setattr(browse, "_SLOW_PAGES", 10)
    folder = store(tmp_path, [record(*pair) for pair in spider_pages().items()])

    async def template(crawl, patience, word, wants_json=False):
        monkeypatch.setattr(browse, "_PATIENCE", patience)
        return (await browse.keyword(Visit(crawl, "", {"word": word}, wants_json))).template

    async def visits(crawl):
        await crawl.catch_up(60)
        return [
            await template(crawl, 0, "spider"),
            await template(crawl, 0, "spider"),
            await template(crawl, 60, "spider"),
            await template(crawl, 0, "spiders", wants_json=True),
            await template(crawl, 0, "zebra"),
        ]

    with closing(ServedCrawl([folder])) as crawl:
        assert asyncio.run(visits(crawl)) == ["grouping.html", *["keyword.html"] * 4]
