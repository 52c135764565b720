"""Markdown: Scenthound's converter against html-to-markdown and markdownify, judged by Chromium.

    python -m benchmarks.markdown PAGES.jsonl.xz ...

needs `pip install html-to-markdown markdownify`. Each line of a file has a page's "html". Every converter is
given the same main content. Chromium shows that content, from loopback and with all other requests blocked,
and then each converter's Markdown as markdown-it renders it. Each score is the F1 of the two views' items:

    text    runs of three words or signs, with superscripts, subscripts and struck text marked
    blocks  each heading, list item and quote, by its kind and words
    cells   each value in a table with headings, together with the heading above it on the screen
    code    each line of each block of code, with its indentation
"""

import argparse
import json
import lzma
import random
import re
import shutil
import threading
import time
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from statistics import mean

from markdown_it import MarkdownIt
from playwright.sync_api import sync_playwright
from selectolax.lexbor import LexborHTMLParser

from benchmarks.tables import print_table
from scenthound.extract.markdown import main_content
from scenthound.extract.markdown_writer.blocks import Writer
from scenthound.extract.markup import parse

BASE = "http://site.test/page"
RENDERER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
KINDS = ("text", "blocks", "cells", "code")
VIEW = r"""html => {
  document.body.innerHTML = html;
  const all = selector => [...document.querySelectorAll(selector)];
  const words = element => (element.innerText.match(/[\p{L}\p{N}]+/gu) || []).join(" ");
  all("details").forEach(element => element.open = true);
  const cells = [];
  for (const table of all("table")) {
    const [head, ...rows] = table.rows;
    if (!head || head.cells.length < 2 || [...head.cells].some(cell => cell.tagName != "TH")) continue;
    for (const cell of rows.flatMap(row => [...row.cells]).filter(cell => cell.tagName == "TD")) {
      const x = cell.getBoundingClientRect().left + 1;
      const above = [...head.cells].findLast(heading => heading.getBoundingClientRect().left <= x);
      if (above && words(cell)) cells.push(words(above).split(" ")[0] + ": " + words(cell));
    }
  }
  const blocks = all("h1, h2, h3, h4, h5, h6, li, blockquote").filter(element => !element.closest("td, pre"));
  const view = {
    blocks: blocks.filter(words).map(element => element.tagName + " " + words(element).slice(0, 40)),
    code: all("pre").flatMap(pre => pre.innerText.split("\n")).map(line => line.trimEnd()).filter(Boolean),
    cells,
  };
  for (const [selector, mark] of [["sup", "^"], ["sub", "_"], ["del, s, strike", "~"]])
    all(selector).filter(each => !/^\s*(\[|$)/.test(each.innerText)).forEach(each => each.prepend(mark));
  return {...view, text: document.body.innerText};
}"""


def converters():
    import html_to_markdown
    import markdownify

    strict = html_to_markdown.ConversionOptions(
        escape_asterisks=True, escape_underscores=True, escape_misc=True, br_in_tables=True,
        sub_symbol="<sub>", sup_symbol="<sup>", extract_metadata=False, base_url=BASE,
        preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
    )  # fmt: skip
    return {
        "Scenthound": lambda html: Writer(LexborHTMLParser(html).body, BASE).markdown(),
        "html-to-markdown": lambda html: html_to_markdown.convert(html, strict).content or "",
        "markdownify": lambda html: markdownify.markdownify(
            html, heading_style="atx", escape_misc=True, sub_symbol="<sub>", sup_symbol="<sup>"
        ),
    }


def content(html):
    """A page's main content, all of it visible. Formulas go, as no two converters spell them alike."""
    root = main_content(parse(html))
    for node in root.css("tex-formula, svg, img, noscript"):
        node.decompose(recursive=False)
    for node in root.css("[hidden], [style]"):
        for name in {"hidden", "style"} & set(node.attributes):
            del node.attrs[name]
    return re.sub(r"^<(?:body|td)\b", "<div", root.html)


def view(browser, html):
    items = browser.evaluate(VIEW, html)
    words = re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\S", items["text"].replace("\xad", ""))
    items["text"] = zip(words, words[1:], words[2:], strict=False)
    items["code"] = (line.replace("\xa0", " ") for line in items["code"])
    return {kind: Counter(items[kind]) for kind in KINDS}


def rendered(markdown):
    """As HTML, with the headings' ids read as Pandoc reads them."""
    return RENDERER.render(re.sub(r"(?m)(# .*) \{#\S+\}$", r"\1", markdown))


def measure(browser, pages):
    scores, seconds, named = defaultdict(list), Counter(), converters()
    for html in map(content, pages):
        right = view(browser, html)
        for name, convert in named.items():
            began = time.process_time()
            markdown = convert(html)
            seconds[name] += time.process_time() - began
            found = view(browser, rendered(markdown))
            for kind in filter(right.get, KINDS):
                shared = (found[kind] & right[kind]).total()
                scores[name, kind].append(2 * shared / (found[kind].total() + right[kind].total()))
    for name in named:
        means = (f"{mean(scores[name, kind]):.3f}" if scores[name, kind] else "" for kind in KINDS)
        yield name, *means, f"{1000 * seconds[name] / len(pages):.1f}"


def sample(path, size, seed):
    with lzma.open(path, "rt", encoding="utf-8", newline="\n") as file:
        lines = list(file)
    return [json.loads(line)["html"] for line in random.Random(seed).sample(lines, min(size, len(lines)))]


class Blank(BaseHTTPRequestHandler):
    """Serves an empty page, in which nothing runs or loads."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Security-Policy", "default-src 'none'")
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<!doctype html><body>")

    def log_message(self, *_):
        pass


def open_browser(playwright):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Blank)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/"
    offline = ["--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1"]
    page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline).new_page()
    page.route("**", lambda route: route.continue_() if route.request.url == url else route.abort())
    page.goto(url)
    return page


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--pages", type=int, default=150, help="a seeded sample of this many from each file")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with sync_playwright() as playwright:
        browser = open_browser(playwright)
        for path in options.files:
            print(path)
            rows = measure(browser, sample(path, options.pages, options.seed))
            print_table(["Converter", *map(str.capitalize, KINDS), "CPU ms a page"], rows)


if __name__ == "__main__":
    main()
