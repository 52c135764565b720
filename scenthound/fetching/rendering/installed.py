"""Find Playwright and a browser, without importing the one or starting the other."""

import json
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from scenthound.errors import ScenthoundError, UsageError
from scenthound.options import Options

VARIABLE = "SCENTHOUND_BROWSER"
_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "chrome-headless-shell",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
#: Playwright's own builds, the lighter one first, with the channel that selects each.
_BUILDS = {"chromium-headless-shell": None, "chromium": "chromium"}


class NoBrowserError(UsageError):
    """Playwright or a browser is missing. The message says how to get it."""


class LaunchError(ScenthoundError):
    """The browser is there, and does not start."""


class Program(NamedTuple):
    """A browser as Playwright is asked for it. Without a path, it is one of Playwright's own."""

    path: str | None
    channel: str | None = None


def find_browser(options: Options) -> Program:
    """The browser that the user named, else one on PATH, else Playwright's own."""
    playwright = find_spec("playwright")
    if playwright is None or playwright.origin is None or find_spec("psutil") is None:
        raise NoBrowserError(
            "rendering needs Playwright: pip install '.[render]', or give run.py --render auto"
        )
    if named := options.browser or os.environ.get(VARIABLE):
        if path := shutil.which(os.path.expanduser(named)):
            return Program(os.path.abspath(path))
        raise NoBrowserError(f"{'--browser' if options.browser else VARIABLE} {named} is not a program")
    if path := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return Program(path)
    if own := _own_build(Path(playwright.origin).parent / "driver" / "package"):
        return own
    raise NoBrowserError(
        "rendering needs a browser: install Chromium or Chrome, "
        f"or run `{sys.executable} -m playwright install --only-shell chromium`"
    )


def why_not_rendering(options: Options) -> str:
    """What keeps this machine from rendering; empty if nothing does."""
    try:
        find_browser(options)
    except NoBrowserError as error:
        return str(error)
    return ""


def will_render(options: Options) -> bool:
    return options.render != "never" and not why_not_rendering(options)


def check_rendering(options: Options) -> None:
    """Refuse a crawl that asks for a browser and has none."""
    if options.render in ("auto", "always") or (options.browser and not options.render):
        find_browser(options)


def _own_build(driver: Path) -> Program | None:
    place = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    caches = (
        "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    )
    folder = driver / ".local-browsers" if place == "0" else Path(place or f"{caches}/ms-playwright")
    try:
        listed = json.loads((driver / "browsers.json").read_bytes())["browsers"]
    except (OSError, ValueError, KeyError):
        return None
    revisions = {build["name"]: build["revision"] for build in listed}
    for name, channel in _BUILDS.items():
        build = os.path.expanduser(folder / f"{name.replace('-', '_')}-{revisions.get(name)}")
        if os.path.exists(f"{build}/INSTALLATION_COMPLETE"):
            return Program(None, channel)
    return None
