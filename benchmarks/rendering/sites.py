"""The benchmark's sites, served on loopback from the built apps and from docsify's own package."""

import mimetypes
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support.apps import data
from tests.support.servers import Reply, Site
from tests.support.webs import prose

DOCS = Path(__file__).parents[2] / "docs"
DOCSIFY = """<!doctype html><html><head><meta charset="utf-8"><title>Manual</title>
<link rel="stylesheet" href="/theme.css"></head><body><div id="app"></div>
<script>window.$docsify = {name: "Manual", loadSidebar: true, subMaxLevel: 2}</script>
<script src="/docsify.js"></script></body></html>"""
#: For each package: its script and its theme.
DOCSIFY_FILES = {
    "docsify": ("dist/docsify.min.js", "dist/themes/core.min.css"),
    "docsify4": ("lib/docsify.min.js", "lib/themes/pure.css"),
}


class Served(NamedTuple):
    site: Site
    texts: dict[str, str]  # by URL: the text that a reader of each page sees


def build(folder):
    """Install the apps' packages from npm, and build the apps."""
    shutil.copytree(Path(__file__).parent / "apps", folder, dirs_exist_ok=True)
    for words in (["install", "--ignore-scripts", "--no-audit", "--no-fund"], ["run", "build"]):
        done = subprocess.run(["npm", *words], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)


def app(built, name, size):
    """Every URL gives the app's shell. React's routes are paths, and Vue's stand after a #."""
    articles = _articles([f"/notes/{prose(number, 1)}" for number in range(1, size)])
    site = Site(_files(built / name / "dist") | {f"/api{path}": data(one) for path, one in articles.items()})
    site.pages["*"] = site.pages.pop("/index.html")
    route = "/#" if name == "vue" else ""
    return Served(
        site, {site.url(route * (path != "/") + path): _text(one) for path, one in articles.items()}
    )


def mixed(built, size, every):
    """Static pages, among which every so many is the React app. Those have a folder of their own."""
    is_built = [bool(every) and number % every == every // 2 for number in range(size)]
    paths = [f"/{'app' if is_built[n] else 'notes'}/{prose(n, 1)}" for n in range(1, size)]
    articles, site = _articles(paths), Site(_files(built / "react" / "dist"))
    shell = site.pages.pop("/index.html")
    for path, article in articles.items():
        site.pages |= (
            {path: shell, f"/api{path}": data(article)} if "/app/" in path else {path: _html(article)}
        )
    return Served(site, {site.url(path): _text(article) for path, article in articles.items()})


def docsify(built, package):
    """This project's manual, as Markdown files that docsify loads and shows."""
    script, theme = (built / "node_modules" / package / name for name in DOCSIFY_FILES[package])
    # Links to the source would lead nowhere.
    files = {path.stem: re.sub(r"\]\(\.\./[^)]*\)", "](/)", path.read_text()) for path in DOCS.glob("*.md")}
    sidebar = "".join(f"- [{name}]({name}.md)\n" for name in sorted(files))
    files["README"] = f"# Manual\n\n{prose('manual', 80)}\n"
    site = Site({"/": DOCSIFY, "/docsify.js": _file(script), "/theme.css": _file(theme)})
    for name, text in (files | {"_sidebar": sidebar}).items():
        site.pages[f"/{name}.md"] = Reply(text, headers={"Content-Type": "text/markdown; charset=utf-8"})
    shown = {
        name: re.sub(r"!\[.*?\]\(.*?\)|\]\(.*?\)|```\w+|<!--.*?-->", " ", text)
        for name, text in files.items()
    }
    return Served(
        site, {site.url("/" if name == "README" else f"/#/{name}"): text for name, text in shown.items()}
    )


def _articles(paths):
    """By path, with the home page first. Each links to the next three of a tree, and so is found once."""
    paths = ["/", *paths]
    return {
        path: {
            "title": prose(f"title {path}", 3),
            "paragraphs": [f"{prose(f'{path} {number}', 60)}." for number in range(5)],
            "links": paths[3 * place + 1 : 3 * place + 4],
        }
        for place, path in enumerate(paths)
    }


def _text(article):
    return "\n".join([article["title"], *article["paragraphs"]])


def _html(article):
    paragraphs = "".join(f"<p>{text}</p>" for text in article["paragraphs"])
    links = "".join(f'<a href="{to}">{to}</a>' for to in article["links"])
    return (
        f'<!doctype html><title>Notes</title><header><a href="/">Notes</a></header>'
        f"<main><h1>{article['title']}</h1>{paragraphs}</main><nav>{links}</nav>"
        "<script>document.documentElement.className = 'js'</script>"
    )


def _files(folder):
    return {f"/{path.relative_to(folder)}": _file(path) for path in folder.rglob("*") if path.is_file()}


def _file(path):
    return Reply(path.read_bytes(), headers={"Content-Type": mimetypes.guess_type(path)[0]})
