"""Where links may lead: --scope, --allow and --deny."""

import re
from functools import lru_cache
from urllib.parse import unquote

from scenthound.errors import UsageError
from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Link
from scenthound.web.normal_form import plain_escapes, without_final_dot
from scenthound.web.urls import FILES_HOST, URL_LIMIT, locate


class Scope:
    """Decides which links a crawl follows, by its seeds and the user's patterns."""

    def __init__(self, options: Options) -> None:
        self._kind = options.scope or "any"
        self._allow = _compiled("--allow", options.allow)
        self._deny = _compiled("--deny", options.deny)
        _compiled("--allow-trap", options.allow_trap)  # so that a mistake in any pattern shows at once
        self._folders: dict[str, set[str]] = {}  # by host
        self._reads_urls = self._kind == "path" or bool(self._allow or self._deny)
        self._has_place = lru_cache(maxsize=2**12)(self._find_place)  # a menu's links come on every page

    def widen(self, url: str) -> None:
        """Take in a seed, or the target of a seed's redirect."""
        if self._kind == "any":
            return
        address = locate(url)
        folder, _, name = _bare_path(address.url).rpartition("/")
        # Who writes /docs means that folder; who writes /docs/index.html means the one around it.
        is_file = not name or re.search(r"\.[a-zA-Z]\w*$", name)
        folder = f"{folder}/" if is_file else f"{folder}/{name}/"
        bare = address.host.removeprefix("www.")
        for host in (bare, f"www.{bare}"):
            self._folders.setdefault(host, set()).add(folder)
        self._has_place.cache_clear()

    def refusal(self, link: Link) -> Outcome | None:
        """Why the link is not followed, if it is not."""
        if len(link.url) > URL_LIMIT:
            return Outcome.URL_TOO_LONG
        if link.host == FILES_HOST:
            return Outcome.OUT_OF_SCOPE
        if self._kind != "any" and not self._folders_of(link.host):
            return Outcome.OUT_OF_SCOPE
        if self._reads_urls and not self._has_place(link.url, link.host):
            return Outcome.OUT_OF_SCOPE
        return None

    def _folders_of(self, host: str) -> set[str]:
        return self._folders.get(host) or self._folders.get(without_final_dot(host), set())

    def _find_place(self, url: str, host: str) -> bool:
        """Whether the seeds' folders and the patterns let a URL in."""
        return (self._kind != "path" or _within(self._folders_of(host), url)) and self.allows(url)

    def allows(self, url: str) -> bool:
        """By --allow and --deny alone."""
        return not _matches(self._deny, url) and (not self._allow or _matches(self._allow, url))


def _compiled(option: str, patterns: list[str]) -> list[re.Pattern[str]]:
    compiled = []
    for pattern in patterns:
        try:
            compiled.append(re.compile(pattern))
        except (re.error, OverflowError, RecursionError) as error:
            hint = "; write .* for any text" if pattern.startswith("*") else ""
            raise UsageError(f"{option} {pattern!r} is not a regular expression: {error}{hint}") from None
    return compiled


def _matches(patterns: list[re.Pattern[str]], url: str) -> bool:
    # People write patterns for what the address bar shows: /bücher/, not /b%C3%BCcher/.
    spellings = (url, unquote(url)) if "%" in url else (url,)
    return any(pattern.search(spelling) for pattern in patterns for spelling in spellings)


def _bare_path(url: str) -> str:
    return plain_escapes(url[url.index("/", len("https://")) :].partition("?")[0])


def _within(folders: set[str], url: str) -> bool:
    path = _bare_path(url) + "/"
    return any(path[: slash.end()] in folders for slash in re.finditer("/", path))
