"""Read JSON-LD: the schema.org description that a page gives of itself."""

import json
from collections.abc import Iterator
from html import unescape
from typing import Any

_TEXTS = {
    "description": "description", "keywords": "keywords", "@type": "og:type",
    "articleSection": "article:section",
    "dateModified": "datemodified", "datePublished": "datepublished", "dateCreated": "datecreated",
    "uploadDate": "uploaddate", "headline": "headline",
}  # fmt: skip
#: These are a text, or a thing that stands for one of its properties, or the `@id` of such a thing.
_THINGS = {
    "author": ("ld:author", ("name",)),
    "publisher": ("ld:publisher", ("name",)),
    "license": ("license", ("url", "@id", "name")),
}
#: Their authors and dates are not the page's.
_ASIDES = ("Review", "Comment", "ImageObject")

Thing = dict[str, Any]


def things_in(
    data: object, owner: Thing | None = None, depth: int = 0
) -> Iterator[tuple[Thing, Thing | None]]:
    """A script's things, the members of their graphs and their main entities, each with what holds it."""
    for thing in _listed(data):
        if isinstance(thing, dict) and depth < 3:
            yield thing, owner
            yield from things_in(thing.get("@graph") or thing.get("mainEntity"), thing, depth + 1)


def linked_data(source: str) -> Iterator[tuple[str, str]]:
    """The values of the top-level things and their main entities, named as the like meta elements are."""
    try:
        data = json.loads(source, strict=False)
    except (ValueError, RecursionError):
        return
    things = [
        thing
        for thing, owner in things_in(data)
        if "@graph" not in thing and (not owner or "@graph" in owner)
    ]
    by_id = {thing["@id"]: thing for thing in things if isinstance(thing.get("@id"), str)}
    # A list of main entities, such as a page's questions, does not describe the page.
    entities = [entity for thing in things if isinstance(entity := thing.get("mainEntity"), dict)]
    for thing in things + entities:
        if thing.get("@type") in _ASIDES and len(things) > 1:
            continue
        if thing.get("@type") == "WebSite" and isinstance(name := thing.get("name"), str):
            yield "ld:site", unescape(name)
        for key in thing.keys() & _TEXTS.keys():
            yield from (
                (_TEXTS[key], unescape(text)) for text in _listed(thing[key]) if isinstance(text, str)
            )
        for key, (name, properties) in _THINGS.items():
            for value in _listed(thing.get(key)):
                if isinstance(value, dict):
                    value = by_id.get(str(value.get("@id")), {}) | value
                    value = next(filter(None, map(value.get, properties)), None)
                if isinstance(value, str):
                    yield name, unescape(value)


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]
