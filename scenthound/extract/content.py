"""Choose a page's main content. Its text and its Markdown are both made from this one choice.

It is what a reader who opens every tab would call the content: an article, a listing's items or a thread's
posts, with tab panels and accordions, but without readers' comments and teasers. No rule names a site.

A `main` element narrows the choice, if it holds a fair share of the page. Rules then remove what is surely
boilerplate, and a classifier judges each remaining run of text. The classifier is not asked about a page from
a documentation generator, or one with hardly any classes.
"""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from scenthound.extract.boilerplate import Boilerplate
from scenthound.extract.embedded import Embedded
from scenthound.extract.genres import Genre, genre_of
from scenthound.extract.landmarks import landmark, lone_article
from scenthound.extract.markup import RefusedError
from scenthound.extract.outline import Outline
from scenthound.extract.removals import Removals
from scenthound.extract.selecting import Selector
from scenthound.extract.shown import make_shown
from scenthound.extract.sizes import size_of
from scenthound.outcomes import Outcome

#: With fewer different classes than this, a page has no layout for the classifier to see through.
_MIN_CLASSES = 12
_MAX_RUNS = 20_000
_CLASSED = Selector("[class]:not(span, a, code)")


class Content(NamedTuple):
    """The element that holds a page's main content and nothing else."""

    root: LexborNode
    bare: bool  # the page was all boilerplate, so its largest menu stands in
    removals: Removals  # what was taken out of the page


class Omission(NamedTuple):
    """Lines of a page's text that are to be left out of its content, and the lines that stay."""

    lines: Iterable[str]
    kept: Iterable[str]


def main_content(tree: LexborHTMLParser, omission: Omission | None = None, url: str = "") -> LexborNode:
    """The element that holds the main content, once all else has been removed from the tree."""
    if tree.body is None:
        raise RefusedError(Outcome.UNREADABLE, "the page has no body")
    genre, embedded = genre_of(tree), Embedded(tree, url)
    make_shown(tree.body)
    root, bare, _ = select(tree.body, genre)
    root = embedded.instead_of(root, bare) or root
    if omission:
        outline = Outline(root)
        gone, kept = (_letters("".join(lines)) for lines in omission)
        whole = set(map(_letters, omission.lines))
        runs = map(_letters, outline.texts)
        stay = [not run or not (run in whole or (run in gone and run not in kept)) for run in runs]
        _prune(outline, stay, Removals())
    return root


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def select(body: LexborNode, genre: Genre) -> Content:
    """Remove what is not content from a body that `make_shown` has prepared."""
    content = by_rules(body, genre)
    root, bare, removals = content
    if bare or genre is Genre.MANUAL:
        return content
    if has_layout(root) and 1 < len((outline := Outline(root)).texts) <= _MAX_RUNS:
        from scenthound.extract.classifier import classify

        _prune(outline, classify(outline, genre), removals)
        return content
    for teaser in Boilerplate(root, genre).teasers():
        removals.remove(teaser)
    return Content(lone_article(root, removals), False, removals)


def by_rules(body: LexborNode, genre: Genre) -> Content:
    """Remove the boilerplate that needs no classifier."""
    root, removals = landmark(body, genre), Removals()
    boilerplate = Boilerplate(root, genre)
    pieces = boilerplate.named_pieces() + boilerplate.unnamed_pieces()
    if not pieces:
        return Content(root, False, removals)
    for piece in pieces:
        removals.remove(piece)
    heading = root.css_first("h1")
    paragraph = root.css_first("p:not(:empty)")
    bare = not (paragraph and size_of(paragraph)) and size_of(root) <= (size_of(heading) if heading else 0)
    if bare and (menus := [piece for piece in pieces if piece.css_first("a[href]")]):
        root.insert_child(max(menus, key=size_of), move=True)
    return Content(root, bare, removals)


def has_layout(root: LexborNode) -> bool:
    classes = set()
    for node in _CLASSED.all(root):
        classes.add(node.attrs["class"])
        if len(classes) >= _MIN_CLASSES:
            return True
    return False


def _prune(outline: Outline, kept: list[bool], removals: Removals) -> None:
    """Remove the boxes in which nothing is kept, and the other runs that are not."""
    kept_before = [0, *accumulate(kept)]
    removed = [False]
    for box in range(1, len(outline.nodes)):
        start, end, parent = outline.starts[box], outline.ends[box], outline.parents[box]
        # A cell holds its column's place, and a picture in the content outlives its caption.
        stays = outline.tags[box] in ("td", "th") or (
            outline.tags[box] == "figure" and 0 < kept_before[start] < kept_before[-1]
        )
        removed.append(removed[parent] or (kept_before[end] == kept_before[start] and not stays))
        if removed[box] and not removed[parent]:
            _remove(outline.nodes[box], removals)
    for blank, run in outline.blanks:
        beside_content = any(kept[max(0, run - 1) : run + 1])
        if not beside_content and blank.tag not in ("td", "th"):
            removals.remove(blank)
    for box, pieces, keep in zip(outline.boxes, outline.pieces, kept, strict=True):
        if not (keep or removed[box]):
            for piece in pieces:
                removals.remove(piece)


def _remove(box: LexborNode, removals: Removals) -> None:
    before = box.prev
    if before is not None and before.is_text_node and not before.is_empty_text_node:
        box.insert_before(box.parser.create_node("br"))  # or the texts on its two sides would join
    removals.remove(box)
