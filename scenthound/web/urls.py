"""URLs as a browser reads them, by the WHATWG standard."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from ada_url import join_url
from xxhash import xxh3_64_intdigest

from scenthound.records import Link
from scenthound.web.normal_form import normal_form, plain_escapes, unified, without_final_dot

URL_LIMIT = 8000  # what RFC 9110 asks every server to accept
#: The host of imported local files. It is never requested, and RFC 6761 keeps it from ever being anyone's.
FILES_HOST = "files.invalid"

_WEB = ("http://", "https://")
_ASCII = bytes(range(128))
_LONGEST_CACHED = 400
_SCHEME = re.compile(r"\s*([a-zA-Z][a-zA-Z0-9+.-]*):")
_PLAIN = re.compile(
    r"(https?://((?:(?!xn--)[a-z0-9-]++\.)++(?!xn--)[a-z]++))((?:/(?:[\w~-][\w.~-]*+)?+)++)", re.ASCII
)
_ROUTE = re.compile(r"[^#]*#([/!][^#\ud800-\udfff]*?)\s*(?:#|$)")
_USER_INFO = re.compile(r"(?<=://)\S{0,999}@")


class Address(NamedTuple):
    """A parsed URL, with the key and the host under which the crawl knows it."""

    url: str  # as it will be requested: without user name, password and fragment
    key: int  # 63 bits of the normal form's hash
    host: str  # the name without a final dot, and the port unless it is the scheme's default
    origin: str
    path: str  # with the query


def locate(url: str) -> Address:
    """Parse an absolute http or https URL, or raise a ValueError that names the cause."""
    address = _cached(url, "about:blank") if len(url) <= _LONGEST_CACHED else _join(url, "about:blank")
    if address is not None:
        return address
    scheme = _SCHEME.match(url)
    if scheme is None:
        cause = "it does not begin with http:// or https://"
    elif scheme[1].lower() in ("http", "https"):
        cause = "its host or port is not valid"
    else:
        cause = "only http and https are fetched"
    raise ValueError(f"{masked(url)[:200]!r} is not a web address: {cause}")


def resolve(href: str, base: str, encoding: str = "utf-8") -> Address | None:
    """Where a link on the page at `base` leads; None unless that is an http or https URL.

    `encoding` is the page's, which a browser also uses for the query.
    """
    if "#" in href:
        href = href[: href.index("#") + 1]
    if encoding != "utf-8" and "?" in href and not href.isascii():
        href = _with_query_in(encoding, href)
    if len(href) > _LONGEST_CACHED:
        return _join(href, base)
    # The cache is asked with no more of the base than matters, so that pages share its entries.
    if href.startswith(_WEB):
        return _cached(href, "about:blank")
    first = href[:1]
    if first == "/":
        return _cached(href, _root_and_folder(base)[0])
    if first == "." or (first.isalnum() and ":" not in href):
        return _cached(href, _root_and_folder(base)[1])
    return _cached(href, base)


def resolve_location(location: bytes, base: str) -> Address | None:
    """Where a Location header leads. Bytes beyond ASCII are kept, whatever encoding they are in."""
    return resolve(quote_from_bytes(location, safe=_ASCII), base)


def route_of(url: str) -> str:
    """The fragment of a URL or an href, if it names a page of an app, as `#/guide` and `#!guide` do."""
    found = _ROUTE.match(url) if "#" in url else None
    return found[1] if found and found[1] not in ("/", "!", "!/") else ""


def with_route(address: Address, route: str) -> Address:
    """The page at a route of this document. It has a key of its own, and is requested as the document is."""
    if not route:
        return address
    route = join_url("http://a/", f"#{route}").partition("#")[2]
    key = _key(f"{address.key}#{plain_escapes(route)}")
    return address._replace(url=f"{address.url}#{route}", key=key)


def locate_page(url: str) -> Address:
    """As `locate`, but a route is kept."""
    return with_route(locate(url), route_of(url))


def link_to(url: str) -> Link:
    address = locate_page(url)
    return Link(address.url, address.key, address.host)


def former_link(url: str) -> Link | None:
    """The key and host that release 0.1.0 gave this spelling of a URL, if they were others than today's.

    What that release stored keeps them, in folders, frontiers and the ids of exports.
    """
    address = locate(url)
    key = _key(normal_form(address.origin, address.path))
    return (
        None
        if key == address.key or route_of(url)
        else Link(address.url, key, address.origin.partition("//")[2])
    )


def host_name(host: str) -> str:
    """A host without its port, and an IPv6 address without its brackets."""
    return host[1 : host.index("]")] if host.startswith("[") else host.partition(":")[0]


def masked(text: str) -> str:
    """Text that may hold a URL, however malformed, without the URL's user name and password."""
    if "@" not in text:
        return text
    if address := _join(text, "about:blank"):
        return address.url if "@" in text.partition("//")[2].partition("/")[0] else text
    return _USER_INFO.sub("", text, 1)


def _join(href: str, base: str) -> Address | None:
    if plain := _plainly_joined(href, base):
        return plain
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    if not url.startswith(_WEB):
        return None
    scheme, _, authority, rest = url.partition("#")[0].split("/", 3)
    host = authority.rpartition("@")[2]
    origin, path = f"{scheme}//{host}", "/" + rest
    key = _key(unified(normal_form(origin, path)))
    return Address(origin + path, key, without_final_dot(host), origin, path)


def _key(form: str) -> int:
    return xxh3_64_intdigest(form.encode()) >> 1


def _plainly_joined(href: str, base: str) -> Address | None:
    """The address, if neither the standard nor the normal form changes it. That is true of most links."""
    url = href = href.removesuffix("#")
    if href[:1] == "/" and href[1:2] != "/" and base.count("/") == 3 and base[-1] == "/":
        url = base[:-1] + href
    elif href[:1].isalnum() and ":" not in href and base.count("/") >= 3 and base[-1] == "/":
        url = base + href
    found = _PLAIN.fullmatch(url)
    if found is None or "id/" in url.lower():  # that may be a session's folder
        return None
    origin, host, path = found.groups()
    return Address(url, _key(url), host, origin, path)


_cached = lru_cache(maxsize=2**14)(_join)


@lru_cache(maxsize=64)
def _root_and_folder(base: str) -> tuple[str, str]:
    try:
        return join_url(base, "/"), join_url(base, ".")
    except ValueError:
        return base, base


def _with_query_in(encoding: str, href: str) -> str:
    from scenthound.web.charsets import encode

    path, _, query = href.partition("?")
    return f"{path}?{quote_from_bytes(encode(query, encoding), safe=_ASCII)}"
