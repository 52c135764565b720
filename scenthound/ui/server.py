"""The web server: the checks that every request passes, and its way to a route."""

import asyncio
import os
import re
import signal
import sqlite3
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from errno import EADDRINUSE
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from scenthound.contexts.topic import MORE
from scenthound.errors import ScenthoundError, UsageError
from scenthound.ui import lists, starting
from scenthound.ui.access import HEADERS, Access, is_same_origin
from scenthound.ui.figures import PLOTS
from scenthound.ui.rendering import compile_templates, respond
from scenthound.ui.routes import CHANGES, PAGES, Change
from scenthound.ui.served import ServedCrawl
from scenthound.ui.visit import NotFoundError, Page, Visit, is_own_path

_PLOT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; sandbox"
_FOLLOW_EVERY = 2.0
_LARGE = 5000  # pages


class Interface:
    """The web application, for a crawl and the subcrawls in its folder."""

    def __init__(self, paths: Sequence[Path], access: Access, taxonomy_path: Path | None = None) -> None:
        self.access = access
        self.root = ServedCrawl(paths, taxonomy_path)
        self.crawls = {"": self.root}

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._check], client_max_size=64 * 1024)
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/healthz", _healthy)
        app.router.add_static("/static", Path(__file__).with_name("static"))
        app.router.add_post("/sign-in", self._sign_in)
        app.router.add_post("/sign-out", self._sign_out)
        app.router.add_route("*", "/{path:.*}", self._dispatch)
        return app

    async def prepare(self) -> None:
        """Do what the first visit to a large crawl would have to wait for."""
        await self.root.catch_up(3.0)
        if not self.root.is_caught_up:
            return
        with suppress(ScenthoundError, OSError, sqlite3.Error):  # the page that needs it says what is wrong
            if (await self.root.overview()).pages >= _LARGE:
                compile_templates()
                for name in ("pages", "browse", "index"):
                    await PAGES[name].view(Visit(self.root, "", {}))

    async def follow(self, stop: asyncio.Event) -> None:
        while not stop.is_set():
            for crawl in list(self.crawls.values()):
                await crawl.catch_up(0)
            await asyncio.wait([waiter := asyncio.ensure_future(stop.wait())], timeout=_FOLLOW_EVERY)
            waiter.cancel()

    def close(self) -> None:
        for crawl in self.crawls.values():
            crawl.close()

    @web.middleware
    async def _check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if not self.access.knows_host(host):
            raise web.HTTPForbidden(
                text="This server does not go by that name. `--allow-host NAME` adds one."
            )
        if request.method not in ("GET", "HEAD") and not is_same_origin(request.headers):
            raise web.HTTPForbidden(
                text="A change must come from this interface's own pages (Origin header)."
            )
        public = request.path in ("/healthz", "/sign-in", "/sign-out") or request.path.startswith("/static/")
        if public or self.access.admits(
            request.headers.get("Authorization", ""), request.cookies.get(self._cookie_name(request), "")
        ):
            return await handler(request)
        return self._ask_for_token(request, request.raw_path if request.method == "GET" else "/", "")

    def _ask_for_token(self, request: web.Request, onward: str, error: str) -> web.Response:
        page = Page(
            "sign_in.html", {"error": error or "a token is needed"}, {"onward": onward, "wrong": error}, 401
        )
        response = respond(request, Visit(self.root, "", {}), page)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    async def _sign_in(self, request: web.Request) -> web.Response:
        form = await _form(request)
        onward = form["onward"] if is_own_path(form.get("onward", "")) else "/"
        if not self.access.is_token(form.get("token", "")):
            return self._ask_for_token(request, onward, "That is not the token.")
        response = web.Response(status=303, headers={"Location": onward})
        secure = request.headers.get("Origin", "").startswith("https:")
        response.set_cookie(
            self._cookie_name(request), self.access.cookie, httponly=True, samesite="Lax", secure=secure
        )
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        response = web.Response(status=303, headers={"Location": "/"})
        response.del_cookie(self._cookie_name(request))
        return response

    def _cookie_name(self, request: web.Request) -> str:
        port = request.get_extra_info("sockname", ("", 0))[1]
        return self.access.cookie_name(request.headers.get("Host", ""), port)

    async def _dispatch(self, request: web.Request) -> web.StreamResponse:
        visit = Visit(self.root, "", {}, is_signed_in=self.access.has_token)
        try:
            base, _, name = request.path.rpartition("/")
            values = await _form(request) if request.method == "POST" else request.query
            visit = Visit(
                self._crawl_at(base),
                base,
                values,
                name.endswith(".json"),
                self.access.is_remote,
                self.access.has_token,
            )
            return await self._answer(request, visit, name or "index")
        except (ScenthoundError, OSError, sqlite3.OperationalError) as error:
            status = (
                404 if isinstance(error, NotFoundError) else 400 if isinstance(error, UsageError) else 503
            )
            return respond(
                request, visit, Page("error.html", {"error": str(error)}, {"status": status}, status)
            )

    async def _answer(self, request: web.Request, visit: Visit, name: str) -> web.StreamResponse:
        route, plot = PAGES.get(name.removesuffix(".json")), name.removesuffix(".svg")
        if not (route or name in CHANGES or name == "download" or (plot in PLOTS and plot != name)):
            raise NotFoundError("there is no such page")
        methods = ["POST"] if name in CHANGES else ["GET", "HEAD"]
        if request.method not in methods:
            raise web.HTTPMethodNotAllowed(request.method, methods)
        if not visit.crawl.exists and (visit.base or name != "start"):
            return respond(
                request, visit, Page("starting.html", {}) if visit.base else starting.start_form(visit)
            )
        if route:
            await visit.crawl.catch_up(0 if visit.crawl.backlog else 0.05)
            return respond(request, visit, await route.view(visit), route.section)
        if name in CHANGES:
            if isinstance(onward := await _apply(CHANGES[name], visit), Page):
                return respond(request, visit, onward)
            return web.Response(status=303, headers={"Location": onward})
        if name == "download":
            return await (await lists.download(visit)).send(request)
        figures = await visit.crawl.figures(0)
        if not (figures and (drawing := await asyncio.to_thread(figures.plot, plot))):
            raise NotFoundError("there is nothing to draw yet")
        headers = {"Content-Security-Policy": _PLOT_POLICY}
        return web.Response(body=drawing, content_type="image/svg+xml", headers=headers)

    def _crawl_at(self, base: str) -> ServedCrawl:
        """The crawl itself, or one that was started from a context and lies in its folder."""
        if base not in self.crawls:
            path = self.root.folder.path / base.lstrip("/")
            if not re.fullmatch(rf"(/{MORE}/[\w-]+)+", base) or not path.is_dir():
                raise NotFoundError("there is no such page")
            self.crawls[base] = ServedCrawl([path], self.root.agent.taxonomy_path)
        return self.crawls[base]


async def serve(interface: Interface, host: str, port: int, announce: Callable[[int], None]) -> None:
    """Answer requests until SIGINT or SIGTERM. `announce` is given the port once it listens."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    # A page gives up Python's lock for each query, and waits this long to have it back from a busy thread.
    sys.setswitchinterval(0.0005)
    runner = web.AppRunner(interface.application(), access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        # A small crawl is whole from its first page on. A large one is indexed while it is served.
        await interface.prepare()
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = (
                "the port is in use; choose another with --port"
                if error.errno == EADDRINUSE
                else error.strerror
            )
            raise ScenthoundError(f"cannot listen on {host}, port {port}: {cause}") from None
        announce(runner.addresses[0][1])
        await interface.follow(stop)
    finally:
        await runner.cleanup()
        interface.close()


async def _apply(change: Change, visit: Visit) -> str | Page:
    try:
        onward = await asyncio.to_thread(change, visit)
        return onward if isinstance(onward, str | Page) else await onward
    except (ScenthoundError, OSError) as error:
        if isinstance(error, UsageError) or os.access(visit.crawl.folder.path, os.W_OK):
            raise
        raise ScenthoundError("the crawl's folder is read-only, so it can only be browsed") from error


async def _form(request: web.Request) -> Mapping[str, str]:
    try:
        return {name: value for name, value in (await request.post()).items() if isinstance(value, str)}
    except (ValueError, LookupError):
        raise web.HTTPBadRequest(text="The form cannot be read.") from None


async def _healthy(request: web.Request) -> web.Response:
    return web.Response(text="ok\n")


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
