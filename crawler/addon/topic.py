"""The two middlewares through which `Steering` sees a project's responses, and what it makes of them."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware

from .scheduler import scheduler_of


class JudgeResponses:
    """A downloader middleware that gives each response its relevance, once it is decoded and final."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Response:
        if request.callback is not NO_CALLBACK and (steering := scheduler_of(self.crawler).steering):
            await steering.judge(request, response)
        return response


class TraceRequests(BaseSpiderMiddleware):
    """A spider middleware that tells which response each request was made from."""

    def get_processed_request(self, request: Request, response: Response | None) -> Request:
        if response is not None and response.request and (steering := scheduler_of(self.crawler).steering):
            steering.made(request, response.request)
        return request
