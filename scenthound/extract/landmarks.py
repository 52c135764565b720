"""Find the element that a page declares to be its content: its `main`, or its one `article`."""

from operator import itemgetter

from selectolax.lexbor import LexborNode

from scenthound.extract.genres import Genre
from scenthound.extract.removals import Removals
from scenthound.extract.selecting import Selector
from scenthound.extract.sizes import exceeds, prose_of, size_of

#: A main part with the heading and this much text is believed, however long the rest is.
_AMPLE = 2000
_MAIN, _ARTICLES = Selector("main, [role=main]"), Selector("article")


def landmark(body: LexborNode, genre: Genre) -> LexborNode:
    """The element that the page declares as its main part, if it holds enough to be believed."""
    found = _MAIN.all(body)[:50]
    if not found:
        return body
    shown = [node for node in found if "hidden" not in node.attrs and not in_dialog(node)]
    if genre is Genre.MANUAL and len(shown) == 1:  # which spares measuring all of it
        return shown[0] if exceeds(shown[0], 0) else body
    size, best = max(((size_of(node), node) for node in shown), key=itemgetter(0), default=(0, body))
    if not size:
        return body
    headed = best.css_first("h1") is not None
    if genre is Genre.MANUAL or len(shown) < len(found) or (headed and size > _AMPLE):
        return best
    share = 0.05 if headed else 0.25
    return best if size >= share * size_of(body) or prose_of(best) >= share * prose_of(body) else body


def lone_article(root: LexborNode, removals: Removals) -> LexborNode:
    """The page's one `article`, if it holds most of the text. Several make a list or a thread."""
    found = _ARTICLES.all(root)
    if 0 < len(found) < 50:
        best = max(found, key=size_of)
        if len(best.css("article")) == len(found) and prose_of(best) >= 0.6 * prose_of(root) > 0:
            heading = None if best.css_first("h1") else root.css_first("h1")
            # A heading that is a link is the site's name.
            if heading and best.first_child and not heading.css_first("article, a[href]"):
                best.first_child.insert_before(removals.remove(heading), move=True)
            return best
    return root


def in_dialog(node: LexborNode) -> bool:
    parent = node.parent
    for _ in range(8):
        if parent is None or parent.tag == "body":
            break
        attributes = parent.attrs
        if parent.tag == "dialog" or (attributes.get("role") or "").endswith("dialog"):
            return True
        if "modal" in (attributes.get("class") or "").split():
            return True
        parent = parent.parent
    return False
