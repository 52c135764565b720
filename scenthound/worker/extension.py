"""The hooks by which an extension changes how a worker runs."""

from scenthound.fetching.fetch import Fetch
from scenthound.frontier.contract import Progress
from scenthound.web.robots import Rules


class Extension:
    """Reads sitemaps, plans a night or keeps to a study's limits, say. All hooks are optional."""

    # These run on the frontier's thread, where `Session.frontier` may be used directly.

    def begin(self) -> None:
        """Prepare for this worker's first lease."""

    def floor(self) -> float | None:
        """The lowest priority that may be leased in the coming round."""
        return None

    def is_over(self, progress: Progress) -> bool:
        """Whether a worker that holds no lease is done, although the frontier is not drained."""
        return False

    def has_more(self) -> bool:
        """Whether a worker stays although the frontier is drained, as more has been or will be queued."""
        return False

    def leave(self) -> None:
        """After the last round, unless the worker has failed: save what only this worker knows."""

    # These run on the event loop, and reach the frontier through `Session.call`.

    def robots_read(self, fetch: Fetch, origin: str, rules: Rules) -> None:
        """Take in a robots.txt that this worker has just fetched, in the turn of `fetch`."""

    async def admit(self, fetch: Fetch) -> None:
        """Look at a URL that robots.txt allows. It may make a request of its own, and decide the fetch."""

    def before_request(self, fetch: Fetch) -> None:
        """Set the request's headers and limit, or finish or requeue the fetch without a request."""

    async def respond(self, fetch: Fetch) -> None:
        """Look at a response that is not to be retried. Finishing the fetch skips the usual reading."""

    def examine(self, fetch: Fetch) -> None:
        """Look at a response that has its outcome, and was read if it is a page, before the pipelines."""

    async def verify(self, fetch: Fetch) -> None:
        """Check the outcome of a response that was examined against what other fetches have shown."""

    def review(self, fetch: Fetch) -> None:
        """Look at every fetch after the pipelines, before it is written and settled."""
