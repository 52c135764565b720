"""The one spelling of URLs that name the same page. It is never requested.

Keys are hashes of it and are stored, so any change here is a change of the stored format.
"""

import re
from string import ascii_letters, digits

_UNRESERVED = frozenset(ascii_letters + digits + "-._~")
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")

_TRACKING = (
    r"utm_\w*|[gd]clid|gclsrc|[gw]braid|gad_source|srsltid|fbclid|msclkid|yclid|ttclid|twclid|igshid"
    r"|li_fat_id|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs(?:tc|sc|fp)|hsctatracking|vero_(?:id|conv)"
    r"|oly_(?:anon|enc)_id|[mp]t?[km]_(?:campaign|kwd|keyword|source|medium|content|cid)"
)
_SESSION = r"jsessionid|phpsessid|aspsessionid\w*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid|cgisessid"
# These names also number real things, such as a conference's sessions, so the value must look random.
_MAYBE_SESSION = r"sid|sess(?:ion)?(?:[_-]?(?:id|key|token))?"
_RANDOM = (
    r"(?=\d*[a-f])[0-9a-f]{8,}|(?=[a-z]*\d+[a-z])[0-9a-z]{8,}|(?=[a-z]*\d)[0-9a-z]{16,}"
    r"|[0-9a-f-]{36}|(?-i:(?=[\w-]*[a-z][A-Z]))(?=[a-z_-]*\d)[\w-]{20,}"
)
_NOISE = rf"(?:{_TRACKING}|{_SESSION})=[^/;]*|(?:{_MAYBE_SESSION})=(?:{_RANDOM})|s=[0-9a-f]{{32}}"

_NOISY_PARAMETER = re.compile(rf"(?:{_TRACKING}|{_SESSION})(?:=.*)?|{_NOISE}", re.IGNORECASE)
_NOISE_IN_PATH = re.compile(rf"[;/](?:{_NOISE})(?=[/;]|$)", re.IGNORECASE)
_SESSION_FOLDER = re.compile(rf"/(?:sid|sessid|session_?id|{_SESSION})/(?:{_RANDOM})(?=/)", re.IGNORECASE)
#: What RFC 3986 wants escaped, and browsers send as it is.
_UNESCAPED = re.compile(r"[\[\]|^{}`\\]|%(?![0-9A-F]{2})")
_FINAL_DOT = re.compile(r"(?<=[^.])\.(?=(?::\d+)?$)")
_UNEVEN = re.compile(r"[?\[\]|^%]|\.[:/]")
_COOKIELESS_ASP_NET = re.compile(r"/\((?:[A-Z]\([\w-]+\))+\)(?=/)")


def normal_form(origin: str, path: str) -> str:
    """Both parts are as the WHATWG standard writes them, and `path` includes the query."""
    if "%" in path:
        path = plain_escapes(path)
    path, _, query = path.partition("?")
    if "=" in path:
        path = _NOISE_IN_PATH.sub("", path) or "/"
    if "id/" in path.lower():
        path = _SESSION_FOLDER.sub("", path)
    if "/(" in path:
        path = _COOKIELESS_ASP_NET.sub("", path)
    if query:
        kept = [part for part in query.split("&") if part and not _NOISY_PARAMETER.fullmatch(part)]
        # By name alone: the order of one name's values can matter.
        kept.sort(key=lambda part: part.partition("=")[0])
        if kept:
            return f"{origin}{path}?{'&'.join(kept)}"
    return origin + path


def unified(form: str) -> str:
    """A normal form less the differences that release 0.1.0 took for other pages. See `urls.former_link`."""
    if not _UNEVEN.search(form):
        return form
    scheme, _, host, rest = form.split("/", 3)
    path, _, query = _UNESCAPED.sub(lambda sign: f"%{ord(sign[0]):02X}", rest).partition("?")
    parts = [part if "=" in part else f"{part}=" for part in query.split("&") if part.strip("=")]
    # One without a name counts only if it is the whole query.
    named = [part for part in parts if part[0] != "="] or parts
    named.sort(key=lambda part: part.partition("=")[0])
    return f"{scheme}//{without_final_dot(host)}/{path}{'?' * bool(named)}{'&'.join(named)}"


def without_final_dot(host: str) -> str:
    return _FINAL_DOT.sub("", host) if host.endswith(".") or ".:" in host else host


def plain_escapes(path: str) -> str:
    """Undo the escapes that RFC 3986 calls needless, and write the others in upper case."""
    return _ESCAPE.sub(_plain_escape, path)


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    return character if character in _UNRESERVED else escape[0].upper()
