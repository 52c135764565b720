"""One GET at a time, within the limits, past the guard, and with no secret in what is returned."""

import asyncio
import os
import ssl
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from types import MappingProxyType
from typing import TypeVar, cast

import aiohttp
from yarl import URL

from scenthound.extract.formats import format_of
from scenthound.fetching.connections import (
    Connector,
    CookieJar,
    RefusedAddressError,
    Resolver,
    Response,
    connected_anew,
    trust,
)
from scenthound.fetching.fetcher import FetchError, MakeRoom, ProxyError
from scenthound.fetching.leniency import HEAD_LIMIT
from scenthound.fetching.memory import SMALL
from scenthound.fetching.tls_advice import failed_handshake, refused_certificate
from scenthound.options import Options
from scenthound.outcomes import Outcome
from scenthound.records import Exchange
from scenthound.web import codings
from scenthound.web.access import Access
from scenthound.web.guard import Guard, is_ip, look_up
from scenthound.web.proxies import Proxies, Proxy
from scenthound.web.urls import FILES_HOST, Address, host_name, locate
from scenthound.web.user_agent import user_agent_header

Amount = TypeVar("Amount")

HEADER_COUNT_LIMIT = 1000
GLANCE = 2**16  # a download that is plainly no document ends here

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_SECRET = frozenset({"cookie", "authorization", "proxy-authorization"})
_PROXIED_LOOKUP_TIME = 2.0


class HttpFetcher:
    """The `Fetcher` for plain HTTP. It may be made anywhere, and is then used on one event loop."""

    def __init__(self, options: Options, guard: Guard, look_up: Callable[[str], list[str]] = look_up) -> None:
        self.access = Access(options)
        self._options = options
        self._proxies = Proxies(options.proxy)
        self._resolver = Resolver(guard, look_up)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}  # by whether it is for proxies

    async def fetch(
        self,
        url: str,
        headers: Mapping[str, str] = MappingProxyType({}),
        limit: int | None = None,
        proxy: Proxy | None = None,
        make_room: MakeRoom | None = None,
        delay: float = 0.0,
    ) -> Exchange:
        address = locate(url)
        if address.host == FILES_HOST:
            raise FetchError(Outcome.OUT_OF_SCOPE, "it stands for an imported file, and is never requested")
        proxy = proxy or self._proxies.for_address(address)
        secrets = self.access.headers_for(address)
        deadline = asyncio.timeout(self._options.timeout)
        response = None
        chunks: list[bytes] = []
        try:
            async with deadline:
                await self._check(host_name(address.host), proxy)
                while (response := await self._request(address, {**headers, **secrets}, proxy)) is None:
                    await _off_the_clock(deadline, asyncio.sleep, delay)
                if proxy and response.status == 407:
                    raise aiohttp.ClientHttpProxyError(response.request_info, (), status=407)
                wait = partial(_off_the_clock, deadline, make_room) if make_room else None
                truncated = "" if await self._read(response, chunks, limit, wait) else "length"
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
            if not deadline.expired():
                raise _explained(error, proxy) from None
            # An error page or a redirect has said all that matters, even with no byte of its body.
            if response is None or (response.status == 200 and not chunks):
                raise FetchError(Outcome.TIMEOUT, f"no answer in {self._options.timeout:g} s") from None
            truncated = "time"
        except RefusedAddressError as error:
            raise FetchError(Outcome.PRIVATE_ADDRESS, str(error)) from None
        finally:
            if response is not None:
                response.close()  # one that was read to its end has given its connection back already
        hidden = _SECRET.union(map(str.lower, secrets)) if secrets else _SECRET
        sent = response.request_info.headers.items()
        return Exchange(
            address.url,
            [(name.encode(), _bytes(value)) for name, value in sent if name.lower() not in hidden],
            response.status,
            _bytes(response.reason or "").decode(errors="replace"),
            [
                (name, b"[removed]" if lower.startswith(b"set-cookie") else value)
                for name, value in response.raw_headers
                if (lower := name.lower()) != b"transfer-encoding"
            ],
            b"".join(chunks),
            "" if proxy else response.peer,
            truncated,
        )

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()
        await self._resolver.close()

    async def address_of(self, name: str) -> str | None:
        """The address that a request to this host would go to, if that is quick to find."""
        with suppress(OSError, RefusedAddressError):
            async with asyncio.timeout(_PROXIED_LOOKUP_TIME):
                return min(await self._resolver.permitted(name))
        return None

    async def _check(self, name: str, proxy: Proxy | None) -> None:
        """Apply the guard where aiohttp will not ask our resolver."""
        if is_ip(name):
            await self._resolver.permitted(name)
        elif proxy:
            # The proxy looks the name up again, and may know names that we cannot resolve.
            with suppress(OSError):
                await asyncio.wait_for(self._resolver.permitted(name), _PROXIED_LOOKUP_TIME)

    async def _request(
        self, address: Address, headers: dict[str, str], proxy: Proxy | None
    ) -> Response | None:
        """None if an idle connection was used, which the server may have given up before it saw this."""
        session = self._sessions.get(bool(proxy)) or self._new_session(bool(proxy))
        secure = address.origin.startswith("https")
        # With the query inside the path, yarl changes nothing: it would drop a final "?".
        url = URL.build(
            scheme="https" if secure else "http", authority=address.host, path=address.path, encoded=True
        )
        tunnel_headers = None
        if proxy and secure:
            tunnel_headers = proxy.headers
        elif proxy:
            headers |= proxy.headers
        connected_anew.set(False)
        try:
            response = await session.get(
                url,
                headers=headers,
                allow_redirects=False,
                ssl=self._trust if secure or (proxy and proxy.url.startswith("https")) else True,
                proxy=proxy.url if proxy else None,
                proxy_headers=tunnel_headers,
            )
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError):
            if connected_anew.get():
                raise
            return None
        return cast(Response, response)

    async def _read(
        self, response: Response, chunks: list[bytes], limit: int | None, make_room: MakeRoom | None
    ) -> bool:
        """Append the body to `chunks`, and return whether that is all of it."""
        room = self._options.max_bytes if limit is None else limit
        size, glanced = 0, limit is not None
        while chunk := await response.content.readany():
            chunks.append(chunk[: room - size])
            size += len(chunk)
            if size > room:
                return False
            if size > GLANCE and not glanced and not response.content.at_eof():
                if _is_no_document(response, b"".join(chunks)):
                    return False
                glanced = True
            if size > SMALL and make_room:
                await make_room(min(room, response.content_length or room))
                make_room = None
        return True

    def _new_session(self, proxied: bool) -> aiohttp.ClientSession:
        other = self._sessions.get(not proxied)
        session = self._sessions[proxied] = aiohttp.ClientSession(
            # The user chose the proxy, so its own address is not the guard's business.
            connector=Connector(None if proxied else self._resolver),
            headers={
                "User-Agent": user_agent_header(self._options),
                "Accept": _ACCEPT,
                "Accept-Encoding": codings.ACCEPTED,
            },
            cookie_jar=other.cookie_jar if other else CookieJar(),
            response_class=Response,
            timeout=aiohttp.ClientTimeout(),
            auto_decompress=False,
            max_line_size=HEAD_LIMIT,
            max_field_size=HEAD_LIMIT,
            max_headers=HEADER_COUNT_LIMIT,
        )
        # aiohttp would send a request twice, with no delay, to a server that hangs up on it.
        session._retry_connection = False
        return session

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        return trust()


async def _off_the_clock(
    deadline: asyncio.Timeout, wait: Callable[[Amount], Awaitable[None]], amount: Amount
) -> None:
    clock, due = asyncio.get_running_loop().time, deadline.when()
    assert due is not None
    left = due - clock()
    deadline.reschedule(None)
    await wait(amount)
    deadline.reschedule(clock() + left)


def _bytes(header: str) -> bytes:
    return header.encode(errors="surrogateescape")


def _is_no_document(response: Response, start: bytes) -> bool:
    """Only if both its type and its bytes say so, since servers mislabel."""
    if response.content_type.startswith("text/") or response.content_type.endswith(("xml", "pdf")):
        return False
    if "Content-Encoding" in response.headers:
        return response.content_type.startswith(("image/", "audio/", "video/", "font/"))
    return b"\0" in start[:1024] and format_of(start, response.content_type) is None


def _explained(error: Exception, proxy: Proxy | None) -> FetchError:
    """In our own words: aiohttp's messages can quote a request's headers."""
    if proxy and isinstance(error, aiohttp.ClientHttpProxyError) and error.status == 407:
        advice = "give --proxy its user name and password"
        return ProxyError(Outcome.CONNECTION_ERROR, f"the proxy {proxy.url} answers 407 ({advice})")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return FetchError(Outcome.CONNECTION_ERROR, f"the proxy answered {error.status}")
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return FetchError(Outcome.TLS_ERROR, refused_certificate(error.certificate_error))
    if isinstance(error, aiohttp.ClientSSLError):
        return FetchError(Outcome.TLS_ERROR, failed_handshake(error.os_error))
    if proxy and isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientConnectorDNSError):
        return ProxyError(Outcome.CONNECTION_ERROR, f"the proxy {proxy.url} cannot be reached")
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return FetchError(Outcome.DNS_ERROR, f"{error.host}: {error.os_error.strerror or 'no address'}")
    if isinstance(error, aiohttp.ServerDisconnectedError):
        detail = "the server hung up without an answer"
    elif isinstance(error, aiohttp.ClientPayloadError):
        detail = "the response broke off before its end"
    elif isinstance(error, OSError):
        detail = os.strerror(error.errno).lower() if error.errno else "the connection failed"
    elif isinstance(error, ValueError):
        detail = "the request cannot be written as HTTP"
    else:
        detail = "the answer is not HTTP, or its headers are past the limits"
    return FetchError(Outcome.CONNECTION_ERROR, detail)
