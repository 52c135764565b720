"""Detect a document's format from its content type and first bytes."""

import re
from enum import Enum

_HTML = ("text/html", "application/xhtml+xml")
_TEXT = ("text/plain", "text/markdown", "text/x-markdown", "text/x-rst")
_UNKNOWN = ("", "*/*", "unknown/unknown", "application/unknown", "application/octet-stream")
_MARKUP = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?"
    rb"<(?:!--|(?:!doctype html|html|head|body|title|meta|link|script|style|main|article|section|div|table"
    rb"|h[1-6]|p|pre|[ou]l|a|b|br|font)[\s>])",
    re.I,
)
_BINARY = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")
_ZIP = b"PK\x03\x04"
#: The container of Office files from before 2007, and of later ones that have a password.
OLE, ENCRYPTED_OFFICE = b"\xd0\xcf\x11\xe0", "EncryptedPackage".encode("utf-16-le")
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a", _ZIP, OLE, b"\x1f\x8b", b"%!PS-")


class Format(Enum):
    """A document format that can be read."""

    HTML = "html"
    PDF = "pdf"
    TEXT = "text"
    OFFICE = "office"  # DOCX, PPTX and XLSX
    ODT = "odt"
    EPUB = "epub"

    @property
    def noun(self) -> str:
        return {"office": "Office file", "odt": "ODT file"}.get(self.value, self.name)

    @property
    def with_article(self) -> str:
        return f"{'an' if self.noun[0] in 'EO' else 'a'} {self.noun}"


#: These are converted to HTML, in a child process.
FILES = frozenset({Format.PDF, Format.OFFICE, Format.ODT, Format.EPUB})
FILE_ENDINGS = (".pdf", ".docx", ".pptx", ".xlsx", ".odt", ".epub")

_FILE_TYPES = {
    Format.PDF: re.compile(r".*/(?:x-)?pdf$"),
    Format.OFFICE: re.compile(
        r"application/vnd\.(?:openxmlformats-officedocument\.|ms-\w+\.\w+\.macroenabled)"
    ),
    Format.ODT: re.compile(r"application/vnd\.oasis\.opendocument\.text"),
    Format.EPUB: re.compile(r"application/epub"),
}
#: Parts that tell the format, as a ZIP entry's header names them.
_PARTS = {
    form: re.compile(rb"PK\x03\x04.{26}(?:%b)" % names, re.S)
    for form, names in {
        Format.OFFICE: rb"\[Content_Types\]\.xml|_rels/|docProps/|word/|ppt/|xl/",
        Format.EPUB: rb"mimetype.{0,64}?application/epub|META-INF/container\.xml",
        Format.ODT: rb"mimetype.{0,64}?application/vnd\.oasis\.opendocument\.text|content\.xml",
    }.items()
}


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def is_markdown(content_type: str, url: str) -> bool:
    """Whether a text is Markdown. Many servers call it plain text, and then only its name tells."""
    return media_type(content_type).endswith("markdown") or url.lower().endswith((".md", ".markdown"))


def may_be_html(content_type: str) -> bool:
    declared = media_type(content_type)
    return declared in _HTML or declared in _UNKNOWN or declared.endswith("/xml")


def format_of(body: bytes, content_type: str) -> Format | None:
    declared, start = media_type(content_type), body[:1024]
    if form := _file_by_content(body):
        return form
    if declared not in _HTML:
        for form, pattern in _FILE_TYPES.items():
            if pattern.match(declared):  # a login or error page often stands in for the file
                return Format.HTML if _MARKUP.match(start) else form
    wide = start.startswith((b"\xff\xfe", b"\xfe\xff")) or "utf-16" in content_type.lower()
    if start.startswith(_SIGNATURES) or (not wide and len(_BINARY.findall(start)) > 16 + len(start) / 50):
        return None
    if declared in _HTML:
        return Format.HTML
    if declared in _TEXT:
        return Format.TEXT
    if declared in _UNKNOWN or declared.endswith("/xml"):
        if _MARKUP.match(start) and (declared in _UNKNOWN or b"<html" in start):
            return Format.HTML
        if not declared and (wide or not _BINARY.search(start)):
            return Format.TEXT
    return None


def _file_by_content(body: bytes) -> Format | None:
    if body[:1024].lstrip().startswith(b"%PDF-"):
        return Format.PDF
    if body.startswith(OLE) and ENCRYPTED_OFFICE in body:
        return Format.OFFICE
    if body.startswith(_ZIP):
        places = {found.start(): form for form, part in _PARTS.items() if (found := part.search(body))}
        return places[min(places)] if places else None
    return None
