"""One request to the interface, and what its page is made from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from scenthound.errors import UsageError
from scenthound.ui.served import ServedCrawl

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

    def text(self, name: str) -> str:
        return self.values.get(name, "").replace("\0", "").strip()

    def number(self, name: str, default: int) -> int:
        text = self.text(name)
        if text and not (text.isascii() and text.isdigit() and len(text) < 10 and int(text)):
            raise UsageError(f"{name} must be a whole number from 1 up, not {text[:20]!r}")
        return int(text or default)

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
