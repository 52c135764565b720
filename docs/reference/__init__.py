"""The manual's generated pages. `python -m docs.reference` writes them."""

from pathlib import Path

from docs.reference import api, commands, tables

DOCS = Path(__file__).parents[1]
#: Each page, and the function that gives its text.
PAGES = {DOCS / "commands.md": commands.text, DOCS / "api.md": api.text, DOCS / "reference.md": tables.text}
