"""The docs keep up with the product."""

import re
from pathlib import Path

import pytest

from docs import reference
from scenthound.cli.main import COMMANDS, command_parser
from tests.support.offered import FOLDERS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = "\n".join(page.read_text() for page in PAGES)
#: For the README and all pages that are not generated, as `wc -w` counts them.
MAX_WORDS = 18_000


@pytest.mark.parametrize("page", reference.PAGES, ids=lambda page: page.name)
def test_the_reference_is_current(page):
    assert page.read_text() == reference.PAGES[page](), "run: python -m docs.reference"


def test_the_manual_stays_short():
    words = {page.name: len(page.read_text().split()) for page in PAGES if page not in reference.PAGES}
    assert sum(words.values()) <= MAX_WORDS, words


def test_every_setting_and_variable_is_documented():
    source = "".join(path.read_text() for folder in FOLDERS for path in (ROOT / folder).rglob("*.py"))
    assert not {name for name in re.findall(r"SCENTHOUND_[A-Z_]+", source) if name not in TEXT}


def test_the_pages_that_other_files_name_exist():
    files = [path for path in ROOT.iterdir() if path.is_file()] + list((ROOT / "examples").glob("*.*"))
    files += [path for folder in (*FOLDERS, "benchmarks") for path in (ROOT / folder).rglob("*.py")]
    named = {
        name for path in files for name in re.findall(r"docs/[\w-]+\.md", path.read_text(errors="replace"))
    }
    assert named and not [name for name in named if not (ROOT / name).exists()]


def test_the_readme_links_to_every_page():
    readme = PAGES[0].read_text()
    assert not [page.name for page in PAGES[1:] if f"(docs/{page.name}" not in readme]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_example_commands_are_real(page):
    text = page.read_text()
    for target, fragment in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        path = page.parent / target if target else page
        assert path.exists(), target
        if fragment:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            assert fragment in [
                re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
    for command, rest in re.findall(r"(?:scenthound|run\.py) ([a-z]+) ([^`|#\n]*)", text.replace("\\\n", "")):
        if command in COMMANDS:
            known = command_parser(command)._option_string_actions
            assert not {
                flag
                for flag in re.findall(r"(?<!\S)--[a-z][a-z-]+", rest.split(" -- ")[0])
                if flag not in known
            }
