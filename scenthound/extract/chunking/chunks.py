"""A page's chunks, each with an id that no change to another section moves."""

from collections import Counter
from typing import NamedTuple
from urllib.parse import quote

import msgspec
import xxhash

from scenthound.errors import UsageError
from scenthound.extract.chunking.cutting import cut
from scenthound.extract.chunking.sections import Section, sections
from scenthound.extract.formats import may_be_html
from scenthound.options import CHUNK_SIZE, MIN_CHUNK_SIZE


class Passage(NamedTuple):
    """A chunk, without its page's metadata."""

    id: str  # the page's, and then 16 hexadecimal digits that follow from `headings` and `text`
    page_id: str
    url: str  # with the section's anchor, or a PDF's page
    headings: list[str]
    text: str


def check_size(size: int) -> None:
    if not isinstance(size, int) or size < MIN_CHUNK_SIZE:
        raise UsageError(f"--chunk-size must be at least {MIN_CHUNK_SIZE} characters, not {size!r}")


def passages(
    markdown: str, url: str = "", size: int = CHUNK_SIZE, page_id: str = "", content_type: str = ""
) -> list[Passage]:
    """The chunks of the Markdown of the page at `url`, in their order. None spans two sections."""
    check_size(size)
    found, seen = [], Counter[bytes]()
    for section in sections(markdown):
        place = url if "#" in url else url + _fragment(section, content_type)  # a route has the fragment
        for text in cut(section, size):
            content = msgspec.json.encode([section.headings, text])
            digest = xxhash.xxh3_64_hexdigest(content, seed=seen[content])
            seen[content] += 1
            found.append(Passage(page_id + digest, page_id, place, list(section.headings), text))
    return found


def _fragment(section: Section, content_type: str) -> str:
    """A browser finds pages in a PDF and ids in HTML, but nothing in other files."""
    if section.page:
        return f"#page={section.page}"
    return f"#{quote(section.anchor, safe='%:')}" if section.anchor and may_be_html(content_type) else ""
