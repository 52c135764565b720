"""The TOML file of --config."""

import re
import tomllib
from pathlib import Path

from scenthound.errors import UsageError
from scenthound.inputs.files import read_text


def read_config(path: str | Path) -> dict[str, object]:
    """The file's keys and values as TOML gives them."""
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}{_hint(text, str(error))}") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path} is not valid TOML: a value is nested too deeply or too long") from None


def _hint(text: str, message: str) -> str:
    """The remedy for a common slip. It never quotes the line, which may hold a secret."""
    place = re.search(r"at line (\d+)", message)
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    if re.search("[“”„‘’]", line):
        return '; use straight quotation marks (")'
    if line.startswith("```"):
        return "; remove the lines of backticks"
    if "\xa0" in line:
        return "; the line holds a no-break space"
    if "\\" in line:
        return "; put paths and patterns with backslashes in single quotes"
    if re.match(r"\s*[\w-]+\s*:", line):
        return "; write name = value"
    if re.search(r"=\s*(?:True|False|TRUE|FALSE|yes|no)\s*$", line):
        return "; write true or false"
    if re.search(r"=\s*\d+(?:[, ]\d+)+\s*$", line):
        return "; write numbers like 1000 or 0.5"
    if re.match(r"[^=]*=\s*[^\s\"'\[{]", line):
        return "; text needs quotation marks"
    return ""
