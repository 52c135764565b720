"""How popular URLs and sites are, by the access logs that were imported into a crawl's folder."""

from collections.abc import Sequence

from msgspec import Struct

from scenthound.errors import UsageError
from scenthound.options import Options
from scenthound.records import Link
from scenthound.store.folder import Folder


class Popularity(Struct):
    urls: dict[int, float] = {}  # by key, 0 to 1 on a log scale
    sites: dict[str, float] = {}


class LogReport(Struct):
    def lines(self) -> list[str]:
        return []


def import_logs(folder: Folder, options: Options, seeds: Sequence[str]) -> LogReport:
    if options.logs:
        raise UsageError("--logs is not available yet")
    return LogReport()


def load_popularity(folder: Folder) -> Popularity:
    return Popularity()


def popular_links(folder: Folder, limit: int) -> list[Link]:
    return []
