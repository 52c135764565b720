"""Write a crawl's answers down: find the page that a URL means, store the answer, and tell the workers."""

import os
from collections.abc import Iterable, Mapping

from scenthound.errors import ScenthoundError, UsageError
from scenthound.frontier.contract import Frontier
from scenthound.inputs.typed_urls import typed_url
from scenthound.judging.answers import Answers
from scenthound.records import Record
from scenthound.store.answers import AnswerLog, StoredAnswer, answer_about, latest_answers, topic_hash
from scenthound.store.catalogue import Catalogue
from scenthound.store.judged import original_of
from scenthound.web.urls import former_link, link_to, locate, masked
from scenthound.worker.answers import exchange_answers
from scenthound.worker.attach import open_frontier


class AnswerBook:
    """The answers on a crawl's present topic. New ones go to the first of its folders that can be written."""

    def __init__(self, catalogue: Catalogue, redis: str | None = None) -> None:
        self._catalogue, self._folders, self._redis = catalogue, catalogue.folders, redis
        self.topic = topic_hash(catalogue.manifest.options)
        self.log = AnswerLog(catalogue.folders)
        self.unreached = ""  # a notice, if the workers could not be told
        self._frontier: Frontier | None = None

    def close(self) -> None:
        if self._frontier:
            self._frontier.close()

    def holding(self) -> Answers:
        return Answers(self._catalogue, self.log.all())

    def key_of(self, url: str) -> int:
        """That of the stored page that a URL leads to, through redirects and copies, or else its own."""
        try:
            typed = typed_url(url)
            keys = [link.key for link in (link_to(typed), former_link(typed)) if link]
            if not self._catalogue.record(keys[0]):  # without scripts, a route is a place within its page
                keys.append(locate(typed).key)
        except ValueError as error:
            raise UsageError(str(error)) from None
        return next(filter(None, (original_of(self._catalogue, key) for key in keys)), keys[0])

    def page(self, url: str) -> Record:
        if (page := self._catalogue.page(self.key_of(url))) is None:
            raise UsageError(f"{masked(url)} is not a stored page of this crawl, so no answer was stored")
        return page

    def prepare(self, answers: Mapping[str, bool | None], model: str) -> list[StoredAnswer]:
        """Answers by URL in their stored form. None withdraws one."""
        given: dict[int, StoredAnswer] = {}
        withdrawn: list[StoredAnswer] = []
        for url, on_topic in answers.items():
            if on_topic is None:
                withdrawn += self._withdrawals(url)
                continue
            answer = answer_about(self.page(url), on_topic, self.topic, model)
            if given.setdefault(answer.key, answer).on_topic != on_topic:
                raise UsageError(f"both yes and no were given for {answer.url}, so no answer was stored")
        return [*withdrawn, *given.values()]

    def write(self, answers: Iterable[StoredAnswer]) -> list[StoredAnswer]:
        """Store those that say something new. Return what has to be written to undo that."""
        latest = {(one.key, bool(one.model)): one for one in latest_answers(self.log.all(), self.topic)}
        news, undoing = [], []
        for answer in answers:
            old = latest.get(place := (answer.key, bool(answer.model)), _withdrawal(answer))
            if _gist(old) != _gist(answer):
                news.append(answer)
                undoing.append(old)
                latest[place] = answer
        if news:
            self._store(news)
        return undoing[::-1]

    def _withdrawals(self, url: str) -> list[StoredAnswer]:
        """Of the answers for a page and its copies: a person's, or if there is none a model's."""
        key = self.key_of(url)
        latest = latest_answers(self.log.all(), self.topic)
        found = [one for one in latest if key in (one.key, original_of(self._catalogue, one.key))]
        if not found:
            raise UsageError(f"there is no answer for {masked(url)} to withdraw")
        return [_withdrawal(answer) for answer in [one for one in found if not one.model] or found]

    def _store(self, answers: list[StoredAnswer]) -> None:
        if not (writable := [folder for folder in self._folders if os.access(folder.path, os.W_OK)]):
            raise ScenthoundError(f"{self._folders[0].path} is read-only, and answers are kept in it")
        self.log.append(writable[0], answers)
        try:
            self._frontier = self._frontier or open_frontier(self._folders[0], self._redis)
            exchange_answers(self._frontier, self.log, writable[0], self.topic)
            self.unreached = ""
        except ScenthoundError as error:
            if self._catalogue.manifest.redis:  # else every worker reads the folder
                self.unreached = (
                    f"The answers are stored, but only workers in this folder learn of them: {error}"
                )


def _gist(answer: StoredAnswer) -> tuple[object, ...]:
    return answer.on_topic, answer.model, answer.content_hash, answer.draw


def _withdrawal(answer: StoredAnswer) -> StoredAnswer:
    return StoredAnswer(answer.key, answer.url, None, answer.topic, answer.model)
