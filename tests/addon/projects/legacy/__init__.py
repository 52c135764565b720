"""A complete scrapy-redis project, moved over."""
