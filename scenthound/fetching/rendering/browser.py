"""One worker's Chromium: started at the first need, cut off from the network, and replaced if it dies.

No host name or address resolves in it, and its only proxy does not exist. Whatever a tab does not
intercept therefore fails. It is driven through pipes, and ends when they close, as they do when the
worker is killed.
"""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import psutil
from playwright.async_api import Browser as Chromium
from playwright.async_api import Error, Playwright, async_playwright

from scenthound.fetching.rendering.installed import LaunchError, Program
from scenthound.fetching.rendering.tab import MAX_MEMORY, BrowserDiedError, Tab

#: The pages that one worker renders at a time.
TABS = 4
_WATCH_INTERVAL, _START_TIME, _CLOSE_TIME = 0.2, 60.0, 5.0

#: Chromium takes one such list, so this one replaces Playwright's.
_FEATURES_OFF = (
    # These look for devices, or call on the browser's makers.
    "MediaRouter,DialMediaRouteProvider,OptimizationHints,NetworkTimeServiceQuerying,PreconnectToSearch",
    "WebRtcHideLocalIpsWithMdns,Translate,LensOverlay,AimEnabled",
    # These change what is requested, or when a page runs.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,AvoidCorsURLLoaderRestartOnRedirect,PaintHolding",
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose",
    # The address bar's own pages would take a quarter of the CPU, even where nobody sees them.
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup",
)
#: Playwright's own flags already turn off updates, sync, metrics and the other background traffic.
FLAGS = (
    "--host-resolver-rules=MAP * ^NOTFOUND",
    "--proxy-server=http://no-network.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    # Chrome and its headless shell each have their own name for this.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
    f"--disable-features={','.join(_FEATURES_OFF)}",
    f"--js-flags=--max-old-space-size={MAX_MEMORY // 2**20}",
)
_NO_SANDBOX = re.compile(r"sandbox(?:ing)? failed|no usable sandbox|failed to move to new namespace", re.I)


class Browser:
    """Lends tabs. It is used on one event loop."""

    def __init__(self, program: Program, user_agent: str) -> None:
        self._program, self._user_agent = program, user_agent
        self._places, self._starting = asyncio.Semaphore(TABS), asyncio.Lock()
        self._playwright: Playwright | None = None
        self._chromium: Chromium | None = None
        self._process: psutil.Process | None = None
        self._watch: asyncio.Task[None] | None = None
        self._failure: LaunchError | None = None
        self._idle: list[Tab] = []
        self._lent = 0

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[Tab]:
        """A blank tab, once one is free. A new one costs several times as much as a page, so they last."""
        async with self._places:
            chromium = await self._running()
            self._idle = [tab for tab in self._idle if tab.is_usable]
            tab = self._idle.pop() if self._idle else await self._new_tab(chromium)
            self._lent += 1
            try:
                yield tab
            finally:
                self._lent -= 1
                if await tab.clear():
                    self._idle.append(tab)
                elif not (await tab.close() and await _answers(chromium)) and chromium is self._chromium:
                    self._kill()

    async def close(self) -> None:
        if self._chromium is not None:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self._chromium.close(), _CLOSE_TIME)
        await self._stop()

    async def _new_tab(self, chromium: Chromium) -> Tab:
        try:
            return await asyncio.wait_for(Tab.open(chromium, self._user_agent), _START_TIME)
        except Exception:  # Playwright has no class of its own for a lost driver
            if chromium is self._chromium:
                self._kill()
            raise BrowserDiedError from None

    async def _running(self) -> Chromium:
        async with self._starting:
            if self._failure:
                raise self._failure
            if self._chromium is None or not self._chromium.is_connected():
                await self._stop()
                try:
                    self._chromium = await self._launch()
                except (Error, OSError) as error:
                    self._failure = LaunchError(self._explained(str(error)))
                    raise self._failure from None
            return self._chromium

    async def _launch(self) -> Chromium:
        self._playwright = await async_playwright().start()
        chromium = await self._playwright.chromium.launch(
            executable_path=self._program.path,
            channel=self._program.channel,
            args=FLAGS,
            chromium_sandbox=os.geteuid() != 0,  # it does not run as root
            timeout=_START_TIME * 1000,
            # The worker decides when to stop, and may still be rendering after Ctrl-C.
            handle_sigint=False,
            handle_sigterm=False,
        )
        session = await chromium.new_browser_cdp_session()
        processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        self._process = psutil.Process(next(one["id"] for one in processes if one["type"] == "browser"))
        self._watch = asyncio.create_task(self._watch_memory(self._process))
        return chromium

    async def _watch_memory(self, browser: psutil.Process) -> None:
        """End any process of the browser that grows past the limit. V8's own limit covers only its heap."""
        while True:
            await asyncio.sleep(_WATCH_INTERVAL)
            if self._lent:
                await asyncio.to_thread(_end_the_greedy, browser)

    async def _stop(self) -> None:
        self._kill()
        if playwright := self._playwright:
            self._playwright = None
            with suppress(Exception):  # its driver may be gone
                await asyncio.wait_for(playwright.stop(), _CLOSE_TIME)

    def _kill(self) -> None:
        if self._watch is not None:
            self._watch.cancel()
        if self._process is not None:
            with suppress(psutil.Error):
                self._process.kill()  # its children follow it
        self._chromium = self._process = self._watch = None
        self._idle = []

    def _explained(self, message: str) -> str:
        name = self._program.path or "Playwright's Chromium"
        if _NO_SANDBOX.search(message):
            return f"{name} cannot start its sandbox, which needs user namespaces: see docs/crawling.md"
        said = re.findall(r"\[err\] (.+)", message) or [message.partition("\n")[0]]
        return f"{name} does not start: {said[-1].strip()[:300]}"


async def _answers(chromium: Chromium) -> bool:
    """Playwright learns that a browser is gone only a while after its tabs have closed."""
    try:
        async with asyncio.timeout(_CLOSE_TIME):
            await (await chromium.new_browser_cdp_session()).detach()
    except Exception:
        return False
    return True


def _end_the_greedy(browser: psutil.Process) -> None:
    with suppress(psutil.Error):
        for process in (*browser.children(recursive=True), browser):
            with suppress(psutil.Error):
                if process.memory_info().rss > MAX_MEMORY:
                    process.kill()
