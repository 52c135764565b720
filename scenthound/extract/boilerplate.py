"""Find the boilerplate that rules can be sure of: menus, footers, notices, adverts and what is hidden.

An element's tag, role or name only makes it a suspect. Its content decides, since a restaurant's
"menu", a bakery's "cookies" and a layout's "sidebar-wrapper" are not boilerplate.
"""

import re
from collections.abc import Mapping
from enum import Enum, auto
from functools import cached_property

from selectolax.lexbor import LexborNode

from scenthound.extract.genres import Genre
from scenthound.extract.hints import BIT, bits, hints_in
from scenthound.extract.landmarks import in_dialog
from scenthound.extract.markup import names
from scenthound.extract.selecting import Selector
from scenthound.extract.sizes import prose_of, size_of, size_of_all

# Highlighted code has a span with a class for every word, and none is worth a look.
_MARKED = (
    "[role], [hidden], [style*=none i], [style*=hidden i], "
    "nav, footer, aside, header, dialog, button, noscript"
)
_NAMED = (
    "[class]:not(span, code, svg, path), [id], "
    "span.ad, span.advert, span.sr-only, span.visually-hidden, span.screen-reader-text, span.mw-editsection"
)
_MARKED_ONES, _NAMED_ONES, _SUSPECTS = map(Selector, (_MARKED, _NAMED, f"{_NAMED}, {_MARKED}"))
_BOXES = Selector("div[class], div[id], section[class], ul[class], li[class], article[class]")
#: Headings and phrases are named after their subject ("cookie-objects"), not after their place.
_OWN = names("html body main article h1 h2 h3 h4 h5 h6 dl dt dd pre code em strong b i volatile keyword")
#: The id of a section or an anchor is made from its title.
_TITLED = _OWN | names("section a span")
_TOGGLES = names("button a h2 h3 h4 h5 h6 dt")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_UNSEEN = names("sr-only visually-hidden screen-reader-text")
_ADVERTS = names("banner promo sponsor")
_PLEA = re.compile(r"accept|agree|consent|privacy|cookies|subscribe|sign up|akzept|acept|verwend", re.I)
_COOKIES = re.compile(r"uses? cookies|verwende\w+ cookies|utili[sz]\w+ (?:des )?cookies", re.I)
_CONTROLS = (
    "button, input, [role=button], [onclick], a[href='#'], a:not([href]), a[class*=btn], a[class*=button]"
)
_SMALL_PRINT = re.compile(r"©|\(c\) ?\d{4}|copyright\W+\d{4}|all rights reserved|uses? cookies", re.I)
_SHORT = 400
_LARGE, _MAX_WRAPPERS, _MAX_STEPS = 20_000, 30, 60

Attributes = Mapping[str, str | None]


class _Suspect(Enum):
    """The kind of boilerplate that an element may be. Each kind has its own condition for removal."""

    NAVIGATION = auto()  # nothing more
    ASIDE = auto()  # that it is not the bulk of the page
    DIALOG = auto()  # that the page has more than the dialog
    MENU = auto()  # also that it has links, and little else
    HEADER = auto()  # also that it has several links and little else
    LINKS = auto()  # also that it is mostly links
    NOTICE = auto()  # that it asks for consent or an address
    FORM = auto()  # that it has controls or links, and little else
    COMMENTS = auto()  # that the page has a text of its own to be commented on


_TAGS = {"nav": _Suspect.NAVIGATION, "header": _Suspect.HEADER, "dialog": _Suspect.DIALOG} | dict.fromkeys(
    ("footer", "aside", "noscript", "button"), _Suspect.ASIDE
)
_ROLES = {"navigation": _Suspect.NAVIGATION} | dict.fromkeys(
    names("banner contentinfo complementary search menu menubar toolbar"), _Suspect.ASIDE
)
_ROLES |= dict.fromkeys(("dialog", "alertdialog"), _Suspect.DIALOG)
_BY_HINT = (
    (bits("consent notice"), _Suspect.NOTICE),
    (bits("sidebar footer advert"), _Suspect.ASIDE),
    (bits("menu"), _Suspect.MENU),
    (bits("header"), _Suspect.HEADER),
    (bits("comments"), _Suspect.COMMENTS),
    (bits("share related"), _Suspect.LINKS),
    (bits("filters cart"), _Suspect.FORM),
)
_SUSPICIOUS = sum(hints for hints, _ in _BY_HINT)
_NOTABLE = _SUSPICIOUS | bits("hidden promotion")


class Boilerplate:
    """Finds the boilerplate elements under one root."""

    def __init__(self, root: LexborNode, genre: Genre) -> None:
        self.root, self.genre = root, genre
        self.settled = {root.mem_id}  # the root, and what has been found to be boilerplate
        self.wrappers = 0
        self.has_own_text = False  # before the first comments, and so before all later ones
        self.around_heading: dict[int, LexborNode] = {}
        node = root.css_first("h1")
        if node and in_dialog(node):
            node = next((heading for heading in root.css("h1")[:20] if not in_dialog(heading)), None)
        while node and node.mem_id != root.mem_id:
            self.around_heading[node.mem_id] = node
            node = node.parent

    @cached_property
    def prose(self) -> int:
        return prose_of(self.root)

    @cached_property
    def controlled(self) -> set[str]:
        """The ids of the elements that a tab or a button shows."""
        found: set[str] = set()
        for node in self.root.css("[aria-controls], [data-target], [data-bs-target], a[href^='#']"):
            for name, value in node.attributes.items():
                if value and name in ("aria-controls", "data-target", "data-bs-target", "href"):
                    found.update(value.replace("#", "").split())
        return found

    def named_pieces(self) -> list[LexborNode]:
        pieces: list[LexborNode] = []
        settled = self.settled
        marked = set(map(hash, _MARKED_ONES.all(self.root)))
        for node in (_SUSPECTS if marked else _NAMED_ONES).all(self.root):
            if (address := node.mem_id) in settled:
                continue
            if not (
                address in marked or hints_in(node.attrs.get("class")) & _NOTABLE or _has_notable_id(node)
            ):
                continue
            if (suspect := self._suspect(node)) and self._goes(node, suspect):
                pieces.append(node)
                settled.update(map(hash, node.css("*")))
            if self.wrappers > _MAX_WRAPPERS:  # measuring every level of a deep nest takes quadratic time
                break
        return pieces

    def _suspect(self, node: LexborNode) -> _Suspect | None:
        tag, attributes = node.tag or "", node.attributes
        classes = attributes.get("class") or ""
        hints = hints_in(classes)
        style = attributes.get("style")
        hidden = "hidden" in attributes or (style and _HIDDEN.search(style))
        if hidden and not self._opens(node, attributes, hints):
            return _Suspect.ASIDE
        if "role" in attributes and (suspect := _ROLES.get(attributes["role"] or "")):
            return suspect
        if tag in _OWN or hints & BIT["body"]:
            return None
        if tag in _TAGS:
            return None if _is_content(tag, attributes, hints) else _TAGS[tag]
        if hints & BIT["hidden"] and not _UNSEEN.isdisjoint(classes.split()):
            return _Suspect.ASIDE
        if hints & BIT["promotion"] and not _ADVERTS.isdisjoint(classes.split()):
            return _Suspect.ASIDE
        if "id" in attributes and tag not in _TITLED and "sect" not in classes:
            hints |= hints_in(attributes["id"])
        elif attributes.get("id") == "comments" and not classes:
            hints |= BIT["comments"] * bool(node.css_first("form, article, [class*=comment]"))
        if hints & _SUSPICIOUS:
            return next(suspect for kinds, suspect in _BY_HINT if hints & kinds)
        return None

    def _opens(self, node: LexborNode, attributes: Attributes, hints: int) -> bool:
        """Whether a reader can show this hidden element, as a tab or an accordion's answer."""
        if attributes.get("role") in ("tabpanel", "region") or attributes.get("hidden") == "until-found":
            return True
        if node.tag in ("span", "a", "input", "img", "svg", "button") or hints & bits("consent notice form"):
            return False
        if hints & BIT["panel"] or node.tag == "dd" or attributes.get("id") in self.controlled:
            return True
        parent, before = node.parent, node.prev
        while before and not before.is_element_node:
            before = before.prev
        if before and before.tag in _TOGGLES and before.css_first("[aria-expanded]:not([aria-haspopup])"):
            return True
        return bool(parent and hints_in(parent.attrs.get("class")) & BIT["panel"])

    def _goes(self, node: LexborNode, suspect: _Suspect) -> bool:
        headed = node.mem_id in self.around_heading
        if suspect is _Suspect.NAVIGATION and not headed:
            return True
        if suspect is _Suspect.HEADER and self._is_headline(node):
            return False
        size = size_of(node)
        if not headed and (
            (suspect is _Suspect.ASIDE and size <= _SHORT) or not (size or node.css_first("img"))
        ):
            return True
        links = node.css("a[href]")
        prose = size - size_of_all(links)
        self.wrappers += size > _LARGE or len(links) > _LARGE / 100
        match suspect:
            case _Suspect.NOTICE:
                return not headed and prose < 5 * _SHORT and _pleads(node, prose)
            case _Suspect.DIALOG:
                return prose <= _SHORT or bool(self.around_heading) or self.prose - prose > _SHORT / 4
            case _Suspect.COMMENTS:
                return not headed and self._is_commented(node)
            case _Suspect.FORM:
                controls = len(links) + len(node.css("input, button, label, li"))
                return (
                    not headed
                    and controls > 0
                    and prose <= 50 * controls
                    and (prose <= _SHORT / 2 or prose <= self.prose / 2)
                )
            case _Suspect.MENU if not links or prose > max(size / 2, _SHORT / 2):
                return False
            case _Suspect.LINKS if prose > size / 2 or (size > _SHORT and size > self.prose):
                return False
            case _Suspect.HEADER if len(links) < 2 or prose > _SHORT:
                return False
        if headed:
            return len(links) > 1 and prose <= self.prose / 2
        return prose <= _SHORT or prose <= self.prose * (0.85 if self.around_heading else 0.5)

    def _is_commented(self, comments: LexborNode) -> bool:
        """Whether the page has a text of its own before these comments, which in a thread are its posts."""
        if self.genre is Genre.THREAD or not self.around_heading:
            return False
        before, node = 0, comments
        for _ in range(_MAX_STEPS):
            if self.has_own_text or node.mem_id in self.around_heading or node.mem_id == self.root.mem_id:
                break
            if node.prev is None:
                node = node.parent or self.root
                continue
            node = node.prev
            if not node.is_element_node:
                before += size_of(node) * node.is_text_node
            elif node.mem_id not in self.settled and not hints_in(node.attrs.get("class")) & BIT["comments"]:
                before += prose_of(node)
            self.has_own_text = before >= _SHORT / 2
        return self.has_own_text

    def teasers(self) -> list[LexborNode]:
        """Boxes that advertise other pages beside a longer text. On a page without one, they are its list."""
        found = [
            node
            for node in _BOXES.all(self.root)
            if (hints_in(node.attrs.get("class")) | hints_in(node.id)) & BIT["related"]
            and node.mem_id not in self.around_heading
        ][:50]
        found = [node for node in found if node.css_first("a[href]")]
        inner = {hash(part) for node in found for part in node.css("*")[1:]}
        found = [node for node in found if node.mem_id not in inner]
        return found if found and self.prose - sum(map(prose_of, found)) >= _SHORT * 0.75 else []

    def _is_headline(self, header: LexborNode) -> bool:
        parent = header.parent
        return self.root.tag != "body" or (parent is not None and parent.tag in ("article", "section"))

    def unnamed_pieces(self) -> list[LexborNode]:
        """Rows of links above the first heading, and small print at the very end."""
        pieces = []
        for ancestor in self.around_heading.values():
            node = ancestor.prev
            while node:
                links = (
                    node.css("a[href]") if node.is_element_node and node.mem_id not in self.settled else []
                )
                if len(links) > 1 and size_of_all(links) > size_of(node) * 2 / 3:
                    pieces.append(node)
                node = node.prev
        node, looked = self.root.last_child, 0
        while node and looked < 2:
            if node.mem_id in self.around_heading:
                break
            if node.is_element_node and (text := node.text_lexbor().strip()):
                looked += 1
                if (
                    len(text) < _SHORT / 2
                    and _SMALL_PRINT.search(text)
                    and size_of(self.root) > 2 * len(text)
                ):
                    pieces.append(node)
            node = node.prev
        return pieces


def _has_notable_id(node: LexborNode) -> bool:
    """Ids that are made from titles are new on each page, and would crowd the known hints out."""
    name = node.id
    return bool(name and (name == "comments" or (node.tag not in _TITLED and hints_in(name) & _NOTABLE)))


def _is_content(tag: str, attributes: Attributes, hints: int) -> bool:
    """The questions of an accordion are buttons, and footnotes and warnings can be asides."""
    if tag == "button":
        return "aria-expanded" in attributes or attributes.get("role") == "tab" or bool(hints & BIT["panel"])
    role = attributes.get("role") or ""
    return bool(hints & BIT["notes"]) or (
        tag == "aside"
        and bool(hints & BIT["callout"] or role in ("note", "alert") or role.startswith("doc-"))
    )


def _pleads(notice: LexborNode, prose: int) -> bool:
    """Whether it asks for consent or an address, and does not merely speak of them."""
    text = notice.text_lexbor()
    if prose < _SHORT and _COOKIES.search(text):
        return True
    return bool(_PLEA.search(text) and notice.css_first(_CONTROLS))
