"""Find the content of a page that shows little in the data that it carries: JSON-LD, or a framework's state.

Reading too little is the lesser fault, since a page that stays a shell can still be rendered.
"""

import re
from collections.abc import Iterator
from html import escape, unescape
from typing import Any
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scenthound.extract.linked_data import things_in
from scenthound.extract.markup import names, parse
from scenthound.extract.rich_text import block_as_html, is_block, text_as_html
from scenthound.extract.shown import make_shown
from scenthound.extract.sizes import exceeds, size_of
from scenthound.extract.state import MAX_DEPTH, linked_data_of, loaded, states_of

#: A page that shows more than this keeps what it shows, and data must hold at least so much. Both are sizes.
LITTLE, ENOUGH = 500, 250
_MAX_VALUES, _MAX_TEXTS, _PARAGRAPH = 200_000, 30, 80
_TITLES, _ADDRESSES = (
    ("title", "headline", "heading", "question"),
    ("slug", "url", "path", "href", "permalink"),
)
_WORDS = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*")
#: The last word of a key that holds content, and any word of a key under which there is none.
_CONTENT = names(
    "body content contents text html markdown md mdx rendered paragraph paragraphs article answer"
)
_ELSEWHERE = names(
    """i18 intl locale locales messages translations dictionary strings labels nav navigation menu menus
    header footer sidebar banner cookie cookies consent modal popup newsletter seo meta config settings
    related recommended similar popular latest more next prev previous comments reviews author authors
    error errors ads alt image images media gallery promo promos"""
)
_CODE, _NO_LETTERS = re.compile(r"[{};=]"), re.compile(r"<[^<>]*>|\W")


class Embedded:
    """A page's data. Make it before the scripts are removed from the tree."""

    def __init__(self, tree: LexborHTMLParser, url: str) -> None:
        self.scripts, self._url = tree.tags("script"), url

    def instead_of(self, shown: LexborNode, bare: bool) -> LexborNode | None:
        """The content in the data, if that is far more than the page shows. `bare`: it shows only a menu."""
        if not self.scripts or (not bare and exceeds(shown, LITTLE)):
            return None
        size = 0 if bare else size_of(shown)
        for html in self._candidates():
            if len(html) >= ENOUGH / 3 and (body := parse(f"<body>{_encodable(html)}").body):
                make_shown(body)
                if size_of(body) >= max(ENOUGH, 2 * size):
                    if not body.css_first("h1") and not bare and (heading := shown.css_first("h1")):
                        _put_first(body, heading.text_lexbor())
                    return body
        return None

    def _candidates(self) -> Iterator[str]:
        things = [thing for data in linked_data_of(self.scripts) for thing, _ in things_in(data)]
        # Its publisher hides the rest from whoever has not paid.
        if any(str(thing.get("isAccessibleForFree")).lower() == "false" for thing in things):
            return
        articles = [one for one in things if isinstance(one.get("articleBody"), str)]
        # A thread's body is only its first post.
        if len(articles) == 1 and articles[0].get("@type") != "DiscussionForumPosting":
            yield _heading(articles[0].get("headline"), 1) + text_as_html(articles[0]["articleBody"])
        found = (_Walk(self._url).content(state) for state in states_of(self.scripts))
        yield max(found, key=len, default="")


class _Walk:
    """Collects the texts in one state, in their order, each once and under its title."""

    def __init__(self, url: str) -> None:
        self._name = _last_part(url)
        self._seen: set[bytes] = set()
        self._sizes: list[int] = []  # of the texts
        self._left = _MAX_VALUES

    def content(self, state: Any) -> str:
        """Nothing if the texts are scraps, as a shop's or a landing page's are: a browser orders those."""
        html, total = self._html(state), sum(self._sizes)
        if total < 2 * (_MAX_VALUES - self._left):  # a note beside other data, which the page is about
            return ""
        in_paragraphs = sum(size for size in self._sizes if size >= _PARAGRAPH)
        is_whole = len(self._sizes) <= _MAX_TEXTS and in_paragraphs >= 0.9 * total
        return html if is_whole or 2 * max(self._sizes) >= total else ""

    def _html(self, value: Any, is_content: bool = False, depth: int = 0, level: int = 1) -> str:
        self._left -= 1
        if depth > MAX_DEPTH or self._left < 0:
            return ""
        if isinstance(value, str):
            if value.startswith(('{"', "[{")):  # a stored response of the site's API
                return self._html(loaded(value), False, depth + 1, level)
            return self._once(text_as_html(value)) if is_content and _is_prose(value) else ""
        if isinstance(value, list):
            if is_content and all(isinstance(item, str) for item in value):
                return self._html("\n\n".join(value), True, depth + 1, level)
            if any(isinstance(item, dict) and is_block(item) for item in value):
                return self._once("".join(map(block_as_html, value)))
            return "".join(self._html(item, is_content, depth + 1, level) for item in self._own(value))
        if not isinstance(value, dict):
            return ""
        if is_block(value):
            return self._once(block_as_html(value))
        title, parts = _title(value), []
        own = set(map(id, self._own(list(value.values()))))
        for key, item in value.items():
            words = [word.lower() for word in _WORDS.findall(key[:100])] or [""]
            if key not in _TITLES and id(item) in own and _ELSEWHERE.isdisjoint(words):
                parts.append(self._html(item, words[-1] in _CONTENT, depth + 1, level + bool(title)))
        inner = "".join(parts)
        return inner and _heading(title, level) + inner

    def _own(self, items: list[Any]) -> list[Any]:
        """Less the pages in a list of pages, except this one."""
        pages = [_name(item) for item in items]
        if len(set(filter(None, pages))) < 2:
            return items
        return [item for item, name in zip(items, pages, strict=True) if name in ("", self._name)]

    def _once(self, html: str) -> str:
        """A text is often there twice, as HTML and as its source."""
        letters = _NO_LETTERS.sub("", html).encode(errors="replace")
        if letters[:200] in self._seen:
            return ""
        self._seen.add(letters[:200])
        self._sizes.append(len(letters))
        return html


def _title(thing: dict[str, Any]) -> str:
    found = (value.get("rendered") if isinstance(value, dict) else value for value in map(thing.get, _TITLES))
    return next((title for title in found if isinstance(title, str) and title), "")


def _name(thing: Any) -> str:
    """The end of a thing's address, if it is a page: it has a title and an address or a number."""
    if isinstance(thing, dict):
        thing = thing.get("node") or thing.get("attributes") or thing.get("fields") or thing
    if not (isinstance(thing, dict) and _title(thing)):
        return ""
    address = next((value for value in map(thing.get, _ADDRESSES) if isinstance(value, str) and value), "")
    return _last_part(address) if address else str(thing["id"]) if isinstance(thing.get("id"), int) else ""


def _last_part(url: str) -> str:
    try:
        return unquote(urlsplit(url).path).rstrip("/").rpartition("/")[2].removesuffix(".html") or "/"
    except ValueError:
        return "/"


def _is_prose(text: str) -> bool:
    """It has words, and is neither a script, a style sheet nor encoded bytes."""
    if text.lstrip().startswith("<") or "```" in text:
        return True
    is_spaced = text.count(" ") > len(text) / 20 or not text.isascii()
    return is_spaced and len(_CODE.findall(text)) <= len(text) / 50


def _heading(title: object, level: int) -> str:
    level = min(level, 6)
    return f"<h{level}>{escape(unescape(title))}</h{level}>" if title and isinstance(title, str) else ""


def _put_first(body: LexborNode, title: str) -> None:
    heading = body.parser.create_node("h1")
    heading.insert_child(title)
    if body.first_child:
        body.first_child.insert_before(heading)


def _encodable(html: str) -> str:
    """JSON can spell half of a surrogate pair."""
    return html.encode(errors="replace").decode()
