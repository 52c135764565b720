"""Read a PDF, Office, ODT or EPUB file into a page. All of it is content, so nothing is left out."""

import re

from selectolax.lexbor import LexborNode

from scenthound.extract.documents.document import Document
from scenthound.extract.documents.isolation import read_document
from scenthound.extract.flatten import one_line
from scenthound.extract.formats import Format
from scenthound.extract.head import MAX_TITLE, Head
from scenthound.extract.links import Links
from scenthound.extract.main_text import read_main_text
from scenthound.extract.markup import RefusedError, parse
from scenthound.extract.page import Page
from scenthound.extract.shown import make_shown
from scenthound.outcomes import Outcome
from scenthound.web.dates import parse_time

_MAX_NAME = 200
#: What programs put where the author gave no title: their template's, or the file's name.
_NO_TITLE = re.compile(
    r"untitled.{0,12}|(?:powerpoint|word).(?:presentation|präsentation|document)|microsoft \w+ - .*"
    r"|.*\.(?:docx?|pptx?|xlsx?|od[tp]|pdf|dvi|tex|indd|qxd|rtf)|(?:slide|document|presentation|sheet) ?1",
    re.I,
)
_LICENCE = re.compile(r"https?://|licen[cs]e|\bCC[ -]?(?:BY|0)|creative commons|public domain", re.I)


def content_of(document: Document) -> LexborNode:
    body = parse(f"<body>{document.html.encode(errors='replace').decode()}").body
    assert body is not None
    make_shown(body)
    return body


def read_file(page: Page, url: str, body: bytes, form: Format, head: Head, truncated: str) -> list[str]:
    """Fill in the page and its head, and return its headings."""
    try:
        document = read_document(body, form)
    except RefusedError as refusal:
        if truncated and refusal.outcome is not Outcome.UNSUPPORTED_TYPE:
            detail = f"{form.with_article} that was cut at the {truncated} limit"
            raise RefusedError(Outcome.TOO_LARGE, detail) from None
        raise
    page.detail = document.detail
    root, links = content_of(document), Links(page, url, url)
    links.add_elements(root)
    headings, _ = read_main_text(page, root, links)
    links.add_written(page.text)
    links.finish(head.nofollow)
    _describe(page, head, document, form, headings)
    return headings


def _describe(page: Page, head: Head, document: Document, form: Format, headings: list[str]) -> None:
    title = one_line(document.title, MAX_TITLE)
    if not title or _NO_TITLE.fullmatch(title):
        # A PDF's first line can be a logo's or a running head, and its first heading is the largest print.
        lines = [line for line in headings[:1] if form is Format.PDF and line in page.text[:200]]
        lines += page.text[:1000].splitlines()
        title = one_line(next((line for line in lines if not _NO_TITLE.fullmatch(line)), ""), 120)
    page.title = page.headline = title
    page.author, page.site_name = (
        one_line(document.author, _MAX_NAME),
        one_line(document.publisher, _MAX_NAME),
    )
    page.license = one_line(document.rights, MAX_TITLE) if _LICENCE.search(document.rights) else ""
    page.published_at = parse_time(document.created)
    if page.published_at and (zone := re.search(r"T.*([+-])(\d\d):(\d\d)$", document.created)):
        page.published_offset = int(f"{zone[1]}1") * (60 * int(zone[2]) + int(zone[3]))
    head.language = document.language or head.language
    head.values |= {
        "description": [document.description],
        "keywords": [document.keywords],
        "datemodified": [document.modified, document.created],
    }
