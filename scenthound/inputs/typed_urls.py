"""URLs as people type and paste them."""

import re

from scenthound.web.guard import is_ip
from scenthound.web.urls import host_name, locate, locate_page

_WRAPPING = " \t\n\xa0\u200b\u200e\u200f\u202f\u3000\"'“”„‘’«»<>`"
_LINK = re.compile(r'=HYPERLINK\("([^"]+)".*\)|="([^"]+)"|\[[^\]]*\]\((\S+)\)', re.IGNORECASE)
_BARE_HOST = re.compile(
    r"(?://)?(?:(?:(?:[\w-]+\.)+(?:[^\W\d_]{2,}|xn--[\w-]+)\.?|localhost|\d+\.\d+\.\d+\.\d+|\[[0-9a-f:.]+\])"
    r"(?::\d+)?|[^\W\d][\w.-]*:\d{2,5})(?:[/?#].*)?",
    re.IGNORECASE,
)
_LOCAL_NAME = re.compile(r"(?:^|\.)(?:localhost|local|test|internal|lan)$")


def has_scheme(text: str) -> bool:
    return _unwrapped(text)[:8].lower().startswith(("http://", "https://"))


def typed_url(text: str) -> str:
    """The absolute URL that is meant, with any user name and password. Raises ValueError with the cause."""
    text = _unwrapped(text)
    if not has_scheme(text) and _BARE_HOST.fullmatch(text):
        text = text.removeprefix("//")
        host = locate(f"http://{text}").host
        name = host_name(host)
        port = re.match(r"[^/?#]*:(\d+)(?:[/?#]|$)", text)
        secure = port[1] in ("443", "8443") if port else not (is_ip(name) or _LOCAL_NAME.search(name))
        text = f"{'https' if secure else 'http'}://{text}"
    address = locate_page(text)
    return text if re.match(r"[^/]*//[^/?#]*@", text) else address.url


def url_in(text: str) -> str | None:
    """As `typed_url`, but None if the text is not a URL."""
    try:
        return typed_url(text) if "." in text or ":" in text or "localhost" in text else None
    except ValueError:
        return None


def _unwrapped(text: str) -> str:
    text = text.strip()
    if link := _LINK.fullmatch(text):
        text = link[1] or link[2] or link[3]
    bare = text.lstrip(_WRAPPING)
    # A URL may end in an apostrophe, so one goes only if something opened it.
    return bare.rstrip(_WRAPPING if bare != text else _WRAPPING.replace("'", ""))
