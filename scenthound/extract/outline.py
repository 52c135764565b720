"""A page's layout as plain lists: its nested boxes, and the runs of text in them."""

from selectolax.lexbor import LexborNode

from scenthound.extract.flatten import BLOCKS
from scenthound.extract.formulas import FORMULA
from scenthound.extract.hints import BIT, hints_in
from scenthound.extract.markup import names

_TEXT, _BLOCK, _PHRASE, _LINK, _STRESS, _PICTURE, _NOTHING, _UNKNOWN = range(8)
_ROLES = {
    tag: role
    for role, tags in {
        _BLOCK: BLOCKS | {"td", "th"},
        _TEXT: names(f"-text code kbd samp tt math sup sub {FORMULA}"),
        _PHRASE: names(
            """span u font abbr mark time label button cite s del ins var q ruby rt strike big dfn bdi nobr
            volatile keyword"""
        ),
        _LINK: {"a"},
        _STRESS: names("b strong i em small"),
        _PICTURE: names("img picture"),
        _NOTHING: names("-comment svg br hr input"),
    }.items()
    for tag in tags
}
_TAG_HINTS = {
    tag: BIT[kind]
    for kind, tags in {
        "article": "article", "header": "header", "footer": "footer", "widget": "aside", "menu": "nav",
        "form": "form fieldset label button", "caption": "figcaption", "media": "figure", "panel": "details",
        "quote": "blockquote", "details": "time", "legal": "address",
    }.items()
    for tag in tags.split()
}  # fmt: skip


class Outline:
    """The boxes (block elements) under a root, in page order, and the runs of text between their edges.

    A box is a place in the lists from `nodes` to `ends`, and a run is one in those from `texts` on.
    """

    def __init__(self, root: LexborNode) -> None:
        self.nodes = [root]
        self.parents = [0]
        self.starts = [0]  # a box holds the runs from its start up to its end
        self.ends = [0]
        self.blanks: list[tuple[LexborNode, int]] = []  # boxes without text, each with the run after it
        self.pictures: list[int] = []  # for each, the run that it stands in or before

        self.texts: list[str] = []
        self.boxes: list[int] = []
        self.pieces: list[list[LexborNode]] = []  # the nodes that hold the text
        self.linked: list[int] = []  # characters
        self.stressed: list[int] = []
        self.phrase_hints: list[int] = []  # of the inline elements that the run starts in
        self._walk(root)

        self.tags = [node.tag or "" for node in self.nodes]
        self.hints = [0]
        self.paths = [0]  # equal for boxes with the same tags and classes all the way up
        self._name_boxes()

    def _walk(self, root: LexborNode) -> None:
        # This visits most nodes of most pages, so it is one loop over local names.
        nodes, parents, starts, ends, texts = self.nodes, self.parents, self.starts, self.ends, self.texts
        stack: list[tuple[LexborNode, int, bool, bool]] = []
        words: list[str] = []
        pieces: list[LexborNode] = []
        box = linked = stressed = phrase = 0
        in_link = in_stress = False

        def end_run() -> None:
            nonlocal pieces, linked, stressed
            texts.append(" ".join(words))
            self.boxes.append(box)
            self.pieces.append(pieces)
            self.linked.append(linked)
            self.stressed.append(stressed)
            self.phrase_hints.append(phrase)
            words.clear()
            pieces, linked, stressed = [], 0, 0

        node = root.first_child
        while node is not None or stack:
            if node is None:
                node, outer, in_link, in_stress = stack.pop()
                if outer != box:
                    if words:
                        end_run()
                    ends[box] = len(texts)
                    if starts[box] == len(texts):
                        self.blanks.append((nodes.pop(), starts.pop()))
                        del parents[-1], ends[-1]
                    box, phrase = outer, 0
            elif (role := _ROLES.get(tag := node.tag or "", _UNKNOWN)) == _TEXT:
                if text := node.text_lexbor().strip():
                    if "  " in text:
                        text = " ".join(text.split())
                    words.append(text)
                    pieces.append(node)
                    linked += in_link and len(text) + 1
                    stressed += in_stress and len(text) + 1
            elif role == _PICTURE:
                self.pictures.append(len(texts))
            elif role != _NOTHING and (child := node.first_child) is not None:
                stack.append((node, box, in_link, in_stress))
                if role == _BLOCK or (role == _UNKNOWN and not words):
                    if words:
                        end_run()
                    parents.append(box)
                    box, phrase = len(nodes), 0
                    nodes.append(node)
                    starts.append(len(texts))
                    ends.append(0)
                    if tag == "pre" and (text := node.text_lexbor().strip()):
                        words.append(text)
                        pieces.append(node)
                        child = None
                else:
                    in_link, in_stress = in_link or role == _LINK, in_stress or role == _STRESS
                    if not words:
                        phrase |= hints_in(node.attrs.get("class")) | _TAG_HINTS.get(tag, 0)
                node = child
                continue
            node = node.next
        if words:
            end_run()
        ends[0] = len(texts)

    def _name_boxes(self) -> None:
        known = {(0, "", ""): 0}
        for node, tag, parent in zip(self.nodes[1:], self.tags[1:], self.parents[1:], strict=True):
            attributes = node.attributes
            classes = attributes.get("class") or ""
            hints = _TAG_HINTS.get(tag, 0) | hints_in(classes)
            # The id of a heading or a section is made from its title.
            if tag[0] != "h" and (name := attributes.get("id")) and "sect" not in classes:
                hints |= hints_in(name)
            if name := attributes.get("itemprop") or attributes.get("role") or ("-" in tag and tag) or None:
                hints |= hints_in(name)
            self.hints.append(hints)
            path = (self.paths[parent], tag, classes.partition(" ")[0].rstrip("0123456789"))
            self.paths.append(known.setdefault(path, len(known)))
