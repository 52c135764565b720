"""Keep a folder's answers and the frontier's in step."""

from scenthound.frontier.contract import Frontier
from scenthound.store.answers import AnswerLog, topic_hash
from scenthound.store.folder import Folder
from scenthound.worker.answers import exchange_answers


def exchange(frontier: Frontier, log: AnswerLog, folder: Folder) -> None:
    """Give the workers the log's answers, and store in the folder those that were given elsewhere."""
    log.copy(folder, exchange_answers(frontier, log.all(), topic_hash(folder.manifest().options)))
