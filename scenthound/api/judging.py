"""Judge a crawl's stored pages on request."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from scenthound.amounts import counted
from scenthound.api.keywords import portable
from scenthound.asking.report import Asked
from scenthound.errors import UsageError
from scenthound.judging.answers import outdated_notice
from scenthound.judging.figures import missed_topic
from scenthound.judging.judge_crawl import Occasion, judge_crawl, writable_folders
from scenthound.store.catalogue import Catalogue
from scenthound.store.folder import Folder
from scenthound.store.judged import count_corpus


class Judged(msgspec.Struct):
    """What a judging made of a crawl: what `scenthound judge --json` prints."""

    pages: int  # live originals
    corpus: int
    entered: int
    left: int
    missed_topic: str  # what to try, if next to no page is on the topic
    asked: Asked | None = None  # with --judge
    outdated_answers: str = ""  # a notice, if answers were given for another topic

    def __str__(self) -> str:
        moves = f"{self.entered:,} entered it and {self.left:,} left"
        return f"Judged {counted(self.pages, 'page')}. The corpus has {self.corpus:,}: {moves}."


def judge_by_keywords(paths: Sequence[Path], **keywords: object) -> Judged:
    """With the keywords of `Crawl.judge`. None stands for one that is not given."""
    given = {name: value for name, value in keywords.items() if value is not None}
    asking = {name: value for name, value in given.items() if name.startswith("judge")}
    return judge(
        paths, {name: portable(value) for name, value in given.items() if name not in asking}, asking
    )


def judge(paths: Sequence[Path], raw: Mapping[str, object], asking: Mapping[str, object] = {}) -> Judged:
    """`raw` holds the options that describe another topic, and `asking` those of --judge, if any."""
    if callable(asking.get("judge")):
        from scenthound.api.asking import with_function_served

        with with_function_served(asking) as served:
            return judge(paths, raw, served)
    folders = list({path.resolve(): Folder(path) for path in paths}.values())
    with Catalogue(paths) as catalogue:
        threshold = catalogue.selection(corpus=True).least
    ask = None
    if asking:
        from scenthound.crawl.ask_stored import checked_asking

        ask = checked_asking(asking)
    if raw:
        from scenthound.crawl.change_topic import change_topic
        from scenthound.crawl.parse_options import parse_options

        change_topic(folders, writable_folders(folders), parse_options(raw))
    asked = ask(folders) if ask else None
    moves = judge_crawl(folders, Occasion(), threshold)
    if moves is None:
        raise UsageError(f"{paths[0]} has no topic, and no seed page to stand in for one: give --topic")
    with Catalogue(paths) as catalogue:
        count = count_corpus(catalogue)
        return Judged(
            count.pages, count.corpus, *moves, missed_topic(catalogue), asked, outdated_notice(folders)
        )
