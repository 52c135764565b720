"""A browser tab that shows one given document at a time, and hands all of its requests to a `Loader`."""

import asyncio
import json
import time
from base64 import b64encode
from collections.abc import Coroutine
from contextlib import suppress
from importlib.resources import files
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
from playwright.async_api import Browser, CDPSession, Error, Frame, Page, Request

from scenthound.fetching.rendering.resources import Answer, Asked, Loader
from scenthound.web.urls import locate

T = TypeVar("T")

MAX_MEMORY = 2**30
#: Seconds for which a page's scripts may keep it from answering.
LONGEST_TASK = 10.0
MAX_PLACES = 100
_VISITS = 100  # after which a tab is replaced, with all that pages have left in it
_TIDYING_TIME = 5.0

#: The sandbox takes away forms, pop-ups, dialogs and downloads. A frame stays a link, as in any page.
_POLICY = (
    "sandbox allow-scripts allow-same-origin; form-action 'none'; frame-src 'none'; object-src 'none'; "
    "img-src data: blob:; media-src 'none'; font-src 'none'; manifest-src 'none'"
)
_PREPARE, _OBSERVER = ((files(__package__) / name).read_text() for name in ("prepare.js", "observer.js"))


class RenderError(Exception):
    """The page could not be rendered, for the reason in the message."""


class BrowserDiedError(RenderError):
    """The whole browser is gone, perhaps through another page's fault."""

    def __init__(self) -> None:
        super().__init__("the browser crashed")


class Look(NamedTuple):
    """What a page shows at one moment, in brief. Digits are left out, so that a clock changes nothing."""

    size: int  # of its text and links
    digest: int
    is_loading: bool


class Tab:
    """A tab in a browser context of its own, which shares no cookies, storage or process with another."""

    def __init__(self, chromium: Browser, page: Page, session: CDPSession, frame: str) -> None:
        self._chromium, self._page, self._session, self._frame = chromium, page, session, frame
        self._visits, self._is_sound = 0, True
        self._tasks: set[asyncio.Task[None]] = set()
        self._fault: Exception | None = None
        self._call_time: asyncio.Timeout | None = None
        self._loader: Loader | None = None
        self._document: Answer | None = None  # until the browser has asked for it
        self._url, self._world, self._deadline = "", 0, 0.0
        self._asked: set[str] = set()
        #: The requests that are under way. Repeated ones are left out.
        self.pending: set[Request] = set()
        #: When one of those last began or ended.
        self.active_at = 0.0
        #: The URLs that scripts have put into the address bar, and the one that they tried to leave for.
        self.places: list[str] = []
        self.leaves_for = ""

        session.on("Fetch.requestPaused", self._intercept)
        page.on("request", self._began)
        page.on("response", lambda response: self._ended(response.request))
        page.on("requestfailed", self._ended)
        page.on("framenavigated", self._moved)
        page.on("crash", self._crashed)
        page.on("close", lambda _: self._fail(BrowserDiedError()))

    @classmethod
    async def open(cls, chromium: Browser, user_agent: str) -> Self:
        context = await chromium.new_context(
            user_agent=user_agent,
            viewport={"width": 1280, "height": 1200},
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        await context.add_init_script(_PREPARE)
        page = await context.new_page()
        # Not Playwright's routes: they miss a redirect's next hop, and let any page read any host's answers.
        session = await context.new_cdp_session(page)
        tab = cls(
            chromium, page, session, (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        )
        await session.send("Fetch.enable")
        return tab

    @property
    def is_usable(self) -> bool:
        return self._is_sound and self._chromium.is_connected()

    @property
    def has_workers(self) -> bool:
        return bool(self._page.workers)

    async def show(self, url: str, body: bytes, content_type: str, loader: Loader, deadline: float) -> None:
        """Begin to run the document as the one at this URL. No call goes on beyond the deadline."""
        self._visits += 1
        self._url, self._loader, self._deadline = url, loader, deadline
        self._document = Answer(200, {"content-type": content_type, "content-security-policy": _POLICY}, body)
        self._asked, self.pending, self.places, self.leaves_for = set(), set(), [], ""
        await self._call(self._page.goto(url, wait_until="commit", timeout=0))
        # A world of its own sees the page's elements, and is out of reach of the page's scripts.
        world = await self._call(self._session.send("Page.createIsolatedWorld", {"frameId": self._frame}))
        self._world = world["executionContextId"]
        await self._evaluate(_OBSERVER, bool)

    async def look(self) -> Look:
        """Let the page run for a moment, and say what it shows then."""
        return await self._evaluate("look()", Look)

    async def longest_timer(self, within: float) -> float:
        """The seconds that the slowest running timer was set for, of those set for no longer than this."""
        ask = f"+window[Symbol.for('longest timer')]?.({within * 1000}) || 0"
        return min(within, await self._evaluate(ask, float, isolated=False) / 1000)

    async def scroll(self) -> bool:
        """Scroll to the end, and return whether anything has moved."""
        return await self._evaluate("scrollDown()", bool)

    async def snapshot(self, limit: int) -> bytes:
        """The document as it stands, with open shadow roots in place, cut at so many bytes."""
        links = json.dumps([*self.places, *filter(None, [self.leaves_for])])
        html = await self._evaluate(f"snapshot({json.dumps(self._url)}, {links}, {limit + 1})", str)
        return html.encode(errors="replace")[: limit + 1]

    async def clear(self) -> bool:
        """End the visit and its requests. Return whether the tab is fit for another."""
        self._loader = self._document = None
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._fault or not self.is_usable or self._visits >= _VISITS:
            return False
        self._deadline = time.monotonic() + _TIDYING_TIME
        stored = {"origin": locate(self._url).origin, "storageTypes": "cookies,local_storage,indexeddb"}
        try:
            await self._call(self._page.goto("about:blank", wait_until="commit", timeout=0))
            await self._call(self._session.send("Storage.clearDataForOrigin", stored))
        except RenderError:
            return False
        return True

    async def close(self) -> bool:
        """Return whether that has worked. If not, the browser is stuck or gone."""
        self._is_sound = False
        try:
            await asyncio.wait_for(self._page.context.close(), _TIDYING_TIME)
        except Exception:  # Playwright has no class of its own for a lost driver
            return False
        return True

    async def _evaluate(self, expression: str, kind: type[T], isolated: bool = True) -> T:
        asked: dict[str, Any] = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        if isolated:
            asked["contextId"] = self._world
        answer = await self._call(self._session.send("Runtime.evaluate", asked))
        try:
            return msgspec.convert(answer["result"].get("value"), kind)
        except msgspec.ValidationError:
            raise RenderError("its scripts have left a document that cannot be read") from None

    async def _call(self, call: Coroutine[Any, Any, T]) -> T:
        """Wait for the browser, but not for a page that hangs or has crashed."""
        seconds = 0.0 if self._fault else min(LONGEST_TASK, self._deadline - time.monotonic())
        was_sound, self._is_sound = self._is_sound, False  # and it stays so if the call never returns
        try:
            async with asyncio.timeout(seconds) as self._call_time:
                result = await call
        except TimeoutError:
            error = RenderError("a script kept it busy until the time was up")
        except Error:
            error = RenderError("a script has replaced the document")
        except Exception:  # Playwright has no class of its own for a lost driver
            error = BrowserDiedError()
        else:
            self._is_sound = was_sound
            return result
        finally:
            self._call_time = None
        raise (self._fault or error) if self._chromium.is_connected() else BrowserDiedError()

    def _fail(self, fault: Exception) -> None:
        self._fault, self._is_sound = self._fault or fault, False
        if self._call_time is not None and not self._call_time.expired():
            self._call_time.reschedule(0)

    # The browser's events

    def _intercept(self, event: dict[str, Any]) -> None:
        task = asyncio.create_task(self._answer(event))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _answer(self, event: dict[str, Any]) -> None:
        request, kind, answer = event["request"], event["resourceType"], None
        url = request["url"] + request.get("urlFragment", "")
        if kind == "Document" and event["frameId"] == self._frame:
            answer, self._document = self._document, None
            if answer is None and request["method"] == "GET":
                self.leaves_for = self.leaves_for or url
        elif self._loader is not None:
            headers = {name.lower(): value for name, value in request["headers"].items()}
            asked = Asked(kind, request["method"], request["url"], headers, request.get("postData", ""))
            try:
                answer = await self._loader.load(asked)
            except Exception as error:  # for whoever waits for the page
                self._fail(error)
        with suppress(Exception):  # the page has given the request up, or is gone
            await self._session.send(*_reply(event["requestId"], answer))

    def _began(self, request: Request) -> None:
        if request.url not in self._asked and request.resource_type not in ("ping", "eventsource", "image"):
            self._asked.add(request.url)
            self.pending.add(request)
            self.active_at = time.monotonic()

    def _ended(self, request: Request) -> None:
        if request in self.pending:
            self.pending.remove(request)
            self.active_at = time.monotonic()

    def _moved(self, frame: Frame) -> None:
        is_new = frame.parent_frame is None and frame.url != self._url and frame.url not in self.places
        if is_new and len(self.places) < MAX_PLACES:
            self.places.append(frame.url)

    def _crashed(self, _: Page) -> None:
        self._fail(RenderError(f"it crashed, or took more than {MAX_MEMORY // 2**20:,} MB of memory"))


def _reply(request_id: str, answer: Answer | None) -> tuple[str, dict[str, Any]]:
    if answer is None:  # a navigation that is aborted leaves the page as it is
        return "Fetch.failRequest", {"requestId": request_id, "errorReason": "Aborted"}
    return "Fetch.fulfillRequest", {
        "requestId": request_id,
        "responseCode": answer.status,
        "responsePhrase": "-",  # the browser knows none for an unusual status
        "responseHeaders": [{"name": name, "value": value} for name, value in answer.headers.items()],
        "body": b64encode(answer.body).decode(),
    }
