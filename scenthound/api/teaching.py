"""Ask for answers about a crawl's pages, give them, and list them."""

import io
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from scenthound.errors import UsageError
from scenthound.judging.answer_files import COLUMNS, CONTENT, answer_rows, read_given
from scenthound.judging.answers import Answers
from scenthound.judging.sitting import Question, Sitting
from scenthound.store.answers import AnswerLog
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.formats import write_csv, write_jsonl

Urls = str | Iterable[str]


def questions(paths: Sequence[Path], count: int, random: bool) -> list[Question]:
    check_count(count)
    with Sitting(list(map(Folder, paths))) as sitting:
        return sitting.questions(count, random)


def check_count(count: int) -> None:
    if count < 1:
        raise UsageError(f"the number of questions must be 1 or more, not {count}")


def give(
    sitting: Sitting, yes: Urls, no: Urls, withdraw: Urls, labels: str | Path | None, random: bool
) -> None:
    """Store all of these answers or none. Those that are given by URL beat the file's."""
    answers: dict[str, bool | None] = {}
    for urls, on_topic in ((withdraw, None), (yes, True), (no, False)):
        for url in [urls] if isinstance(urls, str) else urls:
            if answers.setdefault(url, on_topic) != on_topic:
                raise UsageError(f"two different answers were given for {url}, so no answer was stored")
    sitting.give(answers, random, () if labels is None else read_given(labels, sitting.folders))


def listed(paths: Sequence[Path], content: bool = False) -> list[dict[str, Any]]:
    """The answers that hold, in the order of answering, and with `content` enough to teach another crawl."""
    with Catalogue(paths) as catalogue:
        answers = Answers(catalogue, AnswerLog(catalogue.folders).all()).by_page.values()
        names = COLUMNS + CONTENT * content
        return [{name: row[name] for name in names} for row in answer_rows(catalogue, list(answers))]


def export(paths: Sequence[Path], output: str | Path) -> int:
    """Write the answers as JSON Lines or JSON if the name ends so, and else as CSV. Return their number."""
    suffix, content = Path(output).suffix.lower(), io.BytesIO()
    rows = listed(paths, content=suffix in (".jsonl", ".json"))
    if suffix == ".json":
        content.write(msgspec.json.encode(rows) + b"\n")
    elif suffix == ".jsonl":
        write_jsonl(rows, content)
    else:
        write_csv(rows, content, COLUMNS, ())
    if str(output) == "-":
        sys.stdout.buffer.write(content.getvalue())
    else:
        Path(output).expanduser().write_bytes(content.getvalue())
    return len(rows)
