"""The Scrapy project: settings, scheduler, download handler, add-on and extensions."""
