"""Crawlee's adaptive Playwright crawler, in an environment of its own: `peer.py URL BROWSER CONCURRENCY`.

It prints each page as a line of JSON.
"""

import asyncio
import json
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import AdaptivePlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient

OFFLINE = "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"


async def main(url, browser, concurrency):
    crawler = AdaptivePlaywrightCrawler.with_parsel_static_parser(
        concurrency_settings=ConcurrencySettings(concurrency, concurrency, desired_concurrency=concurrency),
        storage_client=MemoryStorageClient(),
        playwright_crawler_specific_kwargs={
            "browser_launch_options": {
                "executable_path": browser,
                "args": [OFFLINE, "--disable-gpu"],
                "chromium_sandbox": False,
            }
        },
    )

    @crawler.router.default_handler
    async def read(context):
        # In a browser this waits for the content. Without one it raises for a shell, which is then rendered.
        page = await context.parse_with_static_parser("main p")
        await context.push_data(
            {"url": context.request.url, "text": " ".join(page.css("main ::text").getall())}
        )
        await context.add_requests([url.rstrip("/") + to for to in page.css("a::attr(href)").getall()])

    await crawler.run([url])
    async for row in (await crawler.get_dataset()).iterate_items():
        print(json.dumps(row))


asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3])))
