"""The kind of page that a document declares itself to be, which says what counts as its content."""

import re
from enum import Enum, auto

from selectolax.lexbor import LexborHTMLParser

from scenthound.extract.selecting import Selector

_GENERATORS = re.compile(
    r"docutils|sphinx|docbook|asciidoc|makeinfo|texi2|doxygen|javadoc|pandoc|latex2html", re.I
)
_FORUM = re.compile(r"forum|discourse|phpbb|bulletin|xenforo|discussion", re.I)
_THREAD_URL = re.compile(
    r"forum|/(?:threads?|t|discussions?|questions|issues|comments)/|(?:view|show)(?:topic|thread)|//(?:community|discuss)",
    re.I,
)
_THREADS = ("DiscussionForumPosting", "QAPage")
_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)')
_DECLARING = Selector(
    "meta[name=generator i], meta[property^='og:'], link[rel=canonical], script[type*=ld], [itemtype]"
)


class Genre(Enum):
    """A kind of page."""

    MANUAL = auto()  # made by a documentation generator, which adds nothing to the content but navigation
    THREAD = auto()  # its comments are its content
    PRODUCT = auto()
    ARTICLE = auto()
    UNKNOWN = auto()


def genre_of(tree: LexborHTMLParser) -> Genre:
    """To be asked before scripts are removed, since they hold the JSON-LD."""
    types, thread = set(), False
    for node in _DECLARING.all(tree):
        attributes = node.attributes
        value = attributes.get("content") or attributes.get("href") or ""
        if node.tag == "script":
            types.update(_TYPE.findall(node.text_lexbor()))
        elif "itemtype" in attributes:
            thread = thread or (attributes["itemtype"] or "").endswith(_THREADS)
        elif node.tag == "link" or attributes.get("property") == "og:url":
            thread = thread or _THREAD_URL.search(value) is not None
        elif attributes.get("property") == "og:type":
            types.add(value.title())
        elif "property" not in attributes:
            if _GENERATORS.search(value):
                return Genre.MANUAL
            thread = thread or _FORUM.search(value) is not None
    if thread or types.intersection(_THREADS):
        return Genre.THREAD
    if "Product" in types:
        return Genre.PRODUCT
    return Genre.ARTICLE if any(kind.endswith(("Article", "Posting")) for kind in types) else Genre.UNKNOWN
