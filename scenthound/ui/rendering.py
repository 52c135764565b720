"""From a page's data to a response: HTML through Jinja, which escapes everything, or JSON."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jinja2
import msgspec
from aiohttp import web

from scenthound.amounts import byte_size, counted
from scenthound.analysis.overview import moment
from scenthound.store.snippets import pieces
from scenthound.ui.download import OFFERED
from scenthound.ui.visit import PAGE_SIZE, Page, Visit
from scenthound.web.urls import locate_page


def sentence(message: str) -> str:
    """An error's message, written to follow "scenthound:", as a sentence. A path or option keeps its case."""
    first = message.partition(" ")[0]
    return (message[:1].upper() + message[1:] if first.isalpha() else message).rstrip(".") + "."


def short_url(url: str) -> str:
    """A URL as people read it: without its scheme, and with its path's letters."""
    return unquote(url.partition("://")[2]).removesuffix("/")


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"counted": counted, "byte_size": byte_size, "grouped": "{:,}".format, "pieces": pieces}
_templates.filters |= {
    "sentence": sentence,
    "short_url": short_url,
    "moment": moment,
    "key": lambda url: locate_page(url).key,
}
_templates.globals |= {"PAGE_SIZE": PAGE_SIZE, "FORMATS": OFFERED}


def compile_templates() -> None:
    for name in _templates.list_templates():
        _templates.get_template(name)


def respond(request: web.Request, visit: Visit, page: Page, section: str = "") -> web.Response:
    headers = {"Cache-Control": "no-store"}
    if request.path.endswith(".json"):
        body = msgspec.json.encode(page.data | {"unindexed": visit.crawl.backlog})
        return web.Response(body=body, status=page.status, content_type="application/json", headers=headers)
    name = request.path.rpartition("/")[2] or "index"
    shared: dict[str, Any] = {
        "visit": visit,
        "url": visit.url,
        "section": page.section or section,
        "here": request.raw_path,
        "twin": f"{visit.base}/{name}.json?{request.rel_url.raw_query_string}".removesuffix("?"),
        "place": None,
        "known": None,
        "chosen": None,
    }
    html = _templates.get_template(page.template).render(page.data | shared | page.extras)
    body = html.encode(errors="replace")
    return web.Response(
        body=body, status=page.status, content_type="text/html", charset="utf-8", headers=headers
    )
