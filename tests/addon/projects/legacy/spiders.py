from scrapy_redis.spiders import RedisSpider


class Hive(RedisSpider):
    name = "hive"

    def parse(self, response):
        yield {"url": response.url, "tag": response.meta.get("tag")}
        yield from response.follow_all(css="a")
