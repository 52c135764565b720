"""From a page's data to a response: HTML through Jinja, which escapes everything, or JSON."""

from pathlib import Path
from typing import Any

import jinja2
import msgspec
from aiohttp import web

from scenthound.amounts import byte_size, counted
from scenthound.store.snippets import pieces
from scenthound.ui.visit import PAGE_SIZE, Page, Visit


def sentence(message: str) -> str:
    """An error's message, written to follow "scenthound:", as a sentence. A path or option keeps its case."""
    first = message.partition(" ")[0]
    return (message[:1].upper() + message[1:] if first.isalpha() else message).rstrip(".") + "."


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters |= {"counted": counted, "byte_size": byte_size, "grouped": "{:,}".format, "pieces": pieces}
_templates.filters["sentence"] = sentence
_templates.globals["PAGE_SIZE"] = PAGE_SIZE


def respond(request: web.Request, visit: Visit, page: Page, section: str = "") -> web.Response:
    headers = {"Cache-Control": "no-store"}
    if request.path.endswith(".json"):
        body = msgspec.json.encode(page.data | {"unindexed": visit.crawl.backlog})
        return web.Response(body=body, status=page.status, content_type="application/json", headers=headers)
    name = request.path.rpartition("/")[2] or "index"
    shared: dict[str, Any] = {
        "visit": visit,
        "url": visit.url,
        "section": section,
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
