"""From the options to a judge."""

import os
from collections.abc import Sequence

import msgspec

from scenthound.asking.chat import ChatJudge
from scenthound.asking.function import SCHEME, FunctionJudge
from scenthound.options import Options
from scenthound.store.folder import Folder

AnyJudge = ChatJudge | FunctionJudge


def judge_of(options: Options) -> AnyJudge:
    """Nothing is sent yet."""
    assert options.judge is not None
    if options.judge.startswith(SCHEME):
        return FunctionJudge(options.judge.removeprefix(SCHEME), options.judge_model or "function")
    return ChatJudge.at(options.judge.strip(), options.judge_model.strip())


def for_folders(judge: AnyJudge, folders: Sequence[Folder]) -> AnyJudge:
    """A function may want a page's Markdown, and so needs to know where the pages lie."""
    if isinstance(judge, ChatJudge):
        return judge
    return msgspec.structs.replace(judge, folders=[os.fsencode(one.path.resolve()) for one in folders])
