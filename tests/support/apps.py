"""Pages whose content is built by scripts, for tests and benchmarks."""

import json

from tests.support.servers import Reply

#: Writes a page into the shell: a heading, a paragraph and links.
SHOW = """
function show({title, text, links = []}) {
  document.title = title;
  document.getElementById("app").innerHTML = `<main><h1>${title}</h1><p>${text}</p></main>
    <nav>${links.map((link) => `<a href="${link}">more</a>`).join(" ")}</nav>`;
}
"""


def shell(code, body=""):
    """A page with nothing of its own, whose script may call `show`."""
    return f'<!doctype html><title>App</title><div id="app"></div>{body}<script>{SHOW}{code}</script>'


def shows(title, text, links=()):
    """The statement that shows this page."""
    return f"show({json.dumps({'title': title, 'text': text, 'links': list(links)})});"


def script(code, **headers):
    return Reply(code, headers={"Content-Type": "text/javascript", **headers})


def data(value, headers=None, **keywords):
    return Reply(
        json.dumps(value), headers={"Content-Type": "application/json", **(headers or {})}, **keywords
    )
