"""Requests to a search service, and what its failures mean."""

from collections.abc import Awaitable, Callable

from scenthound.fetching.fetcher import FetchError
from scenthound.fetching.redirects import redirect_target
from scenthound.options import Options
from scenthound.records import Exchange, Link
from scenthound.web.codings import decoded
from scenthound.web.search_services import Dialect, SearchError, Service, read_results

ANSWER_LIMIT = 2**22
_MAX_HOPS = 5
#: Requests one URL, after the host's delay if it is not the first.
Get = Callable[[str], Awaitable[Exchange]]


class RefusalError(SearchError):
    """The service has turned the query down, so that asking again would be of no use, or rude."""


def query_gap(options: Options) -> float:
    """The least seconds between two queries. The host's own delay holds as well."""
    return min(5.0, max(1.0, 5 * options.delay))


async def last_response(get: Get, url: str) -> Exchange:
    """The response at the end of a URL's redirects."""
    try:
        for _ in range(_MAX_HOPS):
            exchange = await get(url)
            if (target := redirect_target(exchange)) is None:
                return exchange
            url = target.url
    except FetchError as error:
        raise SearchError(f"{error.outcome}: {error.detail}") from None
    raise SearchError("it redirects without end")


async def ask(get: Get, service: Service, url: str) -> list[Link]:
    """The results of the query at `url`."""
    exchange = await last_response(get, url)
    status = exchange.status
    if status == 403 and service.dialect is Dialect.SEARXNG:
        raise RefusalError("status 403; a SearXNG needs `json` among `search: formats:` in its settings.yml")
    if status in (401, 403):
        raise RefusalError(f"status {status}; --header and --cookie can log in, and --contact says who asks")
    if status == 429:
        raise RefusalError("status 429, too many requests")
    if status // 100 != 2:
        raise (RefusalError if status // 100 == 4 else SearchError)(f"status {status}")
    return read_results(decoded(exchange, ANSWER_LIMIT)[0], exchange.url)
