"""A page's Markdown in parts that a model can take at once."""

from dataclasses import dataclass, field
from urllib.parse import unquote

from scenthound.extract.chunking.cutting import cut
from scenthound.extract.chunking.sections import Section, sections

#: In characters: about 3,000 tokens of English.
PART_SIZE = 12_000


@dataclass
class PagePart:
    """Whole sections, or a chunk of one that is too long."""

    heading: str  # of its first section
    text: str = ""
    fragments: set[str] = field(default_factory=set)  # the anchors that lead into it


def parts_of(markdown: str, size: int = PART_SIZE) -> list[PagePart]:
    """There is at least one."""
    parts = [PagePart("")]
    for section in sections(markdown):
        whole = section.text.strip("\n")
        for text in filter(str.strip, [whole] if len(whole) <= size else cut(section, size)):
            if parts[-1].text and len(parts[-1].text) + 2 + len(text) > size:
                parts.append(PagePart(""))
            part = parts[-1]
            part.heading = part.heading if part.text else "".join(section.headings[-1:])
            part.text += f"\n\n{text}" if part.text else text
            part.fragments |= _fragments(section)
    return parts


def number_at(parts: list[PagePart], fragment: str) -> int:
    """Of the first part that a URL's fragment leads into, from 1. An unknown one leads to the start."""
    return next((number for number, part in enumerate(parts, 1) if unquote(fragment) in part.fragments), 1)


def _fragments(section: Section) -> set[str]:
    return set(filter(None, [unquote(section.anchor), f"page={section.page}" if section.page else ""]))
