"""A judge behind the OpenAI chat-completions protocol, as Ollama, llama.cpp and vLLM also speak it.

Requests and errors follow the documentation of OpenAI, Ollama and vLLM, and were checked against a running
llama.cpp server, which with one model accepts any name for it.
"""

import asyncio
import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, NamedTuple

import aiohttp
import msgspec
from ada_url import URL

from scenthound import __version__
from scenthound.asking.contract import TIMEOUT, NoAnswerError
from scenthound.asking.prompt import question
from scenthound.asking.replies import read_answer
from scenthound.errors import UsageError
from scenthound.fetching.connections import trust
from scenthound.fetching.failures import THROTTLING, retry_after
from scenthound.records import Record
from scenthound.relevance.topic import Description
from scenthound.store.questions import Result
from scenthound.web.guard import seed_classes
from scenthound.web.proxies import Proxies
from scenthound.web.urls import locate

KEY = "SCENTHOUND_JUDGE_KEY"
ROUTE = "/chat/completions"
#: Seconds for the check at the start. A server that is slower is given the benefit of the doubt.
CHECK_TIMEOUT = 5.0
MAX_REPLY_BYTES, MAX_SHOWN = 2**20, 200
#: Sent unless the server refuses them, as OpenAI does for its reasoning models. The limit ends a model
#: that rambles, and leaves room for one that reasons.
PARAMETERS = {"temperature": 0, "max_tokens": 4096}


class Reply(NamedTuple):
    """An HTTP response, with its JSON object if it has one."""

    status: int
    headers: Mapping[str, str]
    content: dict[str, Any]

    @property
    def error(self) -> str:
        """Ollama's is text, OpenAI's and llama.cpp's an object, and older vLLM's is at the top level."""
        error = self.content.get("error") or self.content
        found = error.get("message") or error.get("detail") if isinstance(error, dict) else error
        return str(found or "")

    @property
    def is_out_of_credit(self) -> bool:
        return self.status == 402 or (self.status == 429 and "insufficient_quota" in str(self.content))

    @property
    def text(self) -> str | None:
        """What the model wrote, without any reasoning that is given apart. None if it is no completion."""
        try:
            content = self.content["choices"][0]["message"].get("content") or ""
            if isinstance(content, list):
                return "".join(part["text"] for part in content if part.get("type") == "text")
        except (LookupError, TypeError, AttributeError):
            return None
        return str(content)


class ChatJudge(msgspec.Struct, tag=True):
    """One model on one server. The key is read from the environment for each request, and never held."""

    url: str  # with the route
    name: str
    parameters: dict[str, int] = msgspec.field(default_factory=PARAMETERS.copy)

    @classmethod
    def at(cls, base: str, model: str) -> "ChatJudge":
        """`base` may end in the route or before it. A bare host gets /v1."""
        url = URL(base) if URL.can_parse(base) else None
        if url is None or url.protocol not in ("http:", "https:"):
            raise UsageError("--judge takes a server's URL, such as http://localhost:11434/v1")
        if url.username or url.password:
            raise UsageError(f"--judge takes a URL without a password: put the key in {KEY}")
        if not re.fullmatch(r"[ -~]*", _key()):
            raise UsageError(f"{KEY} has characters that cannot be part of a key")
        path = url.pathname.rstrip("/") or "/v1"
        return cls(f"{url.origin}{path.removesuffix(ROUTE)}{ROUTE}{url.search}", model)

    def check(self) -> None:
        """Raise `UsageError` for a wrong URL, model or key. No page is sent, and a busy server passes."""
        if not self.name.strip():
            raise UsageError(f"--judge needs --judge-model, one of the server's models{self._models()}")
        try:
            reply = self._complete("Reply with one word: yes.", CHECK_TIMEOUT, max_tokens=16)
        except NoAnswerError as error:
            if error.result is Result.REFUSED:
                raise UsageError(str(error)) from None
            return
        if mistake := self._mistake(reply):
            hint = self._models() if reply.status in (400, 404) else ""
            raise UsageError(mistake + hint)
        if reply.status == 200 and reply.text is None and not reply.error:
            raise UsageError(f"{self._place} does not answer with a chat completion: check --judge")

    def ask(self, page: Record, topic: Description) -> bool:
        reply = self._complete(question(page, topic), TIMEOUT)
        if mistake := self._mistake(reply):
            raise NoAnswerError(Result.REFUSED, mistake, lasting=True)
        if reply.is_out_of_credit:
            raise NoAnswerError(Result.REFUSED, _described(reply), lasting=True)
        if reply.status in THROTTLING:
            raise NoAnswerError(Result.REFUSED, _described(reply), retry_after(reply.headers))
        if reply.status != 200 or reply.text is None:
            raise NoAnswerError(Result.FAILED, _described(reply))
        if (answer := read_answer(reply.text)) is None:
            raise NoAnswerError(Result.UNCLEAR, f"it replied {_shown(reply.text)[:60]!r}")
        return answer

    @property
    def _place(self) -> str:
        """The URL without its query, which may hold a secret."""
        return self.url.partition("?")[0]

    def _mistake(self, reply: Reply) -> str:
        """What the user has to correct, if the reply shows it. Some hosted services answer 400 for all."""
        error = reply.error.lower() if reply.status == 400 else ""
        if reply.status == 401 or re.search(r"api.?key", error) or _is_forbidden(reply):
            remedy = f"refuses the key in {KEY}" if _key() else f"wants a key in {KEY}"
            return f"{self._place} {remedy} ({_described(reply)})"
        is_unknown = re.search(r"(invalid|unknown|valid|no such) model|model.*not (found|exist)", error)
        if is_unknown or (reply.status == 404 and "model" in reply.error.lower()):
            return f"{self._place} has no model {self.name!r} ({_described(reply)})"
        if reply.status in (404, 405, 501) or 300 <= reply.status < 400:
            return f"{self._place} takes no chat completions ({_described(reply)}): check --judge"
        return ""

    def _models(self) -> str:
        with suppress(NoAnswerError, LookupError, TypeError):
            listed = _request(self.url.replace(ROUTE, "/models"), None, CHECK_TIMEOUT).content["data"]
            if names := ", ".join(model["id"] for model in listed):
                return f"; it has {_shown(names)}"
        return ""

    def _complete(self, message: str, timeout: float, **instead: int) -> Reply:
        while True:
            parameters = {name: instead.get(name, value) for name, value in self.parameters.items()}
            body = {"model": self.name, "messages": [{"role": "user", "content": message}], **parameters}
            reply = _request(self.url, body, timeout)
            refused = [name for name in parameters if name in reply.error]
            if reply.status not in (400, 422) or not refused:
                return reply
            for name in refused:
                del self.parameters[name]


def _key() -> str:
    return os.environ.get(KEY, "").strip()


def _is_forbidden(reply: Reply) -> bool:
    """OpenRouter also answers 403 for one page that its moderation flags."""
    return reply.status == 403 and not re.search(r"flagged|moderation", reply.error.lower())


def _shown(text: str) -> str:
    """A server's words as one short line. Some repeat the key, whole or with stars in its middle."""
    text = text.replace(_key(), "…") if _key() else text
    return re.sub(r"[^\s*]+\*{4,}[^\s*]+", "…", " ".join(text.split())[: 2 * MAX_SHOWN])[:MAX_SHOWN]


def _described(reply: Reply) -> str:
    detail = reply.error or ("no chat completion" if reply.status == 200 else "")
    if 300 <= reply.status < 400:
        detail = f"it leads to {reply.headers.get('location', '').partition('?')[0]}"
    return f"status {reply.status}: {_shown(detail)}".rstrip(": .")


def _request(url: str, body: object, timeout: float) -> Reply:
    def send() -> Reply:
        return asyncio.run(_send(url, body, timeout))

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return send()
    with ThreadPoolExecutor(1) as thread:  # as in a notebook
        return thread.submit(send).result()


async def _send(url: str, body: object, timeout: float) -> Reply:
    """Redirects are not followed, so that neither the key nor a page goes anywhere else."""
    address = locate(url)
    headers = {"User-Agent": f"Scenthound/{__version__}"}
    if _key():
        headers["Authorization"] = f"Bearer {_key()}"
    proxy = Proxies(None).for_address(address)
    if proxy and "loopback" in seed_classes([url]):
        proxy = None
    is_tls = url.startswith("https:")
    if proxy and not is_tls:
        headers |= proxy.headers
    try:
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(timeout, connect=timeout / 2)) as session,
            session.request(
                "GET" if body is None else "POST",
                url,
                json=body,
                headers=headers,
                allow_redirects=False,
                ssl=trust() if is_tls else True,
                proxy=proxy.url if proxy else None,
                proxy_headers=proxy.headers if proxy else None,
            ) as response,
        ):
            data = bytearray()
            while len(data) < MAX_REPLY_BYTES and (part := await response.content.readany()):
                data += part
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
        raise NoAnswerError(Result.REFUSED, f"cannot reach {address.origin}: {_cause(error)}") from None
    except aiohttp.ClientHttpProxyError as error:
        raise NoAnswerError(Result.REFUSED, f"the proxy answers {error.status}") from None
    except TimeoutError:
        raise NoAnswerError(Result.FAILED, f"no reply within {timeout:.0f} s") from None
    except (aiohttp.ClientError, OSError) as error:
        raise NoAnswerError(Result.FAILED, f"the reply broke off ({type(error).__name__})") from None
    named = {name.lower(): value for name, value in response.headers.items()}
    return Reply(response.status, named, _object_in(data))


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return str(error.certificate_error)
    if not isinstance(error, aiohttp.ClientConnectorError):
        return "no connection in time"
    if isinstance(error, aiohttp.ClientSSLError | aiohttp.ClientConnectorDNSError) or not error.errno:
        return str(error.strerror or error.os_error)
    return os.strerror(error.errno)


def _object_in(data: bytearray) -> dict[str, Any]:
    try:
        content = msgspec.json.decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return {}
    if isinstance(content, list) and content:  # Gemini's errors
        content = content[0]
    return content if isinstance(content, dict) else {}
