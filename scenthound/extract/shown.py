"""Make a parsed page hold what a browser shows: streamed parts in place, and nothing that is never drawn."""

from selectolax.lexbor import LexborNode, SelectolaxError

from scenthound.extract.formulas import replace_formulas
from scenthound.extract.selecting import Selector

_INVISIBLE = Selector(
    "script, style, template, select, textarea, iframe, noembed, title, desc, rp, datalist, a.headerlink, "
    "video, audio, canvas"
)
_STREAMED = Selector("[hidden][id*='S:']")


def make_shown(body: LexborNode) -> None:
    """Put streamed content and formulas in place, and remove scripts, styles, templates and fallbacks."""
    _place_streamed(body)
    replace_formulas(body)
    for node in _INVISIBLE.all(body):
        tag = node.tag
        if tag == "iframe":  # the frame itself is a link
            if fallback := node.first_child:
                fallback.decompose()
        elif tag in ("video", "audio", "canvas"):
            node.attrs["hidden"] = ""  # the links in its fallback are still followed
        else:
            node.decompose(recursive=False)


def _place_streamed(body: LexborNode) -> None:
    """Do what React's inline scripts do: move each hidden part "S:n" to its placeholder, "B:n" or "P:n"."""
    parts = _STREAMED.all(body)
    if not parts:
        return
    places = {node.id: node for node in body.css("template[id]")}
    main = body.css_first("main, [role=main]")
    for part in parts:
        prefix, _, number = (part.id or "").rpartition("S:")
        place = places.get(f"{prefix}B:{number}") or places.get(f"{prefix}P:{number}")
        del part.attrs["hidden"]
        try:
            if place:
                _drop_fallback(place)
                place.insert_before(part, move=True)
            elif main:
                main.insert_child(part, move=True)
        except SelectolaxError:  # the place is inside the part, which is shown where it stands
            continue


def _drop_fallback(place: LexborNode) -> None:
    """Remove what is shown while a part loads. It ends at the comment "/$"."""
    if not (place.prev and place.prev.comment_content == "$?"):
        return
    fallback: list[LexborNode] = []
    depth, node = 1, place.next
    while node and len(fallback) < 1000:
        comment = node.comment_content or ""
        depth += comment.startswith("$") - (comment == "/$")
        if not depth:
            for loading in fallback:
                loading.decompose(recursive=False)
            return
        fallback.append(node)
        node = node.next
