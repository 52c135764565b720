"""Walk the files and folders that a user names, and give each document its URL."""

import mimetypes
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote

from scenthound.errors import UsageError
from scenthound.importing.captures import Capture, Found, Skip, Skipped, Worth, is_document
from scenthound.importing.compression import begins_with_record
from scenthound.importing.warc_captures import warc_captures
from scenthound.inputs.seeds import seed_url
from scenthound.records import Exchange
from scenthound.web.domains import has_public_suffix
from scenthound.web.guard import is_ip
from scenthound.web.urls import FILES_HOST, host_name, locate, resolve

_WARC_NAME = re.compile(r"\.(?:warc|wet)(?:\.(?:gz|zst|bz2|xz|open))*$", re.I)
_OPEN_XML = "application/vnd.openxmlformats-officedocument."
_TYPES = {
    **dict.fromkeys((".html", ".htm", ".xhtml", ".shtml"), "text/html"),
    **dict.fromkeys((".md", ".markdown"), "text/markdown"),
    **dict.fromkeys((".txt", ".text", ".rst"), "text/plain"),
    ".pdf": "application/pdf",
    ".docx": _OPEN_XML + "wordprocessingml.document",
    ".pptx": _OPEN_XML + "presentationml.presentation",
    ".xlsx": _OPEN_XML + "spreadsheetml.sheet",
    ".odt": "application/vnd.oasis.opendocument.text",
    ".epub": "application/epub+zip",
}
#: Only its first bytes can make a document of a file with this type.
_UNKNOWN = "application/octet-stream"
#: Hidden files, editors' and wget's backups, Office's locks and what a Mac adds to a zip file.
_CLUTTER = re.compile(r"^(?:\.|~\$|__MACOSX$)|(?:~|\.orig|\.bak)$")
_HOST = re.compile(r"([a-z0-9-]+(?:\.[a-z0-9-]+)*)(?:[:+](\d{1,5}))?")
#: Where wget's --adjust-extension has surely added the ending.
_ADJUSTED = re.compile(r"(?:\?.*|\.(?:php|aspx?|jsp|cgi|cfm))\.html$")
_IN_PATH = "/!$&'()*+,;=:@"
_GLANCE = 2**16


class Sources:
    """The files and folders to import. `notice` is told which folders are taken for a site's mirror."""

    def __init__(
        self, names: Sequence[str], base_url: str, out: str, max_bytes: int, notice: Callable[[str], None]
    ) -> None:
        self._paths = [Path(os.path.abspath(os.path.expanduser(name))) for name in names]
        self._base = locate(seed_url(base_url)).url.partition("?")[0].rstrip("/") if base_url else ""
        self._out, self._max_bytes, self._notice = os.path.realpath(out), max_bytes, notice
        if not names:
            raise UsageError("name the files or folders to import")
        for name, path in zip(names, self._paths, strict=True):
            if re.match(r"[a-z0-9]+://", name, re.I):
                raise UsageError("import reads files on this machine: download it first, or crawl the URL")
            if not (name and path.exists()):
                raise UsageError(f"cannot import {name!r}: there is no such file or folder")
            if not (path.is_dir() or path.is_file()):
                raise UsageError(f"cannot import {name}: it is a pipe or a device; save it as a file first")
            if os.path.realpath(path) == self._out:
                raise UsageError(f"{name} is to be imported, so --out must be another folder")

    def __iter__(self) -> Iterator[Found]:
        for path in self._paths:
            if path.is_dir():
                yield from self._folder(path, self._base, may_be_mirror=2)
            else:
                yield from self._file(path, self._base)

    def _folder(self, folder: Path, url: str, may_be_mirror: int) -> Iterator[Found]:
        """`url` is the folder's, if it has one. A mirror is looked for `may_be_mirror` levels down."""
        if os.path.realpath(folder) == self._out:
            return
        if not url and may_be_mirror > 0 and (url := _mirrored_origin(folder)):
            self._notice(f"taking {_shown(folder)} for a mirror of {url}/; --base-url names another")
        try:
            paths = sorted(path for path in folder.iterdir() if not _CLUTTER.search(path.name))
        except OSError:
            yield Skipped(Skip.DAMAGED, _shown(folder))
            return
        for path in paths:
            if os.path.isfile(path):
                yield from self._file(path, url)
            elif os.path.isdir(path) and not path.is_symlink():
                yield from self._folder(path, url and f"{url}/{_quoted(path.name)}", may_be_mirror - 1)

    def _file(self, path: Path, folder_url: str) -> Iterator[Found]:
        try:
            with open(path, "rb") as file:
                is_warc = _WARC_NAME.search(path.name) or begins_with_record(file)
            if is_warc:
                yield from warc_captures(path, _shown(path), self._max_bytes)
            elif not (folder_url and path.name == "robots.txt"):
                yield self._document(path, folder_url)
        except OSError:
            yield Skipped(Skip.DAMAGED, _shown(path))

    def _document(self, path: Path, folder_url: str) -> Capture | Skipped:
        name = _shown(path)
        if (content_type := _content_type(path.name, bool(folder_url))) is None:
            return Skipped(Skip.NO_PAGE, name)
        with open(path, "rb") as file:
            body, date = file.read(self._max_bytes + 1), min(path.stat().st_mtime, time.time())
        url, *aliases = _urls(folder_url, path.name, body) if folder_url else [_file_url(path)]
        headers = [(b"Content-Type", content_type.encode())] if content_type != _UNKNOWN else []
        cut = "length" if len(body) > self._max_bytes else ""
        exchange = Exchange(url, [], 200, "OK", [(b"Content-Type", content_type.encode())], body, "", cut)
        if not is_document(exchange):
            return Skipped(Skip.NO_PAGE, name)
        exchange.headers = [*headers, (b"Last-Modified", formatdate(date, usegmt=True).encode())]
        exchange.body = body[: self._max_bytes]
        return Capture(exchange, date, Worth.of(exchange), name, aliases=tuple(aliases))


def _content_type(name: str, is_of_site: bool) -> str | None:
    """None for a file that is no document by its name. A site's file may have a query in its name."""
    for spelling in (name, name.partition("?")[0]) if is_of_site else (name,):
        if known := _TYPES.get(os.path.splitext(spelling)[1].lower()):
            return known
    return None if os.path.splitext(spelling)[1].lower() in mimetypes.types_map else _UNKNOWN


def _file_url(path: Path) -> str:
    return locate(f"http://{FILES_HOST}{_quoted(str(path))}").url


def _urls(folder_url: str, name: str, body: bytes) -> list[str]:
    """The URLs that a site's file may stand for, the likeliest first. The page's own word counts most."""
    stem, asks, query = name.partition("?")
    plain = _quoted(stem) + asks + quote(os.fsencode(query), safe=_IN_PATH + "?%")
    bare = re.sub(r"^index\.html(?=\?|$)", "", plain).removesuffix(".html")
    is_bare = stem == "index.html" or _ADJUSTED.search(name)
    names = [bare, plain] if is_bare else [plain, bare]
    urls = [f"{folder_url}/{name}" for name in (*names, _quoted(name))] + [folder_url] * (not bare)
    head = body[:_GLANCE]
    urls[:2] = sorted(urls[:2], key=lambda url: f'"{url}"'.encode() not in head)
    scheme, _, _ = folder_url.partition(":")
    twins = [("http" if scheme == "https" else "https") + url.removeprefix(scheme) for url in urls]
    return list(dict.fromkeys(locate(url).url for url in (*urls, *twins)))


def _mirrored_origin(folder: Path) -> str:
    """The site of a folder that is named after a host, as wget names them, and has HTML. Else nothing."""
    if not (named := _HOST.fullmatch(folder.name)):
        return ""
    name, port = named.groups()
    is_local = name == "localhost" or is_ip(name)
    scheme = "http" if is_local or port else "https"
    address = resolve(f"{scheme}://{name}{f':{port}' if port else ''}/", "about:blank")
    # A URL parser reads "2024" and "1.2" as addresses too, and then spells them otherwise.
    if address is None or host_name(address.host) != name or not (is_local or has_public_suffix(name)):
        return ""
    return address.origin if next(folder.rglob("*.htm*"), None) else ""


def _quoted(name: str) -> str:
    return quote(os.fsencode(name), safe=_IN_PATH)


def _shown(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")
