from datetime import date
from typing import ClassVar

import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Pages(CrawlSpider):
    name = "pages"
    rules = (Rule(LinkExtractor(), callback="parse_page", follow=True),)

    def __init__(self, url, **keywords):
        super().__init__(**keywords)
        self.start_urls = [url]

    def parse_page(self, response):
        yield {"url": response.url}


class Overriding(Pages):
    name = "overriding"
    custom_settings: ClassVar = {"DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter"}


class Order(scrapy.Item):
    day = scrapy.Field()
    blob = scrapy.Field()


class Shop(scrapy.Spider):
    """Uses each part of a request."""

    name = "shop"

    async def start(self):
        yield scrapy.Request(self.url)

    def parse(self, response):
        for priority in (1, 3, 2):
            yield response.follow(f"/rank/{priority}", self.seen, priority=priority + 10)
        for _ in range(2):
            yield response.follow("/once", self.seen)
            yield response.follow("/twice", self.seen, dont_filter=True)
        for path in ("/moved", "/flaky", "/missing", "/private"):
            yield response.follow(path, self.seen, errback=self.failed)
        yield response.follow("/lambda", lambda response: self.seen(response))
        yield scrapy.FormRequest(
            response.urljoin("/order"),
            self.ordered,
            formdata={"jars": "2"},
            headers={"X-Shop": "honey"},
            meta={"order": Order(day=date(2026, 5, 1), blob=b"\xff\x00")},
            cb_kwargs={"size": (1, 2)},
        )

    def seen(self, response):
        yield {
            "seen": response.url.removeprefix(self.url),
            "via": len(response.meta.get("redirect_urls", ())),
        }

    def failed(self, failure):
        yield {"failed": failure.request.url.removeprefix(self.url)}

    def ordered(self, response, size):
        order = response.meta["order"]
        yield {"ordered": repr((type(order) is Order, order["day"], order["blob"], size))}


class Listed(Shop):
    """Requests each of `urls`. One that ends in `?local` cannot be stored; `?other` has a User-Agent."""

    name = "listed"
    url = ""

    async def start(self):
        for url in self.urls.split():
            callback = (lambda response: self.seen(response)) if url.endswith("?local") else self.seen
            headers = {"User-Agent": "OtherBot/2"} if url.endswith("?other") else None
            yield scrapy.Request(url, callback, headers=headers, errback=self.failed)


class Topical(Pages):
    name = "topical"

    def parse_page(self, response):
        yield {"url": response.url, "relevance": response.meta["scenthound_relevance"]}
        if response.url.endswith("/hub"):
            yield response.follow("/urgent", self.parse_page, priority=1)
            yield response.follow("/unstorable", lambda answer: self.parse_page(answer))
