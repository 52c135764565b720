"""Turn an HTML tree into plain text, with one block on each line.

Walking the tree in Python would cost more than parsing it. So marks are inserted into the tree, its text is
taken in one call, and the marks are read back. Marks are control characters. An anchor's is NUL, which no
parsed text contains; if a page contains one of the others, it costs at most a line break.
"""

import re
from collections.abc import Callable
from itertools import accumulate

from selectolax.lexbor import LexborNode

from scenthound.extract.markup import names
from scenthound.extract.notation import SPELLED, line_up, spell_out
from scenthound.extract.selecting import Selector

BLOCKS = names(
    """address article aside blockquote br caption center dd details dir div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol p pre section summary table tr ul"""
)
ANCHOR, _BREAK, _PRE, _PRE_END, _CHANGING, _CHANGING_END = b"\0", b"\x1c", b"\x1d", b"\x1e", b"\x15", b"\x16"
#: Bytes that are not text, for those who measure a marked tree.
BLANKS = bytes(range(33))
_MARKS = dict.fromkeys(BLOCKS, (_BREAK, _BREAK)) | {
    "pre": (_PRE, _PRE_END),
    "td": (b" ", b" "),
    "th": (b" ", b" "),
    "button": (b" ", b" "),
    "volatile": (_CHANGING, _CHANGING_END),
}
_VOLATILE = Selector(
    "[data-volatile], [rel~=sponsored], relative-time, #clock, .clock, #counter, .counter, .hit-counter, "
    ".views, .view-count, .timeago, .timestamp"
)

_NEIGHBOURS = Selector(":not(p, pre, code, span, dt) > span:not(:first-child), a + a, time, label")
_STYLED = Selector("[class], [id], [rel], [data-volatile], relative-time")
_TWO_WORDS = re.compile(r"[^\W\d]\d|[\w.:)][A-Z$€£]|\d[^\W\d]")

_SPACES = bytes.maketrans(b"\t\n\r\f\v" + _BREAK + _PRE + _PRE_END, b"     \n\n\n")
_CONTROLS = bytes([*range(1, 9), *range(14, 28), 31, 127])
_PREFORMATTED = re.compile(b"%b[^%b]*" % (_PRE, _PRE_END))
_VOLATILE_PART = re.compile(b"%b[^%b]*+%b" % (_CHANGING, _CHANGING + _CHANGING_END, _CHANGING_END))
_SPACE_AFTER_ANCHOR = re.compile(rb"\0([ \n]+)")
_RUN_OF_SPACES = re.compile(rb"   *")
_NOT_BLANK = re.compile(r"[^\s\0-\x1f|]")
_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x1b\x7f-\x9f\ud800-\udfff]")


def _for_bytes(insert: Callable[..., None]) -> Callable[[LexborNode, bytes], None]:
    """The method's version for bytes. Cython would choose it anew at each call, at twice the cost."""
    return getattr(insert, "__signatures__", {}).get("bytes", insert)  # type: ignore[no-any-return]


mark_before, mark_after = _for_bytes(LexborNode.insert_before), _for_bytes(LexborNode.insert_after)


def mark_blocks(body: LexborNode) -> None:
    """Insert the marks that `flatten` reads, and spell out what plain text would lose."""
    in_rows: set[int] = set()  # blocks in a table's cells do not end its row's line
    for node in body.css(":not(span, a, code)"):
        tag = node.tag or ""
        if marks := _MARKS.get(tag):
            if in_rows and node.mem_id in in_rows:
                marks = _MARKS["td"]
            elif tag == "table" and line_up(node):
                in_rows.update(
                    map(hash, node.css(":not(table, caption, thead, tbody, tfoot, tr, td, th, span, a)"))
                )
            elif tag == "pre" and "\n" not in node.text_lexbor().strip():
                for line in node.css(".line, .code-line, .token-line, [data-line]"):
                    line.insert_after(_BREAK)
            mark_before(node, marks[0])
            mark_after(node, marks[1])
        elif tag in SPELLED:
            spell_out(node, tag)
    if _STYLED.first(body):
        for node in _NEIGHBOURS.all(body):
            _part_from_neighbour(node)
        for node in _VOLATILE.all(body)[:200]:
            if len(node.text_lexbor()) < 100:  # so not a shop's "clock" or a framework's "views"
                node.insert_before(_CHANGING)
                node.insert_after(_CHANGING_END)


def _part_from_neighbour(node: LexborNode) -> None:
    """Style sheets set apart the likes of `<span>Price</span><span>20</span>`, whose words would join."""
    before = node.prev
    if before is not None and before.is_element_node:
        left, right = before.text_lexbor()[-2:], node.text_lexbor()[:2]
        if len(left) == len(right) == 2 and _TWO_WORDS.match(left[1] + right[0]):
            node.insert_before(b" ")


def is_blank(node: LexborNode) -> bool:
    """Whether it has no text but white space and what `mark_blocks` puts around blocks and between cells."""
    return _NOT_BLANK.search(node.text_lexbor()) is None


def one_line(text: str, limit: int) -> str:
    """Text without marks, control characters and runs of white space."""
    line = " ".join(text[: 8 * limit].split())
    if not line.isprintable():
        line = " ".join(_UNPRINTABLE.sub("", line).split())
    return line[:limit]


def flatten(root: LexborNode) -> tuple[str, list[int], str]:
    """The text, the offset of each anchor mark in it, and the text without its volatile parts."""
    marked = root.text_lexbor().replace("\xa0", " ").encode()
    if _PRE in marked:
        marked = _PREFORMATTED.sub(lambda pre: pre[0].replace(b"\n", _BREAK), marked)
    steady = None
    if _CHANGING in marked:
        outer = _VOLATILE_PART.sub(b"", _VOLATILE_PART.sub(b"", marked))  # one may lie in another
        steady = _tidy(outer.replace(ANCHOR, b""))
    pieces = _tidy(marked).split("\0")
    text = "".join(pieces).rstrip()
    return text, list(accumulate(map(len, pieces[:-1]))), text if steady is None else steady


def tidy_lines(text: str) -> str:
    """Plain text in the form that `flatten` gives."""
    return _tidy(
        _BREAK.decode()
        .join(text.replace("\0", "").replace("\xa0", " ").splitlines())
        .encode(errors="replace")
    )


def _tidy(marked: bytes) -> str:
    data = marked.translate(_SPACES, _CONTROLS)
    data = _SPACE_AFTER_ANCHOR.sub(lambda found: found[1] + ANCHOR, data)
    lines = b"\n".join(filter(None, map(bytes.strip, data.split(b"\n"))))
    return _RUN_OF_SPACES.sub(b" ", lines).decode()
