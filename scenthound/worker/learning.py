"""What workers learn together as a crawl goes: the document frequencies and the ranker's model."""

from typing import Any

from scenthound.frontier.session import Session
from scenthound.worker.ranking import Ranking
from scenthound.worker.scoring import Scorer


class Learning:
    """Keeps one worker's scorer in step with the others'. All but `adopt` runs on the frontier's thread."""

    def __init__(self, session: Session, scorer: Scorer) -> None:
        self._session, self._ordering, self._frequencies = session, scorer.ordering, scorer.shared_frequencies
        self.ranking = Ranking(session.frontier, scorer.ordering, session.worker_id, session.lease_time)
        self._model: Any = None

    def begin(self) -> None:
        self._frequencies.merge(self._session.frontier)
        self._model = self.ranking.latest_model()

    def step(self, urgently: bool = False) -> None:
        """After settling."""
        self._frequencies.merge(self._session.frontier, alone=self._session.progress.workers == 1)
        if (model := self.ranking.step(urgently)) is not None:
            self._model = model

    def adopt(self) -> None:
        """Between rounds, on the event loop: hand the ordering the latest model."""
        model, self._model = self._model, None
        if model is not None:
            self._ordering.adopt(model)

    def leave(self) -> None:
        self._frequencies.merge(self._session.frontier, final=True)
        self.ranking.leave()
