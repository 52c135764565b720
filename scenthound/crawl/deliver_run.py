"""When a run delivers: at its end, after the judging, and in one of its commands only."""

import logging

import msgspec

from scenthound.crawl.judge_run import interruptible
from scenthound.crawl.progress import Summary
from scenthound.errors import ScenthoundError, os_message
from scenthound.extensions.nightly.folders import within_reach
from scenthound.frontier.contract import Frontier, State
from scenthound.store.folder import Folder
from scenthound.store.segments import live_writers
from scenthound.worker.crawl import Crawl

logger = logging.getLogger(__name__)

_LATER = "the next run or `scenthound deliver` makes up for it"


class RunDelivery:
    """Delivers for one command. Those that end together take turns, and only the first finds differences.

    It is made when the command's workers have left, and before it judges. If others still write then, the
    last of them will judge and deliver.
    """

    def __init__(self, crawl: Crawl, frontier: Frontier, interrupted: bool) -> None:
        self._options, self._folders = crawl.options, list[Folder]()
        self._is_last = self._is_interrupted = False
        if crawl.options.delivers and (progress := frontier.status().progress).run == crawl.run:
            self._folders = within_reach(frontier, crawl.folder)
            self._is_last = progress.drained or not any(map(live_writers, self._folders))
            self._is_interrupted = interrupted and progress.state is not State.STOPPED

    def end(self, summary: Summary, judging_was_interrupted: bool) -> None:
        """Deliver, if that is for this command to do, and say in the summary how it went."""
        if not self._folders:
            return
        if not self._is_last:
            summary.notes.append("The delivery is left to the workers that are still running.")
        elif self._is_interrupted or judging_was_interrupted:
            summary.notes.append(f"Nothing was delivered, as the run was interrupted; {_LATER}.")
        elif summary.failure:  # such as a night that has removed most of the corpus
            summary.notes.append(f"Nothing was delivered, as the run failed; {_LATER}.")
        elif cause := self._deliver(summary):
            summary.failure = f"{cause}; {_LATER}"

    def _deliver(self, summary: Summary) -> str:
        """Return why it failed, if it did."""
        from scenthound.delivery.deliver import deliver

        try:
            with interruptible():
                delivered = deliver(self._folders, self._options)
        except KeyboardInterrupt:
            summary.notes.append(f"The delivery was interrupted; {_LATER}.")
        except ScenthoundError as error:
            return str(error)
        except OSError as error:
            return f"the delivery failed: {os_message(error)}"
        except Exception as error:  # the user still gets the run's summary
            logger.exception("The delivery failed")
            return f"the delivery failed: {type(error).__name__}: {error}"
        else:
            summary.delivered = msgspec.structs.asdict(delivered)
            summary.notes.append(str(delivered))
        return ""
