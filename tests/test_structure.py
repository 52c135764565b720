"""Rules for the source that the linters do not check."""

import ast
import re
from graphlib import TopologicalSorter

import grimp
import pytest

from tests.support.offered import FOLDERS, ROOT, sources
from tests.support.sql import NEWER_SQL, SQL_WORD, newer_sql, strings_in


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph(*FOLDERS, exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) >= len(sources())


def test_every_class_says_what_it_is():
    silent = [
        f"{module}.{node.name}"
        for module, path in sources().items()
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.ClassDef) and not ast.get_docstring(node)
    ]
    assert not silent


@pytest.mark.parametrize(("version", "_", "example"), NEWER_SQL, ids=[row[0] for row in NEWER_SQL])
def test_the_check_finds_newer_sql(version, _, example):
    assert [needed for needed, _ in newer_sql(example)] == [version]


def test_all_sql_is_that_of_sqlite_3_32():
    statements = [(path.name, path.read_text()) for path in (ROOT / "scenthound").rglob("*.sql")]
    statements += [
        (module, text)
        for module, path in sources().items()
        if SQL_WORD.search(path.read_text())
        for text in strings_in(path)
        if SQL_WORD.search(text)
    ]
    assert len(statements) > 100
    assert not [(place, newer) for place, text in statements if (newer := newer_sql(text))]


def test_every_sync_flushes_the_drive_on_macos():
    texts = {module: path.read_text() for module, path in sources().items()}
    syncing = [module for module, text in texts.items() if re.search(r"\bos\.f(data)?sync\b", text)]
    assert syncing == ["scenthound.store.syncing"], "use sync_file or sync_directory"
    lasting = [name for name, text in texts.items() if re.search(r'sqlite3\.connect\((?!""[,)])', text)]
    assert not [name for name in lasting if "fullfsync" not in texts[name]]
