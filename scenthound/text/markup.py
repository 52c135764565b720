"""HTML to a tree, as a browser builds it, within limits that keep the parser's cost linear."""

import re
from collections import Counter

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from scenthound.outcomes import Outcome

MAX_TAGS = 1_000_000
MAX_DEPTH = 5_000
MAX_ATTRIBUTES = 2_000  # in one tag
#: The parser walks the open elements at most tags, and copies unclosed formatting tags into each block.
_MAX_STEPS, _MAX_COPIED_BYTES = 200_000_000, 100_000_000
_HARMLESS_TAGS = 1_500  # fewer cannot cost much, however they are nested

_TAG = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|style)\b.*?(?:</\1|\Z)|(/?)([a-z][^\s/>]*+)([^>]*+))", re.I | re.S
)
_ATTRIBUTE = re.compile(r"""[^\s/=]+(?:\s*=\s*(?:"[^"]*"?|'[^']*'?|\S*))?""")
_LONG_TAG = re.compile(rf"<[a-zA-Z][^<>]{{{2 * MAX_ATTRIBUTES},}}+")
_FRAMES = re.compile(r"<(/?)(?:(frame)|frameset|noframes)(?=[\s/>])", re.I)
_OPEN_TITLE = re.compile(r"<title\b[^<>]*>[^<]*", re.I)
_MARKUP = re.compile(r"<(?:body|a\s+href)\b", re.I)


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FORMATTING = names("b big code em font i nobr s small strike strong tt u")
_CELLS = names("td th tr")
_NEVER_NESTED = _CELLS | names(
    """a area base br col dd dt embed hr img input li link meta option p param source track wbr
    body head html tbody tfoot thead colgroup"""
)
_DRAWN = names("path circle rect line polygon polyline ellipse use stop image")


class RefusedError(Exception):
    """A document that will not be read, with the outcome that it gets and why."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome, self.detail = outcome, detail


def parse(html: str) -> LexborHTMLParser:
    if (unclosed := html.find("<!--", html.rfind("-->") + 1)) >= 0:
        # Early browsers ended a comment at the next ">". Today's would lose the rest of the page.
        html = html[:unclosed] + html[unclosed:].replace("<!--", "<!")
    _check(html)
    # Browsers drop whatever stands beside a frameset, and old sites keep their text and links there.
    html = _FRAMES.sub(lambda tag: f"<{tag[1]}{'source data-frame ' if tag[2] else 'div'}", html)
    tree = _tree(html)
    title = tree.css_first("title")
    if title and _MARKUP.search(title.text_lexbor()):  # its end tag is missing, so it swallowed the page
        tree = _tree(_OPEN_TITLE.sub(r"\g<0></title>", html, count=1))
    return tree


def _tree(html: str) -> LexborHTMLParser:
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)


def _check(html: str) -> None:
    tags = html.count("<")
    if tags > MAX_TAGS:
        raise RefusedError(Outcome.TOO_LARGE, f"more than {MAX_TAGS:,} tags")
    if len(html) > 100_000:
        for tag in _LONG_TAG.finditer(html):
            if len(_ATTRIBUTE.findall(tag[0])) > MAX_ATTRIBUTES and not _in_script(html, tag.start()):
                raise RefusedError(Outcome.TOO_LARGE, f"a tag with more than {MAX_ATTRIBUTES:,} attributes")
    if tags > _HARMLESS_TAGS and _too_deep(html):
        raise RefusedError(Outcome.TOO_LARGE, f"elements nested too deeply (the limit is {MAX_DEPTH:,})")


def _in_script(html: str, at: int) -> bool:
    return html.rfind("<script", 0, at) > html.rfind("</script", 0, at)


def _too_deep(html: str) -> bool:
    """Follow the parser's open elements roughly, without building anything."""
    blocks: list[str] = []
    opened: Counter[str] = Counter()
    formatting: dict[str, list[str]] = {}  # the attributes of the unclosed tags of each name
    distinct: Counter[tuple[str, str]] = Counter()  # the parser copies equal tags three times at most
    unclosed = steps = weight = copied = 0
    for _, closing, name, attributes in _TAG.findall(html):
        name = name.lower()
        depth = len(blocks) + unclosed
        steps += depth
        copied += weight
        if depth > MAX_DEPTH:
            return True
        if name in _FORMATTING:
            if not closing:
                formatting.setdefault(name, []).append(attributes)
                unclosed += 1
                distinct[name, attributes] += 1
                weight += (200 + len(attributes)) * (distinct[name, attributes] == 1)
            elif formatting.get(name):
                attributes = formatting[name].pop()
                unclosed -= 1
                distinct[name, attributes] -= 1
                weight -= (200 + len(attributes)) * (distinct[name, attributes] == 0)
        elif name in _NEVER_NESTED or not name:
            if unclosed and name in _CELLS and opened["table"]:  # a cell's end closes what is in it
                formatting.clear()
                distinct.clear()
                unclosed = weight = 0
        elif not closing:
            if not (name in _DRAWN and opened["svg"] and attributes.endswith("/")):
                blocks.append(name)
                opened[name] += 1
        elif opened[name] and (name in ("div", "table", "ul", "ol", "section") or blocks[-1] == name):
            while (last := blocks.pop()) != name:
                opened[last] -= 1
            opened[name] -= 1
    return steps > _MAX_STEPS or copied > _MAX_COPIED_BYTES
