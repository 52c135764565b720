"""Who may use the interface: the Host check, the token, same-origin changes and the content policy."""

import hmac
import ipaddress
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from scenthound.errors import UsageError

TOKEN_VARIABLE = "SCENTHOUND_TOKEN"
SHORTEST_TOKEN = 12
COOKIE = "scenthound"

#: Even if crawled text escaped its quoting, a browser would neither run it nor load anything for it.
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Access:
    """Decides by its Host header and token whether a request may use the interface."""

    def __init__(self, address: str, token: str = "", names: Iterable[str] = ()) -> None:
        """The rules for a server that listens on `address`, and that is also known by `names`."""
        self._names = {_host_name(name) for name in names} - {""}
        self._loopback = is_loopback(address)
        self._token = token.strip()
        # A name of its own means that a proxy passes other machines' requests on to loopback.
        self.is_remote = not (self._loopback and all(map(is_loopback, self._names)))
        if not self._token and self.is_remote:
            cause = "--allow-host" if self._loopback else f"listening on {address or 'every address'}"
            raise UsageError(f"{cause} lets other machines in: set a token in {TOKEN_VARIABLE}")
        if self._token and len(self._token) < SHORTEST_TOKEN:
            raise UsageError(
                f"{TOKEN_VARIABLE} is too easy to guess: use {SHORTEST_TOKEN} characters or more"
            )
        self._names.add(address.lower())

    def knows_host(self, header: str) -> bool:
        """Whether a Host header names this server.

        Another site can point its own name at this machine, but it cannot be an IP address.
        """
        name = _host_name(header)
        if name and (name in self._names or is_loopback(name)):
            return True
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
        return not self._loopback

    def admits(self, authorization: str, cookie: str) -> bool:
        scheme, _, bearer = authorization.partition(" ")
        if not self._token or (scheme.lower() == "bearer" and self.is_token(bearer)):
            return True
        return _same(cookie, self.cookie)

    def is_token(self, text: str) -> bool:
        return _same(text.strip(), self._token)

    @property
    def has_token(self) -> bool:
        return bool(self._token)

    def cookie_name(self, host: str, port: int) -> str:
        """That for a server on `port` that was asked for as `host`.

        A browser sends a host's cookies to all its ports, so each server there needs a name of its own.
        """
        mark = hmac.new(_bytes(self._token), _bytes(f"{host.lower()} {port}"), "sha256").hexdigest()
        return f"{COOKIE}-{mark[:12]}"

    @property
    def cookie(self) -> str:
        """What a browser keeps in place of the token."""
        return hmac.new(_bytes(self._token), b"signed in", "sha256").hexdigest()


def is_same_origin(headers: Mapping[str, str]) -> bool:
    """Whether one of the interface's own pages sent the request. Browsers let no page forge these."""
    if "Sec-Fetch-Site" in headers:
        return headers["Sec-Fetch-Site"] == "same-origin"
    host = headers.get("Host", "").lower()
    return headers.get("Origin", "").lower() in (f"http://{host}", f"https://{host}")


def _host_name(header: str) -> str:
    try:
        return "" if "@" in header else (urlsplit(f"//{header}").hostname or "")
    except ValueError:
        return ""


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(_bytes(given), _bytes(expected))
