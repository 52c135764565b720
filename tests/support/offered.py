"""List what the installed Scenthound offers to programs, one line for each thing.

tests/offered.txt holds the lines of all releases. To add a release's:

    python -m tests.support.offered | LC_ALL=C sort -u - tests/offered.txt -o tests/offered.txt
"""

import ast
import enum
import inspect
import re
from importlib import import_module
from pathlib import Path

from scenthound.crawler import settings

import scenthound
from scenthound.cli.main import COMMANDS, command_parser
from scenthound.options import OPTIONS
from scenthound.store.export import COLUMNS
from scenthound.ui import server

ROOT = Path(scenthound.__file__).parents[1]
FOLDERS = ("scenthound", "crawler", "spiders", "pipelines", "middlewares")
#: Modules of which every public name is offered.
MODULES = ("records", "outcomes", "frontier.connect", "frontier.contract", "orderings.protocol")
NAMES = (
    "cli.main.main",
    "crawler.addon.FrontierAddon",
    "store.catalogue.Catalogue",
    "web.urls.locate",
    "worker.fetch.Fetch",
)


def sources():
    """Each module's path, by its name."""
    paths = {path.relative_to(ROOT): path for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")}
    names = {".".join(name.with_suffix("").parts): path for name, path in paths.items()}
    return {
        f"scenthound.{name}".replace("scenthound.scenthound", "scenthound").removesuffix(".__init__"): path
        for name, path in names.items()
        if not name.endswith("__main__")
    }


def lines():
    modules = sources()
    yield from (f"module {name}" for name in modules)
    text = "".join(path.read_text() for path in modules.values())
    yield from (f"variable or setting {name}" for name in re.findall(r"SCENTHOUND_[A-Z_]+", text))
    yield from (f"option {name}" for name in OPTIONS)
    yield from (f"export key {name}" for name in COLUMNS)
    for table, method in (("PAGES", "GET"), ("CHANGES", "POST")):
        yield from (f"route {method} {name}" for name in getattr(server, table))
    for command in COMMANDS:
        for action in command_parser(command)._actions:
            for flag in action.option_strings or [action.dest]:
                yield f"command {command} {flag}"
                yield from (f"command {command} {flag} {choice}" for choice in action.choices or ())
    yield f"component SCHEDULER {settings.SCHEDULER}"
    yield f"component DOWNLOADER {settings.DOWNLOADER}"
    for name in ("DOWNLOAD_HANDLERS", "DOWNLOADER_MIDDLEWARES", "ITEM_PIPELINES"):
        yield from (f"component {name} {key} {at}" for key, at in getattr(settings, name).items() if at)
    for path in offered_names(modules):
        module, _, name = path.rpartition(".")
        yield from _described(path, getattr(import_module(module), name))


def offered_names(modules):
    yield from (f"scenthound.{name}" for name in NAMES)
    for module, path in modules.items():
        if module.removeprefix("scenthound.") in MODULES:
            for node in ast.parse(path.read_text()).body:
                for target in getattr(node, "targets", None) or [getattr(node, "target", node)]:
                    if not (name := getattr(target, "name", getattr(target, "id", "_"))).startswith("_"):
                        yield f"{module}.{name}"
        if "__all__" in path.read_text():
            yield from (f"{module}.{name}" for name in import_module(module).__all__)


def _described(path, thing):
    yield f"name {path}"
    if inspect.isclass(thing):
        ours = [base for base in thing.__mro__ if base.__module__.startswith("scenthound")]
        for name in {name for base in ours for name in vars(base) if not name.startswith("_")}:
            member = getattr(thing, name, None)
            yield from _described(f"{path}.{name}", member if inspect.isroutine(member) else None)
        if issubclass(thing, enum.Enum):
            yield from (f"value {path}.{member.name} {member.value}" for member in thing)
        if issubclass(thing, enum.Enum | Exception | dict):
            return
    if inspect.isclass(thing) or inspect.isfunction(thing) or inspect.ismethod(thing):
        for place, argument in enumerate(inspect.signature(thing).parameters.values()):
            position = "*" if argument.kind is argument.KEYWORD_ONLY else place
            yield f"argument {path} {position} {argument.name}"
            if argument.default is not argument.empty:
                yield f"optional {path} {argument.name}"


if __name__ == "__main__":
    print(*sorted(set(lines())), sep="\n")
