"""The links among pages as GraphML. They wait in temporary tables, so memory does not grow with the crawl."""

import re
import sqlite3
from collections.abc import Iterable, Mapping
from typing import BinaryIO
from xml.sax.saxutils import escape, quoteattr

from scenthound.records import Record
from scenthound.store.catalogue import Catalogue
from scenthound.store.export import attribution

#: Characters that XML cannot hold, or that a terminal would act on.
CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff]")
_Rows = list[tuple[object, ...]]
_MAX_REDIRECTS, _HELD = 20, 50_000
_TEXTS = ("title", "host", "outcome", "headline", "published_at", "author", "site_name", "license")
_KEYS = [
    *(("node", name, "string") for name in _TEXTS),
    ("node", "depth", "long"),
    ("node", "relevance", "double"),
    ("edge", "anchor", "string"),
]
_TABLES = """
DROP TABLE IF EXISTS temp.nodes;
DROP TABLE IF EXISTS temp.edges;
CREATE TEMP TABLE nodes (key INTEGER PRIMARY KEY, url TEXT);
CREATE TEMP TABLE edges (source INTEGER, target INTEGER, anchor TEXT)
"""
_REDIRECT = (
    "UPDATE edges SET target = (SELECT redirects_to FROM urls WHERE key = target) "
    "WHERE target IN (SELECT key FROM urls WHERE redirects_to NOT NULL)"
)
# Of several links between two pages, `min` picks the first one's anchor.
_EDGES = (
    "SELECT one.url, other.url, anchor, min(edges.rowid) FROM edges "
    "CROSS JOIN nodes AS other ON other.key = target CROSS JOIN nodes AS one ON one.key = source "
    "GROUP BY source, target"
)


def write_graphml(catalogue: Catalogue, pages: Iterable[Record], file: BinaryIO) -> int:
    """The links among these pages. A link to a redirect leads to where the redirect ends."""
    db, count = catalogue.db, 0
    for statement in _TABLES.split(";"):
        db.execute(statement)
    file.write(b'<?xml version="1.0" encoding="utf-8"?>\n')
    file.write(b'<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for owner, name, kind in _KEYS:
        file.write(f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'.encode())
    file.write(b'<graph edgedefault="directed">\n')
    nodes: _Rows = []
    edges: _Rows = []
    for page in pages:
        count += 1
        url = quoteattr(CONTROLS.sub("", page.url))
        about = {"title": page.title, "host": page.host, "depth": page.depth, "outcome": page.outcome.value}
        about["relevance"] = float(page.relevance)
        about |= {name: value for name, value in attribution(page).items() if value}
        file.write(f"<node id={url}>{_data(about)}</node>\n".encode())
        nodes.append((page.key, url))
        edges += [(page.key, link.key, link.anchor) for link in page.links]
        if len(nodes) + len(edges) > _HELD:
            _set_aside(db, nodes, edges)
    _set_aside(db, nodes, edges)
    for _ in range(_MAX_REDIRECTS):
        if not db.execute(_REDIRECT).rowcount:
            break
    for source, target, anchor, _ in db.execute(_EDGES):
        file.write(f"<edge source={source} target={target}>{_data({'anchor': anchor})}</edge>\n".encode())
    file.write(b"</graph>\n</graphml>\n")
    return count


def _set_aside(db: sqlite3.Connection, nodes: _Rows, edges: _Rows) -> None:
    db.execute("BEGIN")  # not IMMEDIATE, which would lock the catalogue too
    with db:
        db.executemany("INSERT INTO nodes VALUES (?, ?)", sorted(nodes))
        db.executemany("INSERT INTO edges VALUES (?, ?, ?)", edges)
    nodes.clear()
    edges.clear()


def _data(values: Mapping[str, object]) -> str:
    return "".join(
        f'<data key="{name}">{escape(CONTROLS.sub(" ", str(value)))}</data>' for name, value in values.items()
    )
