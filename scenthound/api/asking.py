"""`judge=` from Python: a URL as it is, or a function that is called in this process."""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from scenthound.api.pages import Page, PageReader
from scenthound.asking.function import Call, FunctionServer
from scenthound.errors import UsageError


@contextmanager
def with_function_served(
    options: Mapping[str, Any], loop: asyncio.AbstractEventLoop | None = None
) -> Iterator[dict[str, Any]]:
    """The options, with the function's address in its place. A coroutine runs on `loop`, if one is given."""
    function = options["judge"]
    _check(function)
    readers: dict[tuple[bytes, ...], PageReader] = {}
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)  # one loop, as async clients expect

    def call(asked: Call) -> object:
        paths = [Path(os.fsdecode(folder)) for folder in asked.folders]
        result = function(readers.setdefault(tuple(asked.folders), PageReader(paths)).page(asked.page))
        if not inspect.isawaitable(result):
            return result
        if loop is None:
            return runner.run(_awaited(result))
        return asyncio.run_coroutine_threadsafe(_awaited(result), loop).result()

    name = options.get("judge_model") or getattr(function, "__name__", type(function).__name__).strip("<>")
    with closing(FunctionServer(call, at_end=runner.close)) as server:
        yield {**options, "judge": server.address, "judge_model": name}


def _check(function: Callable[[Page], object]) -> None:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        raise UsageError("judge= takes a function of one argument, the page") from None
    except ValueError:  # some built-in functions have no signature
        pass


async def _awaited(result: Awaitable[object]) -> object:
    return await result
