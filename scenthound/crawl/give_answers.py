"""Before a run's workers start: take in --answers, and put the folder's answers in the frontier."""

from collections.abc import Sequence
from contextlib import closing

from scenthound.amounts import counted
from scenthound.frontier.contract import Frontier
from scenthound.inputs.answers import GivenAnswer
from scenthound.store.answers import AnswerLog, topic_hash
from scenthound.store.catalogue import Catalogue
from scenthound.worker.answers import exchange_answers
from scenthound.worker.crawl import Crawl


def read_given_answers(source: str | None) -> list[GivenAnswer]:
    if source is None:
        return []
    from scenthound.judging.answer_files import read_given

    return read_given(source)


def give_answers(crawl: Crawl, frontier: Frontier, given: Sequence[GivenAnswer]) -> None:
    exchange_answers(frontier, AnswerLog([crawl.folder]), crawl.folder, topic_hash(crawl.options))
    if given:
        _take_in(crawl, given)
    if crawl.is_redefined and crawl.folder.answers.exists():
        from scenthound.judging.answers import outdated_notice

        crawl.notices.extend(filter(None, [outdated_notice([crawl.folder])]))


def _take_in(crawl: Crawl, given: Sequence[GivenAnswer]) -> None:
    """The same command resumes a crawl, so it must not take back what was answered in between."""
    from scenthound.judging.answer_book import AnswerBook
    from scenthound.judging.answer_files import take

    with (
        Catalogue([crawl.folder.path]) as catalogue,
        closing(AnswerBook(catalogue, crawl.options.redis)) as book,
    ):
        answered = {answer.key for answer in book.log.all() if answer.topic == book.topic}
        answers = take(given, catalogue, book).answers
        if new := book.write(answer for answer in answers if answer.key not in answered):
            crawl.notices.append(f"took {counted(len(new), 'answer')} from {crawl.options.answers}")
    if others := sum(answer.key in answered for answer in answers):
        crawl.notices.append(
            f"{crawl.options.answers} differs from the crawl's own answers, which stay, on "
            f"{counted(others, 'page')}; `scenthound teach --labels` would change them"
        )
