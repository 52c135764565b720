"""A folder with a Markdown file for each page, from which the files of pages that have left are removed.

The folder holds no list of its files. Each has a checksum in its front matter, which shows that Scenthound
wrote it and that nobody has changed it.
"""

import re
from array import array
from collections.abc import Callable, Iterable

import xxhash

from scenthound.delivery.places import Place
from scenthound.store.export import page_id
from scenthound.store.key_set import KeySet

_NAME = re.compile(r"([0-7][0-9a-f]{15})\.md")
_CHECKSUM = re.compile(rb'checksum: "(.*)"\n(?=---\n)')
#: How every release has begun a file. The first two wrote no checksum.
_FRONT = rb'---\nid: "%b"\nurl: ".*"\ntitle: ".*"\noutcome: ".*"\nrelevance: .*\nfetched_at: ".*"\n'


def mirror(folder: Place, documents: Iterable[tuple[str, bytes]], is_own: Callable[[int], bool]) -> int:
    """Write the documents under their names, and return how many they were.

    `is_own` says whether a page's key is this crawl's, since other crawls may write to the folder too.
    """
    found = filter(None, map(_NAME.fullmatch, folder.names()))
    present, written = KeySet(int(name[1], 16) for name in found), array("q")
    for name, document in documents:
        write_document(folder / name, document)
        written.append(int(name.removesuffix(".md"), 16))
    for key in filter(is_own, present - KeySet(written)):
        remove_document(folder, page_id(key))
    return len(written)


def write_document(file: Place, document: bytes) -> None:
    """A file that is up to date is left alone, so that whatever watches the folder sees only changes."""
    line = b'\nchecksum: "%b"\n---\n' % _checksum(document)
    content = document.replace(b"\n---\n", line, 1)
    if not file.holds(content):
        file.write(content)


def remove_document(folder: Place, name: str) -> None:
    """Remove a page's file, if it is as Scenthound wrote it."""
    file = folder / f"{name}.md"
    content = file.read() or b""
    found = _CHECKSUM.search(content)
    if re.match(_FRONT % name.encode(), content) and (
        not found or found[1] == _checksum(content.replace(found[0], b"", 1))
    ):
        file.remove()


def _checksum(document: bytes) -> bytes:
    return xxhash.xxh3_64_hexdigest(document).encode()
