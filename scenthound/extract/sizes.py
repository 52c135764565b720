"""Measure the text in elements."""

from selectolax.lexbor import LexborNode

from scenthound.extract.flatten import BLANKS


def size_of(node: LexborNode) -> int:
    """How much text there is, less spaces and the marks that `flatten` reads."""
    return len(node.text_lexbor().encode().translate(None, BLANKS))


def exceeds(node: LexborNode, size: int) -> bool:
    """Whether its size is above this small one. It reads no further than it must."""
    for part in node.traverse(include_text=True, skip_empty=True):
        if (text := part.text_content) and (size := size - len(text.encode().translate(None, BLANKS))) < 0:
            return True
    return False


def size_of_all(nodes: list[LexborNode]) -> int:
    return len("".join([node.text_lexbor() for node in nodes]).encode().translate(None, BLANKS))


def prose_of(node: LexborNode) -> int:
    """The size of the text that is not in links."""
    return size_of(node) - size_of_all(node.css("a[href]"))
