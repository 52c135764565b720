"""The API's names and types, its manual and its notebook."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Literal, get_args, get_origin

import nbformat
import pytest
from nbclient import NotebookClient

import scenthound
from scenthound.options import OPTIONS
from tests.support.servers import html
from tests.support.webs import prose

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs" / "python.md").read_text()


def python(*words, **keywords):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, timeout=150, **keywords)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_keywords_are_the_options():
    hints = scenthound.CrawlOptions.__annotations__
    assert ["urls", *hints] == list(OPTIONS)
    for name, hint in hints.items():
        if get_origin(hint) is Literal:
            assert get_args(hint) == OPTIONS[name].metadata["choices"]
        elif get_origin(OPTIONS[name].type) not in (list, dict):
            assert set(get_args(OPTIONS[name].type) or [OPTIONS[name].type]) <= set(get_args(hint) or [hint])


def test_the_stub_has_the_public_names():
    typed = re.findall(r"import \w+ as (\w+)", (ROOT / "scenthound" / "__init__.pyi").read_text())
    assert set(typed) == {*scenthound.__all__, "open"}


def test_importing_the_package_imports_nothing_else_of_weight():
    program = "import sys, scenthound; print(*sys.modules); scenthound.crawl; print(*sys.modules)"
    bare, with_api = (set(line.split()) for line in python("-c", program).splitlines())
    assert {name for name in bare if name.startswith("scenthound.")} == {"scenthound.moved"}
    assert not {"scrapy", "numpy", "aiohttp", "redis", "rich", "pyarrow", "asyncio"} & with_api


@pytest.mark.parametrize("first", ["import scenthound; scenthound.crawl", "import scenthound.crawl.restart"])
def test_crawl_is_a_function_and_a_package(first):
    program = f"""{first}
import inspect, scenthound.crawl.open, scenthound.crawl.configure as configure
from scenthound import crawl
from scenthound.crawl import control
from scenthound.crawl.open import open_crawl
assert inspect.isfunction(crawl) and crawl is scenthound.crawl and crawl.__name__ == "crawl"
assert scenthound.crawl.open.open_crawl is open_crawl and configure.configure and control.stop
"""
    python("-c", program)


def test_a_type_checker_sees_the_api(tmp_path):
    (tmp_path / "use.py").write_text(
        "import scenthound\nimport scenthound.crawl.open\n"
        "reveal_type(next(scenthound.crawl('a.test', max_pages=5).corpus()).markdown)\n"
        "scenthound.crawl('a.test', max_pages='many')\n"
    )
    command = [sys.executable, "-m", "mypy", tmp_path / "use.py"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert re.search(r'use.py:3: note: Revealed type is "(builtins\.)?str"', said), said
    assert re.findall(r"use.py:(\d): error", said) == ["4"]


def test_the_examples_run(site, tmp_path):
    web = site({"/": html("Honey bees", "Honey bees make honey. " * 9 + prose(1))})
    examples = re.findall(r"(?s)```python\n(.*?)```", MANUAL + (ROOT / "README.md").read_text())
    source = re.sub(r'"https://[^"]*"', repr(web.url()), "\n".join(examples))
    (tmp_path / "examples.py").write_text(source)
    output = python("examples.py", cwd=tmp_path)
    assert "\nHoney bees\nFinished after" in output and "1 answer in all: 1 yes" in output
    assert "Judged 1 page. The corpus has 1" in output and "Bees They live in hives." in output


def test_the_notebook_runs_in_a_kernel(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=150, resources={"metadata": {"path": tmp_path}}).execute()
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ()))
    assert " of 60 pages" in printed and "the budget of 60 pages is spent" in printed
    assert int(re.search(r"Found (\d+) of the 60 pages on beekeeping in 90 requests", printed)[1]) > 30
