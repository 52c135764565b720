"""A user's file of answers: a table of URL and yes or no, or JSON rows as `teach --export` writes them."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from scenthound.errors import UsageError
from scenthound.inputs.files import read_text
from scenthound.inputs.labels import labelled_rows, table_in
from scenthound.inputs.tables import Table
from scenthound.inputs.typed_urls import typed_url
from scenthound.web.urls import locate_page

#: With the words for true and false that spreadsheets write in the commonest languages.
_YES = "yes,y,true,t,1,+,on topic,relevant,positive,keep,ja,j,oui,sí,si,sim,wahr,vrai,verdadero,✓,✔,✅"
_NO = (
    "no,n,false,f,0,-1,off topic,irrelevant,not relevant,negative,drop,nein,non,não,falsch,faux,falso,✗,✘,❌"
)
_NEITHER = ",?,-,skip,unsure,maybe,n/a,null"
_WORDS = {
    word: said for words, said in ((_YES, True), (_NO, False), (_NEITHER, None)) for word in words.split(",")
}
_HEADINGS = [
    re.compile(r"labels?|answers?"),
    re.compile(r"(?:is )?(?:on topic|relevant)|yes no|.*\b(?:label|answer)\b.*"),
]


class GivenAnswer(msgspec.Struct):
    """One row of a file of answers. Only an export in JSON has the page's content."""

    url: str
    label: Any = None  # True or False, once it has been read
    by: str = ""  # a judgment's `decided_by`
    asked: bool = False
    title: str = ""
    text: str = ""
    language: str = ""
    terms: dict[str, Annotated[int, msgspec.Meta(gt=0, lt=2**31)]] = {}
    content_hash: str = ""


def read_answers(path: str | Path) -> list[GivenAnswer]:
    """Each page's answer once. A row without one is passed over; one that cannot be read is an error."""
    text = read_text(path)
    found: dict[int, tuple[str, GivenAnswer]] = {}
    bare = re.sub(r"(?m)^[ \t]*(?:```|#|//).*", "", text)  # as when it is pasted from a chat
    is_json = re.match(r'\s*(?:\[\s*[{\]]|\{\s*")', bare)
    for place, answer in _in_json(bare, path) if is_json else _in_table(text, path):
        word = _word(answer.label)
        if word not in _WORDS:
            raise UsageError(f"{path}, {place}: {str(answer.label)[:40]!r} is neither yes nor no")
        answer.label = _WORDS[word]
        if answer.label is not None:
            earlier, first = found.setdefault(locate_page(answer.url).key, (place, answer))
            if first.label != answer.label:
                raise UsageError(f"{path}: {earlier} and {place} disagree about {answer.url}")
    if not found:
        raise UsageError(f"{path} has no answers: each needs a URL, and a label of yes or no")
    return [answer for _, answer in found.values()]


def _word(label: object) -> str:
    text = (
        unicodedata.normalize("NFKC", "" if label is None else str(label)).casefold().replace("\u2212", "-")
    )
    text = " ".join(re.sub(r"(?<=\w)[-_](?=\w)", " ", text).strip("'\"“”‘’\ufe0f.! ").split())
    return re.sub(r"^\+?(-?[01])(?:[.,]0+)?$", r"\1", text)


def _in_table(text: str, path: str | Path) -> Iterator[tuple[str, GivenAnswer]]:
    table = table_in(text, path)
    column = _answer_column(table, path)
    for row, url in labelled_rows(table, column, path):
        named = dict(zip(table.header, row.cells, strict=False))
        asked = bool(_WORDS.get(_word(named.get("asked"))))
        yield (
            f"line {row.line}",
            GivenAnswer(locate_page(url).url, row.cell(column), named.get("by", ""), asked),
        )


def _answer_column(table: Table, path: str | Path) -> int:
    for heading in _HEADINGS:
        for column, name in enumerate(table.header):
            if column != table.url_column and heading.fullmatch(name):
                return column
    filled = {at for row in table.rows for at, cell in enumerate(row.cells) if cell} - {table.url_column}
    # A column of notes, scores or row numbers may hold a "no" or a "1" too, but not mostly.
    likely = [at for at in filled if _is_mostly_answers([row.cell(at) for row in table.rows])]
    if len(candidates := likely or list(filled)) != 1:
        cause = "several columns beside the URLs" if filled else "URLs but no labels"
        raise UsageError(f'{path} has {cause}; head the column of yes and no with "label"')
    return candidates[0]


def _is_mostly_answers(cells: list[str]) -> bool:
    words = list(filter(None, map(_word, cells)))
    return sum(_WORDS.get(word) is not None for word in words) > len(words) / 2


def _in_json(text: str, path: str | Path) -> Iterator[tuple[str, GivenAnswer]]:
    place = ""
    try:
        if text.lstrip().startswith("["):
            items = msgspec.json.decode(text, type=list[msgspec.Raw])
            rows = [(f"item {number}", bytes(item)) for number, item in enumerate(items, 1)]
        else:
            lines = enumerate(text.split("\n"), 1)
            rows = [(f"line {number}", line.encode()) for number, line in lines if line.strip()]
        for place, row in rows:
            answer = msgspec.json.decode(row, type=GivenAnswer)
            answer.url = locate_page(typed_url(answer.url)).url
            yield place, answer
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise UsageError(f"{path}{place and ', '}{place}: {error}") from None
