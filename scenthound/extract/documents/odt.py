"""Read OpenDocument text files (ODT).

The XML is walked here, since anydoc 0.2 and odfdo 3.27 both turn 10³ into "103" and run readings (ruby) into
their words.
"""

import posixpath
import zipfile
from collections.abc import Iterator
from html import escape

from lxml import etree

from scenthound.extract.documents.document import Document, EncryptedError, OtherFormatError
from scenthound.extract.documents.package import (
    Element,
    attributes_of,
    describe,
    name_of,
    open_package,
    parse_xml,
    text_of,
)

_MAX_REPEATS = 100  # a sheet's empty rest is one cell or row, repeated a million times
_TAGS = {"list-item": "li", "table": "table", "ruby": "ruby", "ruby-text": "rt", "text-box": "div"}
_LEFT_OUT = frozenset(
    {"annotation", "tracked-changes", "covered-table-cell", "binary-data", "number", "title", "desc", "forms"}
)
_PARAGRAPH_STYLES = {"Title": "h1", "Preformatted_20_Text": "pre", "Quotations": "blockquote"}


def read(body: bytes) -> Document:
    package = open_package(body)
    names = set(package.namelist())
    if "META-INF/manifest.xml" in names and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise EncryptedError
    content = parse_xml(package.read("content.xml"))
    text = content.find("{*}body/{*}text")
    if text is None:
        raise OtherFormatError("an OpenDocument file that is no text")
    styles = [parse_xml(package.read("styles.xml")), content] if "styles.xml" in names else [content]
    document = describe(package, "meta.xml")
    document.html = _Converter(package, styles).html(text)
    return document


class _Converter:
    """Writes the elements of an ODT's text as HTML, with its notes at the end."""

    def __init__(self, package: zipfile.ZipFile, styled: list[Element]) -> None:
        self._package = package
        self._styles = {
            attributes_of(style).get("name"): style
            for root in styled
            for style in root.iter("{*}style", "{*}list-style")
        }
        self._notes: list[str] = []
        self._lists: list[str] = []  # the styles of those that are open
        self._counted: dict[str, int] = {}  # the last number of a list, by its style

    def html(self, text: Element) -> str:
        # Each line of code is a paragraph.
        return self._inside(text).replace("</pre><pre>", "\n") + "".join(self._notes)

    def _inside(self, element: Element) -> str:
        parts = (self._write(child) + escape(child.tail or "") for child in element)
        return escape(element.text or "") + "".join(parts)

    def _write(self, element: Element) -> str:
        name = name_of(element)
        if not name or name in _LEFT_OUT or name.endswith("-source"):
            return ""
        attributes = attributes_of(element)
        match name:
            case "s":
                return " " * _count(attributes, "c")
            case "tab":
                return "\t"
            case "line-break":
                return "<br>"
            case "list":
                return self._list(element, attributes)
            case "note":
                return self._note(element)
            case "object":
                return self._formula(attributes.get("href", ""))
        inner = self._inside(element)
        style = attributes.get("style-name", "")
        match name:
            case "h":
                level = min(6, _count(attributes, "outline-level"))
                return f"<h{level}>{inner}</h{level}>"
            case "p":
                tag = next(filter(None, map(_PARAGRAPH_STYLES.get, self._lineage(style))), "p")
                return f"<{tag}>{inner}</{tag}>"
            case "span":
                for tag in self._stresses(style):
                    inner = f"<{tag}>{inner}</{tag}>"
            case "a":
                return f'<a href="{escape(attributes.get("href", ""))}">{inner}</a>'
            case "table-row":
                return f"<tr>{inner}</tr>" * _count(attributes, "number-rows-repeated")
            case "table-header-rows":
                return f"<thead>{inner}</thead>"
            case "table-cell":
                across, down = (_count(attributes, f"number-{way}-spanned") for way in ("columns", "rows"))
                cell = f"<td colspan={across} rowspan={down}>{inner}</td>"
                return cell * _count(attributes, "number-columns-repeated")
        return f"<{_TAGS[name]}>{inner}</{_TAGS[name]}>" if name in _TAGS else inner

    def _lineage(self, style: str) -> Iterator[str]:
        for _ in range(10):
            yield style
            if style not in self._styles:
                return
            style = attributes_of(self._styles[style]).get("parent-style-name", "")

    def _stresses(self, style: str) -> list[str]:
        looks: dict[str, str] = {}
        for name in self._lineage(style):
            if name in self._styles and (own := self._styles[name].find("{*}text-properties")) is not None:
                looks = attributes_of(own) | looks
        position = looks.get("text-position", "0")
        tags = {
            "b": looks.get("font-weight") == "bold",
            "i": looks.get("font-style") == "italic",
            "del": looks.get("text-line-through-style", "none") != "none",
            "sub": position.startswith(("sub", "-")),
            "sup": not position.startswith(("sub", "-", "0")),
            "code": style == "Source_20_Text",
        }
        return [tag for tag, applies in tags.items() if applies]

    def _list(self, element: Element, attributes: dict[str, str]) -> str:
        style = attributes.get("style-name") or "".join(self._lists[-1:])
        self._lists.append(style)
        inner, depth = self._inside(element), len(self._lists)
        self._lists.pop()
        if element.find("{*}list-item/{*}h") is not None:  # it only numbers headings
            return inner.replace("<li>", "<div>").replace("</li>", "</div>")
        levels = self._styles[style].iterfind("{*}list-level-style-number") if style in self._styles else ()
        numbered = next((own for own in map(attributes_of, levels) if own.get("level") == str(depth)), None)
        if not numbered or not numbered.get("num-format"):
            return f"<ul>{inner}</ul>"
        goes_on = attributes.get("continue-numbering") == "true" or "continue-list" in attributes
        key = f"{style} {depth}"
        start = self._counted.get(key, 0) + 1 if goes_on else _count(numbered, "start-value", 10**6)
        self._counted[key] = start + len(element.findall("{*}list-item")) - 1
        return f'<ol start={start} type="{escape(numbered["num-format"])}">{inner}</ol>'

    def _note(self, element: Element) -> str:
        mark = f"[{escape(''.join(map(text_of, element.iterfind('{*}note-citation'))))}]"
        text = "".join(map(self._inside, element.iterfind("{*}note-body")))
        self._notes.append(text.replace("<p>", f"<p>{mark} ", 1))
        return mark

    def _formula(self, href: str) -> str:
        """An embedded object, if it is MathML."""
        try:
            root = parse_xml(self._package.read(posixpath.normpath(f"{href}/content.xml")))
        except (KeyError, etree.XMLSyntaxError):
            return ""
        if name_of(root) != "math":
            return ""
        for element in root.iter("{*}*"):
            element.tag = name_of(element)
        root.attrib.clear()
        return etree.tostring(root, encoding="unicode")


def _count(attributes: dict[str, str], name: str, most: int = _MAX_REPEATS) -> int:
    text = attributes.get(name, "")
    return max(1, min(most, int(text[:9]))) if text.isdecimal() else 1
