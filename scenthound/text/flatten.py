"""A tree to text, a block a line.

Walking the tree in Python would cost more than parsing it. So marks are planted in it, its text is
taken in one call, and the marks are read back. A mark is a NUL, which no parsed text contains, and a letter.
"""

import re
from itertools import accumulate

from selectolax.lexbor import LexborNode

from scenthound.text.markup import names

BLOCKS = names(
    """address article aside blockquote br caption center dd details dir div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol p pre section summary table tr ul"""
)
_MARKS = dict.fromkeys(BLOCKS, (b"\0b", b"\0b")) | {
    "pre": (b"\0p", b"\0q"),
    "td": (b" ", b" "),
    "th": (b" ", b" "),
    "volatile": (b"\0v", b"\0w"),
}
_VOLATILE = (
    "[data-volatile], [rel~=sponsored], relative-time, #clock, .clock, #counter, .counter, .hit-counter, "
    ".views, .view-count, .timeago, .timestamp"
)
ANCHOR = b"\0a"

_SPACES = bytes.maketrans(b"\t\n\r\f\v", b"     ")
_CONTROLS = bytes([*range(1, 9), *range(14, 32), 127])
_PREFORMATTED = re.compile(rb"\0p(.*?)(?:\0q|\Z)", re.S)
_VOLATILE_PART = re.compile(rb"\0v.*?(?:\0w|\Z)", re.S)
_MARK = re.compile("\0.")
_SPACE_AFTER_ANCHOR = re.compile(rb"\0a([ \n]+)")
_RUN_OF_SPACES = re.compile(rb"   *")
_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def mark_blocks(body: LexborNode) -> None:
    for node in body.css("*"):
        if marks := _MARKS.get(node.tag or ""):
            node.insert_before(marks[0])
            node.insert_after(marks[1])
    if body.css_first("[class], [id], [rel], [data-volatile], relative-time"):
        for node in body.css(_VOLATILE):
            if len(node.text_lexbor()) < 100:  # so not a shop's "clock" or a framework's "views"
                node.insert_before(b"\0v")
                node.insert_after(b"\0w")


def one_line(text: str, limit: int) -> str:
    """Text without marks, control characters and runs of white space."""
    text = text[: 8 * limit]
    if not text.isprintable():
        text = _UNPRINTABLE.sub("", _MARK.sub(" ", text))
    return " ".join(text.split())[:limit]


def flatten(root: LexborNode) -> tuple[str, list[int], str]:
    """The text, the offset of each anchor mark in it, and the text without its volatile parts."""
    marked = root.text_lexbor().encode()
    if root.css_first("pre"):
        marked = _PREFORMATTED.sub(lambda pre: b"\0b%b\0b" % pre[1].replace(b"\n", b"\0b"), marked)
        marked = marked.replace(b"\0p", b"\0b").replace(b"\0q", b"\0b")
    steady = None
    if b"\0v" in marked:
        steady = _tidy(_VOLATILE_PART.sub(b"", marked).replace(b"\0w", b"").replace(ANCHOR, b""))
        marked = marked.replace(b"\0v", b"").replace(b"\0w", b"")
    pieces = _tidy(marked).split("\0a")
    text = "".join(pieces).rstrip()
    return text, list(accumulate(map(len, pieces[:-1]))), text if steady is None else steady


def tidy_lines(text: str) -> str:
    """Plain text in the form that `flatten` gives."""
    return _tidy("\0b".join(text.replace("\0", "").splitlines()).encode(errors="replace"))


def _tidy(marked: bytes) -> str:
    data = marked.translate(_SPACES, _CONTROLS).replace(b"\0b", b"\n")
    if b"\xc2" in data:
        data = data.replace(b"\xc2\xa0", b" ")
    data = _SPACE_AFTER_ANCHOR.sub(lambda found: found[1] + ANCHOR, data)
    lines = b"\n".join(filter(None, map(bytes.strip, data.split(b"\n"))))
    return _RUN_OF_SPACES.sub(b" ", lines).decode()
