"""Put each formula into the tree once, as TeX.

KaTeX, MathJax and MediaWiki keep a formula two or three times side by side: as MathML, as its source,
and as the spans or the image that a reader sees.
"""

import re

from selectolax.lexbor import LexborNode

from scenthound.extract.selecting import Selector

#: The element that takes a formula's place. Its text is `$TeX$`, or `$$TeX$$` for a line of its own.
FORMULA = "tex-formula"

_MAX_DEPTH = 50
_FORMULAS = Selector("math, script[type^='math/tex'], span.math, div.math, img.math, img.latex")
#: What holds a formula's forms together, within a few levels of its MathML.
_WRAPPER = re.compile(r"(?:^|\s)(?:katex|katex-display|mwe-math-element|MathJax(?:_\w+)?|mjx-chtml)(?!\S)")
_DELIMITED = re.compile(r"\\\((.+)\\\)|\\\[(.+)\\\]|\$\$(.+)\$\$|\$(.+)\$|(\\begin\{.+\})", re.S)
_STYLE = re.compile(r"\{\\(?:display|text)style\s(.*)\}", re.S)
_COMMENT = re.compile(r"(?<!\\)%.{0,200}\n")
_SIGNS = {sign: f"\\{sign}" for sign in "{}%#&_$"} | {"\\": r"\backslash ", "−": "-"}
_PLAIN = str.maketrans(_SIGNS | dict.fromkeys("\u2061\u2062\u2063\u2064", ""))
_ACCENTS = {"^": "hat", "ˆ": "hat", "¯": "overline", "‾": "overline", "→": "vec", "~": "tilde", "˙": "dot"}
_PATTERNS = {
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "mover": "{}^{{{}}}",
    "munder": "{}_{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}


def replace_formulas(body: LexborNode) -> None:
    """Call this before scripts and hidden elements are removed, since those hold the source."""
    for node in _FORMULAS.all(body):
        tex, is_display = _source(node)
        tex = " ".join(_COMMENT.sub("", tex).split())
        if styled := _STYLE.fullmatch(tex):
            tex = styled[1].strip()
        if not tex:
            continue
        outer = _outermost(node)
        if node.tag == "script":  # MathJax 2 puts what it has drawn before the source
            _drop_drawings(node)
        delimiter = "$$" if is_display or "display" in (outer.attributes.get("class") or "") else "$"
        formula = body.parser.create_node(FORMULA)
        formula.insert_child(f"{delimiter}{tex}{delimiter}")
        outer.insert_before(formula)
        outer.decompose(recursive=False)


def plain_tex(text: str) -> str:
    """Text as TeX, with the signs escaped that mean something there."""
    return text.translate(_PLAIN)


def _source(node: LexborNode) -> tuple[str, bool]:
    """A formula's TeX, and whether it has a line of its own. Empty if the element is no formula."""
    attributes = node.attributes
    if node.tag == "script":
        return node.text_lexbor(), "display" in (attributes.get("type") or "")
    if node.tag == "img":
        return attributes.get("alt") or "", False
    if node.tag == "math":
        note = node.css_first("annotation[encoding$='tex' i]")
        tex = note.text_lexbor() if note else attributes.get("alttext")
        return tex or _from_mathml(node, 0), attributes.get("display") == "block"
    if node.css_first("math, script"):
        return "", False
    if image := node.css_first("img[alt]"):
        return "" if len(node.text_lexbor().strip()) > 10 else image.attributes[
            "alt"
        ] or "", node.tag == "div"
    number = node.css_first(".eqno")
    text = node.text_lexbor().strip().removeprefix(number.text_lexbor() if number else "").strip()
    found = _DELIMITED.fullmatch(text)
    return (found[found.lastindex or 0], found.lastindex in (2, 3, 5)) if found else ("", False)


def _outermost(node: LexborNode) -> LexborNode:
    outer, parent = node, node.parent
    for _ in range(4):
        if parent is None or parent.tag not in ("span", "div", "mjx-container", "mjx-assistive-mml"):
            break
        if parent.tag == "mjx-container" or _WRAPPER.search(parent.attributes.get("class") or ""):
            outer = parent
        parent = parent.parent
    return outer


def _drop_drawings(script: LexborNode) -> None:
    while (node := script.prev) and node.is_element_node:
        if node.tag != FORMULA and not _WRAPPER.search(node.attributes.get("class") or ""):
            break
        node.decompose(recursive=False)


def _from_mathml(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    children = [child for child in node.iter() if child.is_element_node]
    if not children or depth > _MAX_DEPTH:
        text = plain_tex(node.text_lexbor().strip())
        if text and tag == "mtext":
            return rf"\text{{{text}}}"
        return rf"\mathrm{{{text}}}" if tag == "mi" and len(text) > 1 and text.isalpha() else text
    parts = [_from_mathml(child, depth + 1) for child in children]
    if tag == "mover" and len(parts) == 2 and parts[1] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1]]}{{{parts[0]}}}"
    if (pattern := _PATTERNS.get(tag)) and len(parts) == (3 if tag in ("msubsup", "munderover") else 2):
        if pattern.startswith("{}") and children[0].tag not in ("mi", "mn", "mo"):
            parts[0] = f"{{{parts[0]}}}"
        return pattern.format(*parts)
    match tag:
        case "msqrt":
            return rf"\sqrt{{{''.join(parts)}}}"
        case "mfenced":
            opening, closing = node.attributes.get("open", "("), node.attributes.get("close", ")")
            return plain_tex(opening or "") + ",".join(parts) + plain_tex(closing or "")
        case "mtable":
            return r"\begin{matrix}" + r" \\ ".join(parts) + r"\end{matrix}"
    return (" & " if tag in ("mtr", "mlabeledtr") else "").join(parts)
