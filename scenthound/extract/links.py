"""A page's links, with their anchors and their places in the main text."""

import re
from collections.abc import Iterable
from functools import lru_cache

from selectolax.lexbor import LexborNode

from scenthound.extract.flatten import ANCHOR, one_line
from scenthound.extract.page import Page
from scenthound.extract.routes import anchor_parameters, route_in
from scenthound.extract.selecting import Selector
from scenthound.outcomes import Outcome
from scenthound.records import Link
from scenthound.web.urls import Address, resolve, route_of, with_route

MAX_LINKS = 50_000
MAX_ANCHOR = 200

_OTHERS = "area[href], iframe[src], source[data-frame][src]"
_LINKING, _LEAVING = Selector(f"a[href], {_OTHERS}"), Selector(f'a[href]:not([href^="#"]), {_OTHERS}')
_BLOCKS_IN_LINKS = Selector("a div, a p, a br, a li, a h1, a h2, a h3, a h4, a h5, a figcaption")
_OTHER_SCHEME = re.compile(r"[\0- ]*(?!https?:)[a-z][a-z0-9+.-]*:", re.I)
_BARE_URL = re.compile(r"""https?://[^\s<>"]+""")


class Links:
    """Collects a page's links: in page order, each URL once, and none to the page itself."""

    def __init__(self, page: Page, url: str, base: str, encoding: str = "utf-8") -> None:
        self._page, self._base, self._encoding = page, base, encoding
        self._own_key = own.key if (own := resolve(url, url)) else None
        self._is_own_base = base == url and own is not None
        self._links: dict[int, Link] = {}
        self._marked: dict[int, tuple[Link, str]] = {}  # by element
        self._anchors: set[str] | None = None  # set if links keep their routes

    def keep_routes(self, body: LexborNode, url: str, base: str) -> None:
        """Take `#/guide` for another page than this one at `url`, as it is where scripts have run."""
        self._anchors = anchor_parameters(body, [url, base])
        self._own_key = own.key if (own := self._resolve(url)) else None

    def _resolve(self, href: str) -> Address | None:
        address = resolve(href, self._base, self._encoding)
        if address is None or self._anchors is None or not route_of(href):
            return address
        return with_route(address, route_in(href, self._anchors))

    def add(self, href: str, anchor: str = "", nofollow: bool = False) -> Link | None:
        routed = self._anchors is not None
        address = self._resolve(href) if routed else resolve(href, self._base, self._encoding)
        if address is None:
            self._page.bad_links += not _OTHER_SCHEME.match(href)  # mailto: and the like are no mistake
            return None
        link = self._links.get(address.key)
        if link:
            link.anchor = link.anchor or anchor
            if not nofollow:
                link.skipped = None
        elif len(self._links) >= MAX_LINKS:
            self._page.detail = f"only the first {MAX_LINKS:,} links are kept"
        elif address.key != self._own_key:
            link = self._links[address.key] = Link(address.url, address.key, address.host, anchor)
            if nofollow:
                link.skipped = Outcome.NOFOLLOW
        return link

    def add_elements(self, body: LexborNode) -> None:
        for block in _BLOCKS_IN_LINKS.all(body):  # or their words would run together in the anchor
            block.insert_before(" ")
            block.insert_after(" ")
        # On a long page many links lead to its own headings, and those need not even be read.
        linking = _LEAVING if self._is_own_base and self._anchors is None else _LINKING
        for node in linking.all(body):
            attributes = node.attributes
            if node.tag in ("a", "area"):
                href = attributes.get("href") or attributes.get("xlink:href") or ""
                text = node.text_lexbor()
                text = _short_anchor(text) if len(text) <= MAX_ANCHOR else _anchor(text)
            else:
                href, text = attributes.get("src") or "", ""
            nofollow = "rel" in attributes and "nofollow" in (attributes["rel"] or "").lower()
            if (link := self.add(href, text or _label(node), nofollow)) and text:
                self._marked[node.mem_id] = link, text

    def add_written(self, text: str) -> None:
        """URLs that are spelled out, as in plain text."""
        for found in _BARE_URL.finditer(text):
            url = found[0].rstrip(".,;:!?'")
            if url.endswith((")", "]")) and "(" not in url and "[" not in url:
                url = url[:-1].rstrip(".")
            if (link := self.add(url, url[:MAX_ANCHOR])) and link.at < 0:
                link.anchor, link.at = url[:MAX_ANCHOR], found.start()

    def mark(self, root: LexborNode) -> list[tuple[Link, str]]:
        """Plant a mark before each anchor that is left in the main part, for `flatten` and then `place`."""
        marked = []
        for node in root.css("a"):
            if found := self._marked.get(node.mem_id):
                node.insert_before(ANCHOR)
                marked.append(found)
        return marked

    def finish(self, nofollow: bool) -> None:
        self._page.links = list(self._links.values())
        if nofollow:
            for link in self._page.links:
                link.skipped = Outcome.NOFOLLOW


def place(marked: Iterable[tuple[Link, str]], offsets: Iterable[int], text: str) -> None:
    """Give each link its first anchor in the main text, which says more than one in a menu."""
    for (link, anchor), at in zip(marked, offsets, strict=False):
        if link.at < 0 and at < len(text):
            link.anchor, link.at = anchor, at


def _anchor(text: str) -> str:
    return one_line(text, MAX_ANCHOR)


_short_anchor = lru_cache(maxsize=2**12)(_anchor)  # a menu's come on every page


def _label(node: LexborNode) -> str:
    """What stands for the text of an image link, an area or a frame."""
    for element in filter(None, (node.css_first("img[alt]"), node)):
        for name in ("alt", "aria-label", "title"):
            if label := element.attrs.get(name):
                return one_line(label, MAX_ANCHOR)
    return ""
