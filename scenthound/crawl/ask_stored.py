"""`scenthound judge --judge`: ask about a stored crawl's pages, in this process."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from scenthound.asking.asker import Asker, GaveUpError
from scenthound.asking.budget import Budget
from scenthound.asking.chat import ChatJudge
from scenthound.asking.choose import AnyJudge, for_folders, judge_of
from scenthound.asking.contract import TIMEOUT
from scenthound.asking.report import Asked
from scenthound.crawl.parse_options import check_judge_given, parse_options
from scenthound.judging.judge_crawl import writable_folders
from scenthound.judging.sitting import Sitting
from scenthound.options import Options, options_from
from scenthound.store.folder import Folder


def checked_asking(raw: Mapping[str, object]) -> Callable[[Sequence[Folder]], Asked] | None:
    """Check the judge's options and the judge itself, and return what asks it. None for an empty --judge."""
    check_judge_given(given := parse_options(raw))
    if not (options := options_from(given)).judge:
        return None
    if isinstance(judge := judge_of(options), ChatJudge):
        judge.check()
    return partial(_ask, judge, options)


def _ask(judge: AnyJudge, options: Options, folders: Sequence[Folder]) -> Asked:
    own = writable_folders(folders)[0]
    budget = Budget([own, *(folder for folder in folders if folder is not own)], options.judge_budget)
    asker, gave_up = Asker(for_folders(judge, folders), budget), ""
    asker.hurry(math.inf if options.judge_time is None else options.judge_time, TIMEOUT)
    with Sitting(folders, model=judge.name) as sitting:
        try:
            asker.ask(sitting, budget.limit)
        except GaveUpError as error:
            gave_up = str(error)
    asked = asker.report(gave_up)
    budget.close()
    return asked
