SPIDER_MODULES = ["stock.spiders"]
ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS_PER_DOMAIN = 4
LOG_LEVEL = "INFO"
ADDONS = {"scenthound.crawler.addon.FrontierAddon": 0}
