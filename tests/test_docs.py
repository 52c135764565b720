"""The docs keep up with the product."""

import re
from pathlib import Path

import pytest

from docs import reference
from scenthound.cli.main import COMMANDS, command_parser
from scenthound.outcomes import Outcome

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TEXT = "\n".join(page.read_text() for page in PAGES)


def test_the_command_reference_is_current():
    assert reference.PAGE.read_text() == reference.text(), "run: python -m docs.reference"


def test_every_setting_and_variable_is_documented():
    folders = ("scenthound", "crawler", "spiders", "pipelines", "middlewares")
    source = "".join(path.read_text() for folder in folders for path in (ROOT / folder).rglob("*.py"))
    assert not {name for name in re.findall(r"SCENTHOUND_[A-Z_]+", source) if name not in TEXT}


def test_every_outcome_is_in_the_glossary():
    glossary = (ROOT / "docs" / "glossary.md").read_text()
    assert not [outcome for outcome in Outcome if f"`{outcome}`" not in glossary]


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
