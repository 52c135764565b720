"""docs/reference.md, from the names that the code declares."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from inspect import isfunction, signature
from pathlib import Path

from scenthound.crawler import settings
from scrapy.utils.misc import load_object

from docs.reference.writing import described, field_table, page, table
from scenthound.api.chunks import Chunk
from scenthound.api.pages import Page
from scenthound.crawl import metrics, scrapy_settings
from scenthound.explained import Explained
from scenthound.faults import Fault
from scenthound.frontier.connect import connect
from scenthound.mcp.tools import Tools
from scenthound.orderings.registry import NAMES, load_ordering
from scenthound.outcomes import Outcome
from scenthound.ui import lists, routes


def text() -> str:
    sections = {
        "A page's row": [described(Page), field_table(Page)],
        "A chunk's row": [described(Chunk), field_table(Chunk)],
        "Outcomes": ["How a URL ended. Until then it is queued, leased or parked.", _meanings(Outcome)],
        "Faults": ["Why a URL or a host waits to be tried again.", _meanings(Fault)],
        "Orderings": _orderings(),
        "Routes": _routes(),
        "MCP tools": _tools(),
        "Metrics": _metrics(),
        "Scrapy settings": _settings(),
        "Built-in components": _components(),
    }
    return page("Reference", [part for title, parts in sections.items() for part in (f"## {title}", *parts)])


def _code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _meanings(names: type[Explained]) -> str:
    return table(["Name", "Meaning"], [[f"`{name}`", name.meaning] for name in names])


def _orderings() -> Iterator[str]:
    rows = []
    for name in NAMES:
        ordering = load_ordering(name)
        defaults = _code(f"{key}={value:g}" for key, value in ordering.tunables.items())
        rows.append([f"`{name}`", described(ordering).partition(". ")[0].removesuffix("."), defaults])
    yield table(["`--order`", "What it does", "`--tune`, with the defaults"], rows)


def _routes() -> Iterator[str]:
    yield 'Add `.json` to a page\'s name for its data, as in `/index.json`. An error is `{"error": ...}`.'
    views = {name: route.view for name, route in routes.PAGES.items()} | {"download": lists.download}
    rows = [[f"`/{name}`", described(view)] for name, view in views.items()]
    yield table(["GET", "Shows"], [*rows, ["`/healthz`", "`ok`, without a token."]])
    yield "Changes are form posts, which answer with a redirect."
    yield table(["POST", "Does"], [[f"`/{name}`", described(view)] for name, view in routes.CHANGES.items()])


def _tools() -> Iterator[str]:
    tools = {name: tool for name, tool in vars(Tools).items() if isfunction(tool) and name[0] != "_"}
    yield table(
        ["Tool", "Arguments", "What the model is told"],
        [
            [f"`{name}`", _code([*signature(tool).parameters][1:]), described(tool)]
            for name, tool in tools.items()
        ],
    )


def _metrics() -> Iterator[str]:
    collector = metrics._Latest()
    with tempfile.TemporaryDirectory() as folder, closing(connect(path=Path(folder, "empty"))) as frontier:
        frontier.open("reference")
        collector.update(frontier.status())
    yield table(
        ["Name", "Type", "Meaning"],
        [
            [f"`{metric.name}{'_total' * (metric.type == 'counter')}`", metric.type, metric.documentation]
            for metric in collector.collect()
        ],
    )


def _settings() -> Iterator[str]:
    yield "These are for `scenthound crawl`. The add-on has [its own](add-on.md#settings)."
    rows = [[_code(scrapy_settings.COMPONENTS), "join the built-in components"]]
    rows.append([_code([*scrapy_settings._ON_REQUEST, "CLOSESPIDER_*", "FEED*", "LOG_*"]), "as in Scrapy"])
    for name, option in scrapy_settings.OPTIONS.items():
        rows.append([f"`{name}`", f"stands for --{option.replace('_', '-')}, unless that is given"])
    rows += [[f"`{name}`", f"no effect: {instead}"] for name, instead in scrapy_settings._REPLACED.items()]
    yield table(["Setting", "Here"], rows)


def _components() -> Iterator[str]:
    for name in ("DOWNLOADER_MIDDLEWARES", "ITEM_PIPELINES"):
        components = getattr(settings, name).items()
        rows = [[f"`{path}`", str(place), described(load_object(path))] for path, place in components]
        yield table([f"`{name}`", "Priority", "What it does"], rows)
