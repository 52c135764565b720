"""The category tree: categories with keywords, in a file that users can edit."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scenthound.errors import UsageError
from scenthound.inputs.files import read_text
from scenthound.records import Record
from scenthound.store.folder import replace_file
from scenthound.store.snippets import lowered
from scenthound.text.terms import terms_of

DEFAULT = Path(__file__).with_name("taxonomy.txt")
FILE_NAME = "taxonomy.txt"
LONGEST_NAME = 80
DEEPEST = 10

_AFTER_CATEGORY = re.compile("[:：\t]")
_BETWEEN_KEYWORDS = re.compile("[,;\t，、；]")
_COMMENT = re.compile(r"(?:^|\s)#(?:\s.*)?$|^\s*#.*")  # but "C#" is a keyword
_QUOTES = "\"'“”‘’"
#: From a line's names below the edited category and its keywords, to all its names and keywords, or to none.
_Edit = Callable[[list[str], list[str]], tuple[list[str], list[str]] | None]


@dataclass
class Category:
    """A node of the category tree, with its keywords and subcategories."""

    path: tuple[str, ...] = ()
    keywords: list[str] = field(default_factory=list)
    children: list["Category"] = field(default_factory=list)
    mistakes: list[str] = field(default_factory=list)  # of the root: what in the file had to be passed over

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def label(self) -> str:
        return " > ".join(self.path)

    def walk(self) -> Iterator["Category"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def find(self, label: str) -> "Category | None":
        wanted = " > ".join(_path(label)).casefold()
        return next((category for category in self.walk() if category.label.casefold() == wanted), None)

    def all_keywords(self) -> list[str]:
        return list(dict.fromkeys(keyword for category in self.walk() for keyword in category.keywords))

    def add(self, path: Sequence[str], keywords: Sequence[str]) -> None:
        category = self
        for name in path:
            child = next((c for c in category.children if c.name.casefold() == name.casefold()), None)
            if child is None:
                child = Category((*category.path, name))
                category.children.append(child)
            category = child
        known = {keyword.casefold() for keyword in category.keywords}
        for keyword in keywords:
            if keyword.casefold() not in known:
                known.add(keyword.casefold())
                category.keywords.append(keyword)


class KeywordLinker:
    """Finds the tree's keywords in pages whose text will not be kept. It follows changes to the file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp = self._modified()
        self._keywords = taxonomy_in_force(path).all_keywords()
        self._terms: dict[str, list[tuple[str, list[str]]]] = {}  # by language

    def keywords_of(self, record: Record) -> list[str]:
        """The tree's keywords that the page mentions more than once."""
        if self._stamp != (stamp := self._modified()):
            self._stamp, self._terms = stamp, {}
            if not (root := taxonomy_in_force(self._path)).mistakes:
                self._keywords = root.all_keywords()
            else:  # a slip while editing must not cost the pages fetched meanwhile their keywords
                self._keywords = list(dict.fromkeys(self._keywords + root.all_keywords()))
        language = record.language or "en"
        if language not in self._terms:
            self._terms[language] = [(keyword, terms_of(keyword, language)) for keyword in self._keywords]
        likely = [
            keyword
            for keyword, terms in self._terms[language]
            if terms and all(record.terms.get(term, 0) > 1 for term in terms)
        ]
        text = lowered(record.text)
        return [keyword for keyword in likely if language != "en" or keyword.lower() in text]

    def _modified(self) -> int:
        return self._path.stat().st_mtime_ns if self._path.exists() else 0


def read_taxonomy(path: Path) -> Category:
    """The tree in a file, under a root without a name. Any mistake in it is an error."""
    root = _read(path)
    if root.mistakes:
        raise UsageError(root.mistakes[0])
    if not root.children:
        raise UsageError(f"{path} names no category: write lines such as `Science > Astronomy: planet, star`")
    return root


def taxonomy_in_force(path: Path) -> Category:
    """The user's tree, as far as it can be read, if there is a file at `path`; otherwise the default one."""
    try:
        return _read(path if path.exists() else DEFAULT)
    except UsageError as error:
        return Category(mistakes=[str(error)])


def add_keywords(path: Path, category: str, keywords: str) -> list[str]:
    """Add keywords, separated by commas, to the file, which starts as a copy of the default.

    The user's own lines and comments stay as they are. Returns the keywords.
    """
    names, words = _typed(category, keywords, "add that")
    if not words:
        raise UsageError("cannot add that: give a keyword")
    known = taxonomy_in_force(path).find(category)
    present = {keyword.casefold() for keyword in known.keywords} if known else set()
    if new := [word for word in words if word.casefold() not in present]:
        _save(path, [*_lines(path), _line(names, new)])
    return words


def remove_keyword(path: Path, category: str, keyword: str) -> None:
    def edit(below: list[str], keywords: list[str]) -> tuple[list[str], list[str]]:
        kept = [word for word in keywords if below or word.casefold() != keyword.casefold()]
        return _path(category) + below, kept

    _edit(path, category, edit)


def remove_category(path: Path, category: str) -> None:
    """With its keywords and the categories below it."""
    _edit(path, category, lambda below, keywords: None)


def rename_category(path: Path, category: str, label: str) -> None:
    """Move it, with all that is below it. If there is a category of that label, the two become one."""

    def edit(below: list[str], keywords: list[str]) -> tuple[list[str], list[str]]:
        return _typed(" > ".join([*names, *below]), "", "rename it")[0], keywords

    names, _ = _typed(label, "", "rename it")
    _edit(path, category, edit)


def _read(path: Path) -> Category:
    root = Category()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            if entry := _entry(line):
                root.add(*entry)
        except ValueError as error:
            root.mistakes.append(f"{path}, line {number}: {error}")
    return root


def _edit(path: Path, category: str, edit: _Edit) -> None:
    """Rewrite the lines of a category and of those below it. All other lines and all comments stay."""
    wanted, lines, found = [name.casefold() for name in _path(category)], [], False
    for line in _lines(path):
        try:
            names, keywords = _entry(line) or ([], [])
        except ValueError:
            names, keywords = [], []
        if not wanted or [name.casefold() for name in names[: len(wanted)]] != wanted:
            lines.append(line)
            continue
        found, edited = True, edit(names[len(wanted) :], keywords)
        comment = remark[0] if (remark := _COMMENT.search(line)) else ""
        if edited == (names, keywords):
            lines.append(line)
        elif edited or comment:
            lines.append(_line(*edited) + comment if edited else comment.lstrip())
    if not found:
        raise UsageError(f"there is no category {category!r}")
    _save(path, lines)


def _lines(path: Path) -> list[str]:
    return read_text(path if path.exists() else DEFAULT).rstrip().splitlines()


def _line(names: Sequence[str], keywords: Sequence[str]) -> str:
    return f"{' > '.join(names)}: {', '.join(keywords)}".rstrip()


def _save(path: Path, lines: Sequence[str]) -> None:
    replace_file(path.resolve(), "".join(f"{line}\n" for line in lines).encode())


def _typed(category: str, keywords: str, purpose: str) -> tuple[list[str], list[str]]:
    """The names and keywords in what a user has typed, if the file would give them back."""
    try:
        if _AFTER_CATEGORY.search(category):
            raise ValueError("a category's name cannot hold a colon")
        line = " ".join(f"{category}: {keywords}".split())
        if _COMMENT.search(line):
            raise ValueError('"#" starts a comment in the taxonomy')
        return _parse(line)
    except ValueError as error:
        raise UsageError(f"cannot {purpose}: {error}") from None


def _entry(line: str) -> tuple[list[str], list[str]] | None:
    """None for a line that is empty or a comment."""
    line = _COMMENT.sub("", line).lstrip()
    return _parse(line) if line.strip() else None


def _parse(line: str) -> tuple[list[str], list[str]]:
    category, *rest = _AFTER_CATEGORY.split(line, maxsplit=1)
    if not rest:
        raise ValueError(f"expected `Category: keyword, keyword`, but {line[:40]!r} has no colon")
    names, keywords = _path(category), _names(_BETWEEN_KEYWORDS.split(rest[0]))
    if not names:
        raise ValueError("the category has no name")
    if len(names) > DEEPEST:
        raise ValueError(f"categories nest at most {DEEPEST} deep")
    for name in names + keywords:
        if len(name) > LONGEST_NAME:
            raise ValueError(f"{name[:40]!r}... is longer than {LONGEST_NAME} characters")
        if not any(map(str.isalnum, name)):
            raise ValueError(f"{name!r} holds no letter or digit")
    return names, keywords


def _path(label: str) -> list[str]:
    return _names(label.split(">"))


def _names(parts: Sequence[str]) -> list[str]:
    return [name for part in parts if (name := " ".join(part.split()).strip(_QUOTES))]
