"""Bytes to text as a browser does it: the byte-order mark, then the header, then meta, then detection."""

import codecs
import re
from functools import cache

import webencodings

META_LIMIT = 2**16  # how far into a page a declaration is looked for
_SAMPLE = 2**15

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
# On the web these names stand for supersets of Python's codecs of the same name.
_SUPERSETS = {"gbk": "gb18030", "big5": "big5hkscs", "shift_jis": "cp932", "euc-kr": "cp949"}
# Python's cp1252 refuses five bytes that browsers read as control characters.
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
# What detection may answer. Of those that fit equally well, the first wins.
_DETECTABLE = (
    *("windows-1252", "windows-1251", "windows-1250", "shift_jis", "euc-jp", "euc-kr", "gbk", "big5"),
    *("iso-8859-2", "koi8-r", "windows-1253", "windows-1254", "windows-1255", "windows-1256"),
    *("windows-1257", "windows-874"),
)

_CHARSET = re.compile(r"""charset\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;"'][^\s;]*))""", re.I | re.A)
_ATTRIBUTE = rb"""[\s/]*+([^\s/>][^\s/>=]*+)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|([^\s>]*+)))?"""
_ATTRIBUTES = re.compile(_ATTRIBUTE)
# Each branch runs to its end or the document's and never backs up, so a scan is linear.
_MARKUP = re.compile(
    rb"<!(?=--)(?:.*?-->|.*)"
    rb"|<(?:(?P<meta>meta)(?=[\s/])|/?[a-z][^\s>]*+)(?P<attributes>(?:%b)*+)[\s/]*+(?P<end>>?)"
    rb"|<[!/?][^>]*+" % re.sub(rb"\((?!\?)", b"(?:", _ATTRIBUTE),
    re.I | re.S,
)
_XML_DECLARATION = re.compile(rb"""\s{0,99}<\?xml[^>]{0,99}?encoding\s*=\s*["']([\w.:-]+)""")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_RUNS_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")
_EUC_KANA = re.compile(rb"\xa4[\xa2-\xf3](?![\x40-\x7e])")
_TAG = re.compile(rb"<[^<>]*>")


def decode(body: bytes, content_type: str) -> tuple[str, str]:
    """The text, and the WHATWG name of the encoding that it was in. Never fails."""
    for mark, name in _MARKS.items():
        if body.startswith(mark):
            return _decode(body[len(mark) :], name), name
    plain = content_type.lstrip().lower().startswith("text/plain")
    encoding = _charset_in(content_type) or (None if plain else _declared(body)) or _detected(body)
    return _decode(body, encoding), encoding


def is_verbatim(body: bytes, text: str, encoding: str) -> bool:
    """Whether the body is surely just what its decoded text would be in UTF-8."""
    return encoding == "utf-8" and not body.startswith(codecs.BOM_UTF8) and "\ufffd" not in text


def encode(query: str, encoding: str) -> bytes:
    """A URL's query as a browser sends it from a page in that encoding."""
    name = _named(encoding)
    if name is None or name.startswith("utf-") or name == "replacement":
        return query.encode(errors="replace")
    codec = _codec(name)
    return b"".join(codec.encode(one, "ignore")[0] or b"%%26%%23%d%%3B" % ord(one) for one in query)


def _decode(body: bytes, encoding: str) -> str:
    if encoding == "windows-1252":
        return codecs.charmap_decode(body, "replace", _WINDOWS_1252)[0]
    return _codec(encoding).decode(body, "replace")[0]


@cache
def _codec(encoding: str) -> codecs.CodecInfo:
    if encoding in _SUPERSETS:
        return codecs.lookup(_SUPERSETS[encoding])
    codec: codecs.CodecInfo = webencodings.lookup(encoding).codec_info
    return codec


def _named(label: str) -> str | None:
    encoding = webencodings.lookup(label) if label.isascii() else None
    return None if encoding is None else str(encoding.name)


def _charset_in(content_type: str) -> str | None:
    found = _CHARSET.search(content_type)
    return _named(found[1] or found[2] or found[3] or "") if found else None


def _declared(body: bytes) -> str | None:
    head = body[:META_LIMIT]
    encoding = _in_meta(head) if b"charset" in head.lower() else None
    if encoding is None and (declaration := _XML_DECLARATION.match(head)):
        encoding = _named(declaration[1].decode())
    if encoding in ("utf-16le", "utf-16be"):
        return "utf-8"  # in real UTF-16 the declaration could not have been read
    return "windows-1252" if encoding == "x-user-defined" else encoding


def _in_meta(head: bytes) -> str | None:
    for tag in _MARKUP.finditer(head):
        if not (tag["meta"] and tag["end"]):
            continue
        values: dict[bytes, str] = {}
        for name, *spellings in _ATTRIBUTES.findall(tag["attributes"]):
            values.setdefault(name.lower(), b"".join(spellings).decode("latin-1"))
        encoding = None
        if b"charset" in values:
            encoding = _named(values[b"charset"])
        elif values.get(b"http-equiv", "").lower() == "content-type":
            encoding = _charset_in(values.get(b"content", ""))
        if encoding:
            return encoding
    return None


def _detected(body: bytes) -> str:
    if body.isascii():
        return "iso-2022-jp" if b"\x1b$B" in body else "windows-1252"
    # A cut at the end, or a stray byte among many good characters, is still UTF-8.
    text = codecs.utf_8_decode(body, "replace", False)[0]
    good = len(text) - len(text.encode("ascii", "ignore")) - (bad := text.count("\ufffd"))
    if good > 4 * bad:
        return "utf-8"
    first = _BEYOND_ASCII.search(body)
    start = max(0, first.start() - 1024) if first else 0
    return _guessed(_TAG.sub(b" ", body[start : start + _SAMPLE]))


def _guessed(sample: bytes) -> str:
    if _looks_western(sample):
        return "windows-1252"
    if len(_EUC_KANA.findall(sample)) > len(_BEYOND_ASCII.findall(sample)) / 8:
        return "euc-jp"  # GBK has the kana at the same codes, and would be taken for it
    from charset_normalizer import from_bytes

    if len(sample) > _SAMPLE // 8:
        sample = sample[:-2].rstrip(bytes(range(0x40, 0x100))) or sample  # not in mid-character
    names = {_codec(name).name: name for name in _DETECTABLE}
    matches = from_bytes(sample, cp_isolation=list(names), preemptive_behaviour=False)
    if (best := matches.best()) is None:
        return "windows-1252"
    fitting = {
        codecs.lookup(codec).name
        for match in matches
        if (match.chaos, match.coherence) == (best.chaos, best.coherence)
        for codec in match.could_be_from_charset
    }
    return next((name for codec, name in names.items() if codec in fitting), "windows-1252")


def _looks_western(sample: bytes) -> bool:
    """Whether the bytes read well as Windows-1252.

    Statistics mistake a few accents for other alphabets, so the usual case is settled first.
    """
    runs = _RUNS_BEYOND_ASCII.findall(sample)
    beyond_ascii = b"".join(runs)
    if len(beyond_ascii) > 1.5 * len(runs) + 2:
        return False
    # Read as Western, the commonest letters of Czech, Polish and Turkish come out as these.
    odd = sum(beyond_ascii.count(byte) for byte in "¹³¾¿±¶¼ìøðþýšœžŸ".encode("cp1252"))
    return odd <= 0.15 * len(beyond_ascii) + 1
