"""Which part of a page is its own, and which is the site's furniture: menus, footers, notices, adverts."""

import re
from enum import Enum
from functools import lru_cache

from selectolax.lexbor import LexborNode

from scenthound.text.markup import names

_INVISIBLE = "script, style, template, select, textarea, iframe, noembed, title, desc, rp, a.headerlink"
_SUSPECTS = "nav, footer, aside, header, dialog, button, noscript, [class], [id], [role], [hidden], [style]"
_MAIN = "main, [role=main]"
_ROLES = names("navigation banner contentinfo complementary search dialog alertdialog menu menubar toolbar")
#: Headings and phrases are named after their subject ("cookie-objects"), not after their place.
_OWN = names("html body main article h1 h2 h3 h4 h5 h6 dl dt dd pre code em strong b i volatile keyword")
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_FURNITURE = re.compile(
    r"""(top|main|site|sub|side|left|right|global|page|sphinx)?
        (nav|navbar|navigation|navheader|navfooter|navbox|menu|menubar|sidebar|footer|toolbar)
    | breadcrumbs? | masthead | pagination | pager | editsection | skiplink
    | cookie(bar|banner|notice|consent|law|bot) | onetrust | didomi | cmp
    | ads? | adverts? | advertisements? | advertising | adsbygoogle | ad(slot|box|unit|banner) | sponsored
    | outbrain | taboola""",
    re.X,
)
#: As often a subject as a place, so these go only if they are short or mostly links.
_DOUBTFUL = names(
    """cookie cookies consent gdpr header banner related share sharing social newsletter subscribe promo
    sponsor sponsors popup modal skip widget recommended trending"""
)
_STATES = names("has with no without is show hide open layout tag category")  # as in "has-sidebar"
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_NOTICE = re.compile(r"©|\(c\) ?\d{4}|copyright\W+\d{4}|all rights reserved|uses? cookies", re.I)
_SHORT = 400
_MAX_WRAPPERS = 30


class _Verdict(Enum):
    OWN = 0
    DOUBTFUL = 1
    LIKELY = 2
    SURE = 3


def drop_invisible(body: LexborNode) -> None:
    for node in body.css(_INVISIBLE):
        if node.tag != "iframe":
            node.decompose(recursive=False)
        elif fallback := node.first_child:  # the frame itself is a link
            fallback.decompose()


def main_part(body: LexborNode) -> tuple[LexborNode, bool]:
    """Remove the furniture, and return the element that holds the rest.

    A page with nothing else keeps its largest piece of furniture, and the second value says so.
    """
    root = _landmark(body)
    heading = root.css_first("h1")
    pieces = _named_pieces(root, heading) + _unnamed_pieces(root, heading)
    if not pieces:
        return root, False
    largest = max(pieces, key=_size)
    for piece in pieces:
        piece.decompose(recursive=False)
    heading = root.css_first("h1")
    bare = _size(root) <= (_size(heading) if heading else 0)
    if bare and largest.css_first("a[href]"):
        root.insert_child(largest)
    return root, bare


def _landmark(body: LexborNode) -> LexborNode:
    """The element that the page declares as its content, if it holds enough to be believed."""
    root = body
    for selector, share in ((_MAIN, 0.1), ("article", 0.6)):
        found = root.css(selector)
        if 0 < len(found) < 50:
            sizes = [_size(node) for node in found]
            # Of several articles, one must be the page's; otherwise the page is a list of them.
            if max(sizes) > 0.75 * sum(sizes) or selector == _MAIN:
                best = found[sizes.index(max(sizes))]
                if _prose(best) >= share * _prose(root) and max(sizes):
                    root = best
    return root


def _named_pieces(root: LexborNode, heading: LexborNode | None) -> list[LexborNode]:
    pieces: list[LexborNode] = []
    settled = {root.mem_id}
    around_heading = {node.mem_id for node in _ancestors(heading, root)}
    whole = wrappers = 0
    for node in root.css(_SUSPECTS):
        if node.mem_id in settled or (verdict := _judge(node, root)) is _Verdict.OWN:
            continue
        if verdict is not _Verdict.SURE:
            whole = whole or _prose(root)
            prose = _prose(node)
            if (
                (prose > whole / 2 and (prose > _SHORT or node.mem_id in around_heading))
                or (verdict is _Verdict.DOUBTFUL and prose > max(_SHORT, _size(node) / 2))
                or (verdict is _Verdict.DOUBTFUL and node.mem_id in around_heading and not _has_links(node))
            ):
                # Measuring every level of a deep nest would take quadratic time.
                if (wrappers := wrappers + (prose > whole / 2)) > _MAX_WRAPPERS:
                    break
                continue
        pieces.append(node)
        settled.update(inner.mem_id for inner in node.css(_SUSPECTS))
    return pieces


def _judge(node: LexborNode, root: LexborNode) -> _Verdict:
    tag, attributes = node.tag, node.attributes
    if tag == "nav" or attributes.get("role") == "navigation":
        return _Verdict.LIKELY if node.css_first("h1, article") else _Verdict.SURE
    if "hidden" in attributes or _HIDDEN.search(attributes.get("style") or ""):
        return _Verdict.LIKELY
    if attributes.get("role") in _ROLES or tag in ("footer", "dialog", "noscript"):
        return _Verdict.LIKELY
    if tag == "button":  # but the questions of an accordion are buttons too
        return _Verdict.OWN if "aria-expanded" in attributes else _Verdict.LIKELY
    if tag in _OWN:
        return _Verdict.OWN
    if tag == "aside":
        return _Verdict.OWN if "footnote" in (attributes.get("class") or "") else _Verdict.LIKELY
    verdict = _by_name((attributes.get("class") or "")[:200])
    if verdict is _Verdict.OWN and attributes.get("id") and tag not in ("section", "a", "span"):
        verdict = _by_name((attributes["id"] or "")[:200])
        if verdict is not _Verdict.OWN and _is_section(node):
            return _Verdict.OWN
    if verdict is _Verdict.DOUBTFUL or (tag == "header" and verdict is _Verdict.OWN):
        # Within the content, a header holds the headline.
        inside = root.tag != "body" or (node.parent and node.parent.tag in ("article", "section"))
        headline = tag == "header" or node.css_first("h1, h2") is not None or tag in ("tr", "th", "td")
        return _Verdict.OWN if inside and headline else _Verdict.DOUBTFUL
    return verdict


def _is_section(node: LexborNode) -> bool:
    return "sect" in (node.attributes.get("class") or "")


@lru_cache(maxsize=8192)
def _by_name(words: str) -> _Verdict:
    verdict = _Verdict.OWN
    for name in words.split():
        parts = [part.lower() for part in _PART.findall(name)]
        # Generated names, such as "css-1ad3f", spell words by chance.
        if len(parts) > 4 or _STATES.intersection(parts) or re.search(r"\d[a-zA-Z]", name):
            continue
        if any(map(_FURNITURE.fullmatch, parts)) or name in ("sr-only", "visually-hidden"):
            return _Verdict.LIKELY
        if _DOUBTFUL.intersection(parts):
            verdict = _Verdict.DOUBTFUL
    return verdict


def _unnamed_pieces(root: LexborNode, heading: LexborNode | None) -> list[LexborNode]:
    """Rows of links above the first heading, and small print at the very end."""
    pieces = []
    for ancestor in _ancestors(heading, root):
        node = ancestor.prev
        while node:
            if node.is_element_node and _has_links(node) and _prose(node) < _size(node) / 3:
                pieces.append(node)
            node = node.prev
    node, looked = root.last_child, 0
    while node and looked < 2:
        if node.is_element_node and (text := node.text_lexbor()).strip("\0b \t\r\n"):
            looked += 1
            if len(text) < _SHORT / 2 and _NOTICE.search(text):
                pieces.append(node)
        node = node.prev
    return pieces


def _ancestors(node: LexborNode | None, root: LexborNode) -> list[LexborNode]:
    """The node and those above it, short of the root."""
    line = []
    while node and node.mem_id != root.mem_id:
        line.append(node)
        node = node.parent
    return line


def _has_links(node: LexborNode) -> bool:
    return len(node.css("a[href]")) > 1


def _size(node: LexborNode) -> int:
    """How much text there is, less spaces and the marks that `flatten` reads."""
    text = node.text_lexbor().encode()
    return len(text.translate(None, b" \t\r\n")) - 2 * text.count(0)


def _prose(node: LexborNode) -> int:
    return _size(node) - sum(map(_size, node.css("a[href]")))
