"""A project as `scrapy startproject` makes it, with the add-on's line."""
