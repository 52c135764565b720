"""Let the run's modes shape a request, as a revisit does with If-None-Match and If-Modified-Since."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from scenthound.worker.component import FETCH, Component


class Conditional(Component):
    def process_request(self, request: Request) -> None:
        fetch = request.meta[FETCH]
        for mode in self.worker.modes:
            mode.before_request(fetch)
            if fetch.decided:
                raise IgnoreRequest
        if fetch.request_headers:
            request.headers.update(fetch.request_headers)
