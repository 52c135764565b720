"""Read the element that holds a page's content into the page's text."""

from selectolax.lexbor import LexborNode

from scenthound.extract.flatten import flatten, mark_blocks, one_line
from scenthound.extract.head import MAX_ITEMS, MAX_TITLE
from scenthound.extract.links import Links, place
from scenthound.extract.page import Page


def read_main_text(page: Page, root: LexborNode, links: Links) -> tuple[list[str], str]:
    """Fill in the text and its links' places. Returns the headings, and the text less its volatile parts."""
    mark_blocks(root)
    found = (one_line(node.text_lexbor(), MAX_TITLE) for node in root.css("h1, h2, h3")[:MAX_ITEMS])
    headings = list(filter(None, found))
    marked = links.mark(root)
    page.text, offsets, stable_text = flatten(root)
    place(marked, offsets, page.text)
    return headings, stable_text
