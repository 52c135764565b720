"""docs/api.md, from the signatures and docstrings of the public names."""

import ast
import inspect
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

import scenthound
from docs.reference.writing import definition, described, field_table, page, table
from scenthound.store.search import Hit
from tests.support.offered import ROOT, offered_names, sources

INTRODUCTION = "All of these are in the package `scenthound`. [The guide](python.md) shows them in use."
#: Classes whose fields are listed on another page.
FIELDS_ELSEWHERE = {
    "Page": "reference.md#a-pages-row",
    "Chunk": "reference.md#a-chunks-row",
    "CrawlOptions": "commands.md#crawl",
}
WIDTH = 100


def text() -> str:
    things = [getattr(scenthound, name) for name in (*scenthound.__all__, "open")]
    parts = [INTRODUCTION, "## Functions"]
    for function in filter(inspect.isfunction, things):
        parts += _function(function, "###")
    for cls in dict.fromkeys([scenthound.Crawl, *filter(inspect.isclass, things)]):
        parts += _class(cls)
        if cls is scenthound.Hits:
            parts += [f"Each is a `Hit`. {described(Hit)}", field_table(Hit)]
    return page("Python API", [*parts, *_public_names()])


def _function(function: Any, level: str, owner: str = "") -> list[str]:
    node, _ = definition(function)
    arguments = node.args
    if owner:
        del arguments.args[0]
    start = f"{'async ' * inspect.iscoroutinefunction(function)}{function.__name__}("
    listed = ast.unparse(arguments).replace("=", " = ").replace("'", '"')
    end = ") -> " + ast.unparse(node.returns).strip("'")
    signature = start + listed + end
    if len(signature) > WIDTH:
        signature = start + "".join(f"\n    {one}," for one in _each(listed)) + f"\n{end}"
    heading = f"{level} {owner}{'.' * bool(owner)}{function.__name__}"
    return [heading, f"```text\n{signature}\n```", inspect.getdoc(function) or described(function)]


def _each(arguments: str) -> Iterator[str]:
    """Split at the commas that are outside brackets."""
    pending = ""
    for piece in arguments.split(", "):
        pending += piece
        if pending.count("[") == pending.count("]"):
            yield pending
            pending = ""
        else:
            pending += ", "


def _class(cls: type) -> Iterator[str]:
    name = cls.__name__
    yield from (f"## {name}", inspect.cleandoc(cls.__doc__ or described(cls)))
    if name in FIELDS_ELSEWHERE:
        yield f"See [its fields]({FIELDS_ELSEWHERE[name]})."
    else:
        yield field_table(cls)
    for member_name, member in vars(cls).items():
        if member_name.startswith("_"):
            continue
        if isinstance(member, cached_property):
            yield from (f"### {name}.{member_name}", described(member.func))
        elif inspect.isfunction(member):
            yield from _function(inspect.unwrap(member), "###", name)


def _public_names() -> list[str]:
    released = set((ROOT / "tests" / "offered.txt").read_text().splitlines())
    public = {path for path in offered_names(sources()) if f"name {path}" in released}
    paths = sorted(path.rsplit(".", 1) for path in public)
    rows = [
        [f"`{module}`", ", ".join(f"`{name}`" for _, name in names)]
        for module, names in groupby(paths, key=lambda path: path[0])
        if module != "scenthound"
    ]
    return [
        "## Other public names",
        "These also keep their paths and arguments from one release to the next, as do the "
        "[Scrapy components](reference.md#built-in-components). All else is internal.",
        table(["Module", "Names"], rows),
    ]
