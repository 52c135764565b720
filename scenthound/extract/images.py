"""The images that a page shows, by which pages with the same words can differ."""

import re

MAX_IMAGES = 50
#: Up to this length of text, its images are much of what a page says.
ILLUSTRATED = 3_000

_IMAGE = re.compile(rb"<(?:img|IMG)\s[^<>]{0,2000}")
_TEMPLATE = re.compile(rb"<(/?)(?:header|nav|footer|aside)\b")
_ATTRIBUTE = re.compile(rb"""\s(?:data-)?(src|alt)\s*=\s*("[^"]*|'[^']*|\S*)""", re.I)
_FILE = re.compile(rb"\.(?:png|jpe?g|gif|webp|avif|svg)(?=\?)", re.I)


def images_in(body: bytes) -> list[str]:
    """The address and the alternative text of each image outside the page's header, menus and footer."""
    if not _IMAGE.search(body):
        return []
    images, start, depth = [], 0, 0
    for tag in _TEMPLATE.finditer(body):
        if not depth:
            images += _IMAGE.findall(body, start, tag.start())
        depth, start = max(0, depth - 1) if tag[1] else depth + 1, tag.end()
    images += [] if depth else _IMAGE.findall(body, start)
    return list(dict.fromkeys(map(_described, images[:MAX_IMAGES])))


def telling_images(body: bytes, text: str) -> list[str]:
    """The images of a page with this text, if it is short enough to differ from another by them."""
    return images_in(body) if len(text) <= ILLUSTRATED else []


def _described(tag: bytes) -> str:
    values = []
    for name, value in _ATTRIBUTE.findall(tag):
        # After a file's name, a query only keeps caches fresh.
        file = _FILE.search(value) if name.lower() == b"src" else None
        values.append(value[: file.end() if file else 300].lstrip(b"\"'"))
    return b" ".join(values).decode(errors="replace")
