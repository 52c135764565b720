"""Read a response's body into a page: its title, text, links and metadata."""

from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser

from scenthound.extract.attribution import attribute
from scenthound.extract.content import select
from scenthound.extract.embedded import Embedded
from scenthound.extract.fields import extract_fields
from scenthound.extract.flatten import one_line, tidy_lines
from scenthound.extract.formats import FILES, Format, format_of, is_markdown, media_type
from scenthound.extract.genres import genre_of
from scenthound.extract.head import MAX_ITEMS, MAX_TITLE, Head, read_elements, read_headers
from scenthound.extract.links import Links
from scenthound.extract.main_text import read_main_text
from scenthound.extract.markdown_source import read_markdown
from scenthound.extract.markup import RefusedError, parse
from scenthound.extract.page import Page
from scenthound.extract.shells import is_shell
from scenthound.extract.shown import make_shown
from scenthound.extract.volatile import content_hash, link_hash
from scenthound.outcomes import Outcome
from scenthound.records import Link, Metadata, Record
from scenthound.text.languages import detect_language, language_code
from scenthound.web.charsets import decode, is_verbatim
from scenthound.web.dates import parse_time
from scenthound.web.urls import resolve

#: A page that waits longer before it refreshes is meant to be read, and its target is only a link.
MAX_REFRESH_SECONDS = 10

_SLOW_BYTES = 2**20


def is_slow(body: bytes, headers: Mapping[str, str]) -> bool:
    """Whether `read_page` would hold up an event loop, and so belongs on a thread."""
    return len(body) > _SLOW_BYTES or is_document(body, headers)


def is_document(body: bytes, headers: Mapping[str, str]) -> bool:
    """Whether it is a file such as a PDF, which `read_page` reads in a process of its own."""
    return format_of(body, headers.get("content-type", "")) in FILES


def read_page(
    body: bytes,
    url: str,
    headers: Mapping[str, str],
    *,
    fields: Mapping[str, str] = {},
    agent: str = "scenthound",
    truncated: str = "",
    keep_noindex: bool = False,
    rendered: bool = False,
) -> Page:
    """Read one document. The same arguments give an equal page in any process.

    `body` is free of its Content-Encoding, and `headers` have lower-case names. `fields` are the user's
    selectors by name, `agent` is the name by which robots directives may address this crawler, and
    `truncated` names the limit at which the body was cut, if any. With `keep_noindex`, a page that says
    `noindex` keeps its text. A body that is `rendered` was made by a browser, and its links keep their
    routes. A document that cannot be read gives a page whose outcome and detail say why.
    """
    content_type, agent = headers.get("content-type", ""), agent.lower()
    page, head = Page(rendered=rendered), read_headers(headers, agent)
    try:
        match format_of(body, content_type):
            case Format.HTML:
                html, encoding = decode(body, content_type)
                tree = parse(html, body if is_verbatim(body, html, encoding) else None)
                stable_text = _read_html(page, url, tree, encoding, head, agent)
                if fields and not head.noindex and page.outcome is not Outcome.REDIRECT:
                    page.fields = extract_fields(html, fields)
            case Format.TEXT:
                stable_text = _read_text(
                    page, url, decode(body, content_type)[0], head, is_markdown(content_type, url)
                )
            case None:
                declared = one_line(media_type(content_type), 100) or "no Content-Type"
                binary = declared.startswith("text/") and format_of(b"", content_type)
                return Page(Outcome.UNSUPPORTED_TYPE, f"binary data as {declared}" if binary else declared)
            case form:
                from scenthound.extract.documents.reading import read_file

                headings = read_file(page, url, body, form, head, truncated)
                stable_text, page.metadata = page.text, _metadata(head, url)
                page.metadata.headings = headings
    except RefusedError as refusal:
        return Page(refusal.outcome, refusal.detail)
    if page.outcome is Outcome.REDIRECT:
        return page
    if head.noindex and keep_noindex:
        page.outcome = Outcome.NOINDEX
    elif head.noindex:
        page.outcome, page.title, page.text = Outcome.NOINDEX, "", ""
        page.headline = page.author = page.site_name = page.license = ""
        page.published_at, page.published_offset = None, 0
        page.metadata = Metadata(feeds=page.metadata.feeds) if page.metadata else None
        for link in page.links:
            link.at = -1
        return page
    page.language = detect_language(page.text or page.title, language_code(head.language))
    page.content_hash = content_hash(page.title, stable_text)
    page.link_hash = link_hash(page.links, page.text, stable_text)
    page.modified_at = head.modified_at() or parse_time(headers.get("last-modified", "")) or page.published_at
    return page


def read(
    record: Record,
    body: bytes,
    headers: Mapping[str, str],
    fields: Mapping[str, str] = {},
    agent: str = "scenthound",
) -> None:
    """Read the document at a record's URL into the record."""
    read_page(body, record.url, headers, fields=fields, agent=agent, truncated=record.truncated).fill(record)


def _read_html(page: Page, url: str, tree: LexborHTMLParser, encoding: str, head: Head, agent: str) -> str:
    """Returns the text less what is marked as volatile."""
    read_elements(head, tree, agent)
    declared_base = resolve(head.base, url) if head.base else None
    base = declared_base.url if declared_base else url
    if head.refresh and head.refresh[0] <= MAX_REFRESH_SECONDS:
        target = resolve(head.refresh[1], base, encoding)
        if target and target.url != url:
            page.outcome, page.links = Outcome.REDIRECT, [Link(target.url, target.key, target.host)]
            page.detail = f"refreshes to {target.url}"
            return ""
    body = tree.body
    if body is None:
        raise RefusedError(Outcome.UNREADABLE, "the page has no body")
    embedded = Embedded(tree, url)
    links = Links(page, url, base, encoding)
    if page.rendered:
        links.keep_routes(body, url, head.base or url)
    genre = genre_of(tree)
    make_shown(body)
    attribute(page, head, body, base)
    links.add_elements(body)
    for href in head.next_pages + ([head.refresh[1]] if head.refresh else []):
        links.add(href)

    content = select(body, genre)
    if in_data := embedded.instead_of(content.root, content.bare):
        content = content._replace(root=in_data, bare=False)
        links.add_elements(in_data)
    links.finish(head.nofollow)
    headings, stable_text = read_main_text(page, content.root, links)
    page.title = head.title or one_line(next(iter(head.all("og:title") + headings), ""), MAX_TITLE)
    page.metadata = _metadata(head, base)
    page.metadata.headings = headings
    if embedded.scripts and is_shell(page, body, content):
        page.outcome = Outcome.EMPTY_SHELL
    return stable_text


def _read_text(page: Page, url: str, text: str, head: Head, markdown: bool) -> str:
    page.text = tidy_lines(text)
    page.title = one_line(page.text[:1000].partition("\n")[0].lstrip("# "), 120)
    page.metadata = _metadata(head, url)
    links = Links(page, url, url)
    if markdown:
        page.metadata.headings = read_markdown(page, text, links)
    links.add_written(page.text)
    links.finish(head.nofollow)
    return page.text


def _metadata(head: Head, base: str) -> Metadata:
    metadata = head.metadata()
    if head.canonical and (canonical := resolve(head.canonical, base)):
        metadata.canonical = canonical.url
    metadata.feeds = [feed.url for href in head.feeds[:MAX_ITEMS] if (feed := resolve(href, base))]
    return metadata
