"""Parse HTML as a browser does, within limits that keep the parser's cost linear."""

import re
from collections import Counter, defaultdict

from scenthound.extract.scanning import Scanner
from scenthound.extract.selecting import ParsedPage
from scenthound.outcomes import Outcome

MAX_TAGS = 1_000_000
MAX_DEPTH = 10_000
MAX_ATTRIBUTES = 2_000  # in one tag
#: The parser walks the open elements at most tags, and copies unclosed formatting tags into each block.
_MAX_STEPS, _MAX_COPIED_BYTES = 200_000_000, 100_000_000
_HARMLESS_LENGTH = 150_000
_COPY_BYTES = 200  # of an element, beside its attributes

_TAG = re.compile(
    r"""<(?: !--.*?(?:-->|\Z) | (script|style)\b(?:[^<]*+<(?!/\1))*+[^<]*+
    | (?P<closing>/?) (?P<name>[a-z][^\s/>]*+) (?P<attributes>(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+) )""",
    re.I | re.S | re.X,
)
#: Matches up to the first tag that may have too many attributes. It is one call, so far quicker than `_TAG`.
_MODEST_TAGS = re.compile(
    r"""(?: [^<]*+ <
        (?: /[a-z]{1,10}+> | !--.*?-->
          | script\b (?:[^<]*+<(?!/[sS][cC]))*+ | style\b (?:[^<]*+<(?!/[sS][tT]))*+
          | /?[a-zA-Z] (?:\s*+ [^>=]{0,80}+ = (?:"[^"]*+" | \s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))){0,60}+
            \s*+ [^>=]{0,80}+ \s*+ >
          | (?!/?[a-zA-Z])
        ))*+ [^<]*+""",
    re.S | re.X,
)
_ROOT_TAG = re.compile("<(?i:html|body)")
_LEAF = re.compile(r"<(span|a|code|em)\b[^<>]{0,1000}+>[^<]*+</\1>")
_ATTRIBUTE = re.compile(r"""[^\s/=]+(?:\s*=\s*(?:"[^"]*"?|'[^']*'?|\S*))?""")
_TROUBLES = ("<!--", "frameset")
_TROUBLE_SCANNER = Scanner(_TROUBLES, literal=True, once=True)
_FRAMES = re.compile(r"<(/?)(?i:(frame)|frameset|noframes)(?=[\s/>])")
_EMPTY_SCRIPT = re.compile(r"(<script\b[^<>]*)/>")
_OPEN_TITLE = re.compile(r"<title\b[^<>]*>[^<]*", re.I)
_MARKUP = re.compile(r"<(?:body|a\s+href)\b", re.I)


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FORMATTING = names("b big code em font i nobr s small strike strong tt u")
# Looking ahead spares most tags the list of names.
_FORMATTING_TAG = re.compile(
    rf"<(?=[bcefinstuBCEFINSTU])(?!sp|td|tr)(?i:{'|'.join(sorted(_FORMATTING))})[\s/][^>]*+"
)
_CELLS = names("td th tr")
_NEVER_NESTED = _CELLS | names(
    """a area base br col dd dt embed hr img input li link meta option p param source track wbr
    body head html tbody tfoot thead colgroup"""
)
#: These end tags close whatever is still open inside, unless that includes one of the walls.
_SWEEPING = names(
    "article aside blockquote center div dl footer h1 h2 h3 h4 header main nav ol pre section svg table ul"
)
_WALLS = names("applet marquee object table template")


class RefusedError(Exception):
    """A document that will not be read, with the outcome that it gets and why."""

    def __init__(self, outcome: Outcome, detail: str) -> None:
        super().__init__(detail)
        self.outcome, self.detail = outcome, detail


def parse(html: str, utf8: bytes | None = None) -> ParsedPage:
    """`utf8` is the same text in that encoding, if it is at hand."""
    original, utf8 = html, utf8 or _encoded(html)
    troubles = {_TROUBLES[number] for number, _ in _TROUBLE_SCANNER.scan(utf8)}
    if "<!--" in troubles and (unclosed := html.find("<!--", html.rfind("-->") + 1)) >= 0:
        # Early browsers ended a comment at the next ">". Today's would lose the rest of the page.
        html = html[:unclosed] + html[unclosed:].replace("<!--", "<!")
    if html.startswith("<?xml"):  # read as HTML, `<script/>` would never end
        html = _EMPTY_SCRIPT.sub(r"\1></script>", html)
    _check(html)
    # Browsers drop whatever stands beside a frameset, and old sites keep their text and links there.
    if "frameset" in troubles:
        html = _FRAMES.sub(lambda tag: f"<{tag[1]}{'source data-frame ' if tag[2] else 'div'}", html)
    tree = ParsedPage(utf8 if html is original else _encoded(html))
    title = tree.css_first("title")
    if title and _MARKUP.search(title.text_lexbor()):  # its end tag is missing, so it swallowed the page
        tree = ParsedPage(_encoded(_OPEN_TITLE.sub(r"\g<0></title>", html, count=1)))
    return tree


def _encoded(html: str) -> bytes:
    return html.encode(errors="ignore")


def _check(html: str) -> None:
    tags = html.count("<")
    if tags > MAX_TAGS:
        raise RefusedError(Outcome.TOO_LARGE, f"more than {MAX_TAGS:,} tags")
    is_short = len(html) <= _HARMLESS_LENGTH
    if _harmless(html, tags, is_short):
        return
    html = _LEAF.sub("", html)  # most tags of a long manual or a listing of code
    if _harmless(html, html.count("<"), is_short):
        return
    nesting, merged = _Nesting(), 0
    for tag in _TAG.finditer(html):
        if not tag["name"]:
            continue
        name, attributes = tag["name"].lower(), tag["attributes"]
        if len(attributes) > MAX_ATTRIBUTES or name in ("html", "body"):
            count = len(_ATTRIBUTE.findall(attributes))
            if name in ("html", "body"):  # a repeated one adds its attributes to the first
                count = merged = merged + count
            if count > MAX_ATTRIBUTES:
                raise RefusedError(Outcome.TOO_LARGE, f"a tag with more than {MAX_ATTRIBUTES:,} attributes")
        if not nesting.allows(name, attributes, closing=bool(tag["closing"])):
            raise RefusedError(Outcome.TOO_LARGE, f"elements nested too deeply (the limit is {MAX_DEPTH:,})")


def _harmless(html: str, tags: int, is_short: bool) -> bool:
    """Whether the page has too few tags and attributes to cost much, however it is nested."""
    if tags < 500 and is_short:
        return True
    if tags > 2 * MAX_DEPTH or (tags > MAX_DEPTH and tags - html.count("</") > MAX_DEPTH):
        return False
    distinct = set(_FORMATTING_TAG.findall(html))
    if tags * (_COPY_BYTES * len(distinct) + sum(map(len, distinct))) >= _MAX_COPIED_BYTES:
        return False
    if is_short:
        return True
    return _MODEST_TAGS.fullmatch(html) is not None and len(_ROOT_TAG.findall(html)) < 10


class _Nesting:
    """Estimates the parser's stack of open elements, and so its cost, without building a tree."""

    def __init__(self) -> None:
        self.blocks: list[str] = []
        self.places: defaultdict[str, list[int]] = defaultdict(list)  # in `blocks`, by name
        self.formatting: defaultdict[str, list[str]] = defaultdict(list)  # unclosed tags' attributes
        self.equal: Counter[tuple[str, str]] = Counter()  # the parser copies equal tags three times at most
        self.unclosed = self.weight = self.steps = self.copied = 0

    def allows(self, name: str, attributes: str, closing: bool) -> bool:
        if name in _FORMATTING:
            self._format(name, attributes, closing)
        elif name in _NEVER_NESTED:
            if name in _CELLS and self.places["table"]:  # a cell's end closes its content
                self._keep(self.places["table"][-1] + 1)
                self.formatting.clear()
                self.equal.clear()
                self.unclosed = self.weight = 0
        elif closing:
            self._close(name)
        elif not (attributes.endswith("/") and (self.places["svg"] or self.places["math"])):
            self.places[name].append(len(self.blocks))
            self.blocks.append(name)
        depth = len(self.blocks) + self.unclosed
        self.steps += depth
        self.copied += self.weight
        return depth <= MAX_DEPTH and self.steps <= _MAX_STEPS and self.copied <= _MAX_COPIED_BYTES

    def _format(self, name: str, attributes: str, closing: bool) -> None:
        if not closing:
            self.formatting[name].append(attributes)
        elif self.formatting[name]:
            attributes = self.formatting[name].pop()
        else:
            return
        change = -1 if closing else 1
        self.unclosed += change
        self.equal[name, attributes] += change
        if self.equal[name, attributes] == (not closing):  # the first of its kind came, or the last went
            self.weight += change * (_COPY_BYTES + len(attributes))

    def _close(self, name: str) -> None:
        if not self.places[name]:
            return
        place = self.places[name][-1]
        if place < len(self.blocks) - 1:
            walled = any(self.places[wall] and self.places[wall][-1] > place for wall in _WALLS)
            if name not in _SWEEPING or (walled and name != "table"):
                return
        self._keep(place)

    def _keep(self, depth: int) -> None:
        while len(self.blocks) > depth:
            self.places[self.blocks.pop()].pop()
