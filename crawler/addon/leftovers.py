"""Find settings that would override the add-on, and the line that makes each."""

import inspect
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from scenthound.errors import UsageError


def check_leftovers(settings: BaseSettings, scheduler: str, spider: type | None = None) -> None:
    found = []
    for name, harmless in (("SCHEDULER", scheduler), ("DUPEFILTER_CLASS", default_settings.DUPEFILTER_CLASS)):
        priority = settings.getpriority(name) or 0
        if priority > SETTINGS_PRIORITIES["addon"] and settings[name] != harmless:
            found.append(f"{name} = {settings[name]!r} ({_place(name, priority, spider)})")
    if found:
        raise UsageError(
            f"remove {' and '.join(found)}: the add-on's frontier schedules and filters requests"
        )


def _place(name: str, priority: int, spider: type | None) -> str:
    if priority >= SETTINGS_PRIORITIES["cmdline"]:
        return "on the command line"
    in_spider = priority == SETTINGS_PRIORITIES["spider"]
    setting = re.compile(rf"""^[^#]*\b{name}\b["']?\]?\s*[=:,]""")
    for owner in spider.__mro__ if spider and in_spider else _settings_modules():
        with suppress(OSError, TypeError):
            lines, first = inspect.getsourcelines(owner)
            for number, line in enumerate(lines, max(first, 1)):
                if setting.match(line):
                    return f"{inspect.getsourcefile(owner)}, line {number}"
    return "in the spider's custom_settings" if in_spider else "in the project's settings"


def _settings_modules() -> Iterator[ModuleType]:
    """The project's settings module, then its neighbours, from which it may import."""
    name = os.environ.get("SCRAPY_SETTINGS_MODULE", "")
    if name in sys.modules:
        yield sys.modules[name]
        package = name.partition(".")[0]
        yield from (module for other, module in list(sys.modules.items()) if other.startswith(f"{package}."))
