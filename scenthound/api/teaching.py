"""Ask for answers about a crawl's pages, and give them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from scenthound.errors import UsageError
from scenthound.judging.sitting import Question, Sitting, Taught
from scenthound.store.folder import Folder

Urls = str | Iterable[str]


def questions(paths: Sequence[Path], count: int, random: bool) -> list[Question]:
    if count < 1:
        raise UsageError(f"the number of questions must be 1 or more, not {count}")
    with Sitting(list(map(Folder, paths))) as sitting:
        return sitting.questions(count, random)


def teach(
    paths: Sequence[Path], redis: str | None, yes: Urls, no: Urls, withdraw: Urls, random: bool, quick: bool
) -> Taught:
    with Sitting(list(map(Folder, paths)), redis) as sitting:
        sitting.give(by_url(yes, no, withdraw), random)
        return sitting.finish(quick)


def by_url(yes: Urls, no: Urls, withdraw: Urls) -> dict[str, bool | None]:
    answers: dict[str, bool | None] = {}
    for urls, on_topic in ((withdraw, None), (yes, True), (no, False)):
        for url in [urls] if isinstance(urls, str) else urls:
            if answers.setdefault(url, on_topic) != on_topic:
                raise UsageError(f"two different answers were given for {url}, so no answer was stored")
    return answers
