"""Quieter logging of pages that a pipeline fails on."""

import logging
from typing import Any

from scrapy import logformatter


class LogFormatter(logformatter.LogFormatter):
    def item_error(self, *arguments: Any, **keywords: Any) -> logformatter.LogFormatterResult:
        """The page is tried again, then set aside with one line. LOG_LEVEL=INFO shows the traceback."""
        return super().item_error(*arguments, **keywords) | {"level": logging.INFO}
