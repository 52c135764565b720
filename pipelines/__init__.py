"""Item pipelines, each a thin Scrapy face on one step of a page's way."""
