"""The result of reading a response."""

from typing import Any

from msgspec import Struct

from scenthound.outcomes import Outcome
from scenthound.records import Link, Metadata, Record

#: Raise this when the same body would give other text or terms.
EXTRACTOR = 3


class Page(Struct):
    """What one document holds, as plain data that can be sent to another process.

    Each field has the name and the meaning of one of `Record`'s.
    """

    outcome: Outcome = Outcome.STORED
    detail: str = ""
    title: str = ""
    text: str = ""
    language: str = ""
    links: list[Link] = []
    bad_links: int = 0
    metadata: Metadata | None = None
    fields: dict[str, Any] = {}
    content_hash: str = ""
    link_hash: int = 0
    modified_at: float | None = None
    headline: str = ""
    published_at: float | None = None
    published_offset: int = 0
    author: str = ""
    site_name: str = ""
    license: str = ""
    extractor: int = EXTRACTOR
    rendered: bool = False

    def fill(self, record: Record) -> None:
        """Copy every field into the record, which then shares this page's links and metadata."""
        for name in self.__struct_fields__:
            setattr(record, name, getattr(self, name))
