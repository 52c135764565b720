"""Read DOCX, PPTX and XLSX files, with office-oxide.

That library keeps exponents, cells' links and currency formats, which anydoc 0.2 loses. Tracked changes are
accepted, and headers and footers left out. Hidden sheets are read too.
"""

import re
from typing import Any, Literal

import office_oxide

from scenthound.extract.documents.document import Document, EncryptedError, OtherFormatError, boundary
from scenthound.extract.documents.package import describe, open_package
from scenthound.extract.documents.word_notation import restore_formulas, with_notation_as_text
from scenthound.extract.formats import ENCRYPTED_OFFICE, OLE

_KINDS: dict[str, Literal["docx", "pptx", "xlsx"]] = {"word/": "docx", "ppt/": "pptx", "xl/": "xlsx"}
#: Fonts, what repeats on each page, and the names of pictures' files.
_UNWANTED = re.compile(
    r"</?span\b[^>]*>|<(header|footer)>.*?</\1>|<figcaption>[^<]*\.(?i:png|jpe?g|gif|[ew]mf)</figcaption>",
    re.S,
)
_SECTION_END = "<hr />"
_CELL = re.compile(r"(<t[dh]\b[^>]*>)(?:<p>([^<]*)</p>)?</t[dh]>")


def read(body: bytes) -> Document:
    if body.startswith(OLE):
        if ENCRYPTED_OFFICE in body:
            raise EncryptedError
        raise OtherFormatError("an Office file in the format from before 2007")
    package = open_package(body)
    folders = {name.partition("/")[0] + "/" for name in package.namelist()}
    kind = next((kind for folder, kind in _KINDS.items() if folder in folders), None)
    if kind is None:
        raise OtherFormatError("a ZIP archive")
    if kind == "docx":
        body = with_notation_as_text(package) or body
    file = office_oxide.Document.from_bytes(body, kind)
    html = _CELL.sub(r"\1\2", _UNWANTED.sub("", file.to_html()))  # the fewer tags, the more rows are read
    if kind == "pptx":
        html = _numbered(html, file.to_ir()["sections"]).replace(
            '<aside class="speaker-notes">', '<aside class="note">'
        )
    else:
        html = restore_formulas(html.replace(_SECTION_END, ""))
    document = describe(package, "docProps/core.xml")
    document.html = html
    return document


def _numbered(html: str, slides: list[Any]) -> str:
    """Mark each slide with its number. The HTML leaves out the slides that have nothing to read."""
    numbers = [number for number, slide in enumerate(slides, 1) if _has_text(slide)]
    parts = html.split(_SECTION_END)
    if len(parts) != len(numbers):
        return html
    return "".join(boundary("slide", number) + part for number, part in zip(numbers, parts, strict=True))


def _has_text(part: object) -> bool:
    if not isinstance(part, dict):
        return isinstance(part, list) and any(map(_has_text, part))
    own = any(part.get(key) for key in ("text", "alt_text", "rows", "speaker_notes"))
    return own or any(map(_has_text, part.values()))
