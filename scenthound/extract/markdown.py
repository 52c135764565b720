"""Convert a stored response's main content to Markdown, escaping any Markdown syntax in its text.

The result is GitHub Flavored Markdown, in which only http and https URLs stay links:

    a heading with an anchor     ## Title {#id}, as Pandoc and Hugo read it
    raised, lowered, struck      10<sup>3</sup>, H<sub>2</sub>O, ~~9~~ 7
    emphasis where * would fail  <b> and <i>, as inside Japanese punctuation
    a reading (ruby)             漢(かん)
    a formula                    once, as $TeX$ or $$TeX$$
    a table                      each value under its heading; rows of headings are joined by " / "
    code, an API signature       fenced, with its language and without line numbers
    a note or warning box        a quote with a bold title
    a PDF's page, a slide        starts with <!-- page 2 --> or <!-- slide 2 -->

The converter is our own. html-to-markdown 3.21 is close to it and faster, but drops headings' ids and the
language on a highlighter's wrapper, leaves spanned cells empty, and keeps javascript: links.
"""

import re

from scenthound.extract.content import Omission, main_content
from scenthound.extract.formats import Format, format_of, is_markdown
from scenthound.extract.markdown_source import as_written, without_urls
from scenthound.extract.markdown_writer import syntax
from scenthound.extract.markdown_writer.blocks import Writer
from scenthound.extract.markup import RefusedError, parse
from scenthound.web.charsets import decode
from scenthound.web.urls import resolve

_TYPESETTER = re.compile(r"MathJax|mathjax|katex|KaTeX")
_PARAGRAPH_END = re.compile(r"\n(?:[ \t]*\n)+")
_ALIGNED = re.compile(r"^[ \t]|\S(?: {3,}|\t)\S", re.M)


def to_markdown(
    body: bytes, content_type: str, url: str, link_urls: bool = True, omission: Omission | None = None
) -> str:
    """Empty if the body cannot be read. Without `link_urls`, links and images are only their text."""
    try:
        match format_of(body, content_type):
            case Format.HTML:
                markdown = _from_html(decode(body, content_type)[0], url, link_urls, omission)
            case Format.TEXT:
                text = as_written(decode(body, content_type)[0])
                if is_markdown(content_type, url):
                    return text if link_urls else without_urls(text)
                markdown = _from_text(text)
            case None:
                return ""
            case form:
                from scenthound.extract.documents.isolation import read_document
                from scenthound.extract.documents.reading import content_of

                markdown = Writer(content_of(read_document(body, form)), url, link_urls).markdown()
    except RefusedError:
        return ""
    return f"{markdown}\n" if markdown else ""


def _from_html(html: str, url: str, link_urls: bool, omission: Omission | None) -> str:
    tree = parse(html)
    element = tree.css_first("base[href]")
    base = resolve(element.attributes["href"] or "", url) if element else None
    typeset = any(_TYPESETTER.search(script.html or "") for script in tree.css("script"))
    return Writer(main_content(tree, omission, url), base.url if base else url, link_urls, typeset).markdown()


def _from_text(text: str) -> str:
    """A paragraph that is laid out with spaces becomes code, which alone keeps them."""
    paragraphs = (part.strip("\n").rstrip() for part in _PARAGRAPH_END.split(text))
    return "\n\n".join(
        syntax.fenced(part) if _ALIGNED.search(part) else syntax.guard_lines(syntax.escape(part))
        for part in paragraphs
        if part
    )
