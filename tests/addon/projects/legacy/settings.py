import os

SPIDER_MODULES = ["legacy.spiders"]
ADDONS = {"scenthound.crawler.addon.FrontierAddon": 0}
if os.environ.get("LEFTOVER"):
    SCHEDULER = "scrapy_redis.scheduler.Scheduler"
SCHEDULER_PERSIST = True
ITEM_PIPELINES = {"scrapy_redis.pipelines.RedisPipeline": 400}
REDIS_HOST = "127.0.0.1"
REDIS_PORT = int(os.environ.get("PORT", 0))
REDIS_PARAMS = {"decode_responses": True}
CONCURRENT_REQUESTS = 8
LOG_LEVEL = "INFO"
