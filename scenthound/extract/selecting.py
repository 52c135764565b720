"""Search a parsed page by CSS selectors, trying only the alternatives that could match in it.

A search tries each alternative on every element, and most name something that a page does not have. One scan
of the page's source rules those out. It misses a name that is spelled with character references.
"""

import re
import threading
from functools import lru_cache, reduce
from operator import or_

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from scenthound.extract.scanning import Scanner

_ALTERNATIVE = re.compile(r"(?:[^,(]|\([^()]*\))+")
_PART = re.compile(
    r"""  :[\w-]+ (?:\([^()]*\))?
        | (?P<mark>[.\#]?) (?P<name>[\w-]+)
        | \[ (?P<attribute>[\w-]+) (?:\W?=['"]?(?P<value>[\w:-]*))? [^\]]* \]""",
    re.X,
)
#: Not looked for: what the parser or the reader can make where the source has none, and what is everywhere.
_ASSUMED = frozenset(
    [
        "<html",
        "<head",
        "<body",
        "<tbody",
        "<colgroup",
        "<img",
        "hidden",
        "<div",
        "<span",
        "<code",
        "<link",
        "<meta",
        "<title",
        "href",
        "type",
    ]
)
_SHORTEST = 4  # a shorter sign is in nearly every source, and slows the scan

#: The texts that a source must have for one or another selector to match, each with its bit.
_signs: dict[str, int] = {}
_adding = threading.Lock()


class ParsedPage(LexborHTMLParser):
    """The tree of a source in UTF-8, with the bits of the signs that the source lacks."""

    def __init__(self, source: bytes) -> None:
        super().__init__(source, options=LexborDocumentOptions.WO_EVENTS)
        count = len(_signs)
        self.lacks = (1 << count) - 1 - sum([1 << number for number, _ in _scanner(count).scan(source)])


@lru_cache(maxsize=1)
def _scanner(count: int) -> Scanner:
    """Made anew if a module that was imported later has added to the signs."""
    return Scanner(list(_signs)[:count], literal=True, once=True)


class Selector:
    """A list of alternatives, which finds what `css` would. Parentheses in it may not be nested."""

    def __init__(self, css: str) -> None:
        self._alternatives = [(one.strip(), _needs(one)) for one in _ALTERNATIVE.findall(css)]
        self._needs = reduce(or_, (needs for _, needs in self._alternatives))
        self._without = lru_cache(maxsize=256)(self._narrowed)

    def all(self, root: LexborHTMLParser | LexborNode) -> list[LexborNode]:
        """In page order, with the root itself, and an element once for each alternative that it matches."""
        return root.css(css) if (css := self._possible(root)) else []

    def first(self, root: LexborHTMLParser | LexborNode) -> LexborNode | None:
        return root.css_first(css) if (css := self._possible(root)) else None

    def _possible(self, root: LexborHTMLParser | LexborNode) -> str:
        return self._without(getattr(getattr(root, "parser", root), "lacks", 0) & self._needs)

    def _narrowed(self, lacks: int) -> str:
        return ",".join(css for css, needs in self._alternatives if not needs & lacks)


def _needs(alternative: str) -> int:
    """The bits of the signs without which it cannot match."""
    signs = set()
    for mark, name, attribute, value in _PART.findall(alternative.lower()):
        signs |= {attribute, value, name if mark else f"<{name}"}
    telling = sorted(sign for sign in signs - _ASSUMED if len(sign) >= _SHORTEST)
    with _adding:
        return sum(_signs.setdefault(sign, 1 << len(_signs)) for sign in telling)
