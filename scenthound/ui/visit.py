"""One request to the interface, and what its page is made from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from scenthound.errors import UsageError
from scenthound.ui.served import ServedCrawl
from scenthound.web.urls import Address, locate_page

PAGE_SIZE = 20


class NotFoundError(UsageError):
    """The address names something that the crawl does not have."""


@dataclass(frozen=True)
class Visit:
    """One request to the interface: its crawl and its parameters."""

    crawl: ServedCrawl
    base: str  # "/more/NAME" for a crawl that was started from a context
    values: Mapping[str, str]  # the query, or a form's fields
    wants_json: bool = False
    is_remote: bool = False  # it may come from another machine
    is_signed_in: bool = False  # with a token

    def text(self, name: str) -> str:
        return self.values.get(name, "").replace("\0", "").strip()

    def number(self, name: str, default: int) -> int:
        text = self.text(name)
        if text and not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
            raise UsageError(f"{name} must be a whole number from 1 up, not {text[:20]!r}")
        return int(text or default)

    def address(self) -> Address:
        """That of the parameter `url`."""
        try:
            return locate_page(self.text("url"))
        except ValueError as error:
            raise UsageError(f"{self.text('url')[:200]!r} is no document's URL: {error}") from None

    def onward(self, default: str) -> str:
        """Where a form asks to go next, or else the page `default`."""
        return self.text("onward") if is_own_path(self.text("onward")) else self.url(default)

    @cached_property
    def answers(self) -> dict[int, bool]:
        """The pages that the user has marked, by key: True for on the topic."""
        return self.crawl.teaching.answers()

    @cached_property
    def teaching_obstacle(self) -> str:
        """Why pages cannot be marked; empty if they can."""
        return self.crawl.teaching.obstacle()

    def url(self, path: str = "", **query: object) -> str:
        given = {name: value for name, value in query.items() if value}
        return f"{self.base}/{path}" + (f"?{urlencode(given)}" if given else "")


@dataclass
class Page:
    """A view's answer: a template and its data."""

    template: str
    data: dict[str, Any]  # which is also the page's JSON twin
    extras: dict[str, Any] = field(default_factory=dict)  # for the template alone
    status: int = 200
    section: str = ""  # of the navigation, if it is not the route's


def is_own_path(text: str) -> bool:
    """Whether it is a path on this server. Browsers take "//" and "/\\" for another host."""
    return bool(re.fullmatch(r"/(?![/\\])[!-~]*", text))
