"""A crawl's options as keyword arguments, and as values that another process can take."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, TypedDict

from scenthound.errors import UsageError

StrPath = str | os.PathLike[str]
#: Takes a `Page`, and gives True, False, a language model's reply, or None. It may be async.
JudgeFunction = Callable[[Any], object]


class CrawlOptions(TypedDict, total=False):
    """The options of `scenthound crawl` and `scenthound nightly`, with underscores for their dashes."""

    seeds: StrPath | None
    search: str
    topic: str
    example: StrPath | Iterable[StrPath]
    exclude: str
    counter_example: StrPath | Iterable[StrPath]
    answers: StrPath | None
    keyword: str
    context: str
    language: str
    min_relevance: float
    out: StrPath
    judge: str | JudgeFunction | None
    judge_model: str
    judge_budget: int
    judge_time: float | str | None
    order: str | type
    tune: Mapping[str, float]
    weights: Mapping[str, float]
    semantic: bool
    semantic_model: StrPath
    patience: float | str
    strict_order: bool
    logs: StrPath | Iterable[StrPath]
    log_host: str
    internal_network: str | Iterable[str]
    max_pages: int
    max_depth: int | None
    max_per_host: int | None
    max_queue: int | None
    max_time: float | str | None
    stop_when_dry: int | None
    scope: Literal["any", "site", "path"]
    allow: str | Iterable[str]
    deny: str | Iterable[str]
    allow_trap: str | Iterable[str]
    allow_private: bool
    without: str | Iterable[str]
    field: Mapping[str, str]
    render: Literal["auto", "always", "never"]
    browser: StrPath | None
    contexts_only: bool
    study: bool
    delay: float | str
    concurrency: int
    host_concurrency: int
    contact: str
    user_agent: str
    timeout: float | str
    retry_for: float | str | None
    max_bytes: int
    proxy: str | None
    header: str | Iterable[str]
    cookie: str | Iterable[str]
    workers: int
    redis: str | None
    name: str | None
    lease_time: float | str
    metrics_port: int | str | None
    run: Literal["crawl", "nightly", "demand"]
    run_id: str | None
    now: str | datetime | None
    revisit_share: float | None
    max_corpus: int | None
    deliver: StrPath
    deliver_format: Literal["jsonl", "chunks", "markdown"]
    chunk_size: int
    config: StrPath | None
    restart: bool
    reconfigure: bool


def portable(value: Any) -> Any:
    """An option's or a setting's value, with paths as text, classes by name and collections as lists."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {portable(key): portable(item) for key, item in value.items()}
    if isinstance(value, str):
        if value.startswith(("__main__.", "__main__:")):
            raise _not_importable(value)
        return str(value)
    if callable(value) and hasattr(value, "__qualname__"):
        if value.__module__ == "__main__" or not value.__qualname__.isidentifier():
            raise _not_importable(value.__qualname__)
        return f"{value.__module__}.{value.__qualname__}"
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [portable(item) for item in value]
    return value


def _not_importable(name: str) -> UsageError:
    return UsageError(
        f"workers are other processes and cannot import {name}: "
        "define it at the top level of a module, such as a file beside your script or notebook"
    )
