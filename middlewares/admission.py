"""Keep back the requests that must not go out: by robots.txt, a host's cap, or a lease gone stale."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest

from scenthound.worker.component import FETCH, Component


class Admission(Component):
    async def process_request(self, request: Request) -> None:
        fetch = request.meta[FETCH]
        await self.worker.admit(fetch)
        if fetch.decided:
            raise IgnoreRequest
