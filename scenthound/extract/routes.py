"""The links of a rendered page that lead to routes, such as `#/guide`, and not to places within a page."""

from urllib.parse import parse_qsl, unquote_plus

from selectolax.lexbor import LexborNode

from scenthound.web.urls import route_of

_HEADINGS = ", ".join(f"h{level}[id]" for level in range(1, 7))
_MAX_HEADINGS = 50


def anchor_parameters(body: LexborNode, places: list[str]) -> set[str]:
    """The parameters by which a site's routes name a heading, as `id` does in `#/guide?id=install`.

    A heading that links to itself shows them. `places` are the URLs of the page itself.
    """
    own = {route_of(url).partition("?")[0] or "/" for url in places}
    names = set()
    for heading in body.css(_HEADINGS)[:_MAX_HEADINGS]:
        for link in heading.css("a[href]"):
            path, _, query = route_of(link.attrs.get("href") or "").partition("?")
            if path in own:
                names |= {name for name, value in parse_qsl(query) if value == heading.id}
    return names


def route_in(href: str, anchors: set[str]) -> str:
    """The route that a link leads to, without those parameters; empty if it has none."""
    path, _, query = route_of(href).partition("?")
    kept = [part for part in query.split("&") if part and unquote_plus(part.partition("=")[0]) not in anchors]
    return route_of(f"#{path}{'?' * bool(kept)}{'&'.join(kept)}")
