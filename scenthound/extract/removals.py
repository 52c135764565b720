"""Take nodes out of a tree in such a way that they can be put back."""

from selectolax.lexbor import LexborNode


class Removals:
    """The nodes that were taken out of one tree, and where they stood."""

    def __init__(self) -> None:
        self._places: list[tuple[LexborNode, LexborNode, LexborNode | None]] = []

    def remove(self, node: LexborNode) -> LexborNode:
        """Returns the node, which may be inserted elsewhere."""
        if (parent := node.parent) is not None:
            self._places.append((node, parent, node.next))
            node.decompose(recursive=False)
        return node

    def undo(self) -> None:
        """Put every node back. What has been inserted meanwhile stays."""
        while self._places:
            node, parent, following = self._places.pop()
            if following is None or following.parent is None:
                parent.insert_child(node, move=True)
            else:
                following.insert_before(node, move=True)
