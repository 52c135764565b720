"""A user's text file, however an editor or a spreadsheet saved it."""

import codecs
import sys
from pathlib import Path

from scenthound.errors import UsageError
from scenthound.web.charsets import decode
from scenthound.web.codings import gunzipped

FILE_LIMIT = 2**28

_NOT_TEXT = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"{\\rtf": "rich text",
    b"%PDF-": "a PDF",
}


def read_text(path: str | Path) -> str:
    """The file's text with "\\n" for line ends, whatever the locale. The path "-" is standard input."""
    data, cut = gunzipped(_read(path), FILE_LIMIT)
    if cut or len(data) > FILE_LIMIT:
        raise UsageError(f"{path} is larger than {FILE_LIMIT >> 20} MiB, or is damaged gzip")
    for magic, kind in _NOT_TEXT.items():
        if data.startswith(magic):
            raise UsageError(f"{path} is {kind}; save it as plain text or CSV")
    text = _decoded(data).rstrip("\0\x1a")
    if "\0" in text:
        raise UsageError(f"{path} is not a text file")
    # Files that were joined with `cat` have a byte-order mark at each seam.
    return text.replace("\ufeff", "").replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _read(path: str | Path) -> bytes:
    try:
        if str(path) == "-":
            return sys.stdin.buffer.read(FILE_LIMIT + 1)
        with Path(path).expanduser().open("rb") as file:
            return file.read(FILE_LIMIT + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def _decoded(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", "replace")
    # UTF-16 without a mark shows in the zero half of each ASCII character.
    even, odd = data[0:512:2], data[1:512:2]
    for zeros, others, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2 and others.count(0) <= len(others) / 10:
            return data.decode(encoding, "replace")
    return decode(data, "text/plain")[0]
