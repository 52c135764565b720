"""A stock CrawlSpider that fetches the pages on a topic first.

scrapy runspider topical_spider.py -a seeds=seeds.txt -s SCENTHOUND_TOPIC="honey bees" \
    -s CLOSESPIDER_PAGECOUNT=200 -O pages.jsonl
"""

from pathlib import Path
from typing import ClassVar

from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Topical(CrawlSpider):
    name = "topical"
    custom_settings: ClassVar = {"ADDONS": {"scenthound.crawler.addon.FrontierAddon": 0}}
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)

    def __init__(self, seeds, **arguments):
        super().__init__(**arguments)
        self.start_urls = Path(seeds).read_text().split()

    def parse_page(self, response):
        yield {"url": response.url, "relevance": response.meta["scenthound_relevance"]}
