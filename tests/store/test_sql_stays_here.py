"""Only store/ knows the catalogue's tables. Everything else calls its queries."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
STORE = ROOT / "scenthound" / "store"
SOURCES = [
    path
    for package in ("scenthound", "crawler", "spiders", "pipelines", "middlewares")
    for path in (ROOT / package).rglob("*.py")
]
#: Each has an SQLite file of its own.
OTHER_DATABASES = (
    "scenthound/frontier/sqlite/",
    "scenthound/importing/spool.py",
    "scenthound/relevance/spool.py",
    "scenthound/signals/logs/",
    "scenthound/signals/popularity.py",
)
STATEMENT = re.compile(
    r"\b(SELECT |INSERT .*INTO |REPLACE INTO |UPDATE .* SET |DELETE FROM |CREATE .*TABLE )"
)


def sql_in(source):
    """The lines with an SQL statement in a string, or with a catalogue's connection."""
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if (isinstance(node, ast.Constant) and isinstance(node.value, str) and STATEMENT.search(node.value))
        or (isinstance(node, ast.Attribute) and ast.unparse(node).endswith("catalogue.db"))
    ]


@pytest.mark.parametrize(
    "source", ['f"SELECT {columns} FROM urls"', "run('DELETE FROM visits')", "use(self._catalogue.db)"]
)
def test_the_check_finds_sql(source):
    assert sql_in(source) == [1]


def test_no_sql_on_the_catalogue_outside_the_store():
    found = {}
    for path in SOURCES:
        name, source = path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")
        if name.startswith(OTHER_DATABASES):
            assert "store.catalogue" not in source, name
        elif STORE not in path.parents and (STATEMENT.search(source) or "catalogue.db" in source):
            found[name] = sql_in(source)
    assert SOURCES
    assert {name: lines for name, lines in found.items() if lines} == {}
