"""Rewrite a crawl's stored records on request: drop old ones, or read them anew."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from itertools import takewhile
from pathlib import Path

from scenthound.errors import UsageError
from scenthound.store import pruning, rereading
from scenthound.store.catalogue import Catalogue
from scenthound.store.export import read_time
from scenthound.store.folder import all_locked
from scenthound.store.judgments import LOCK


def prune(
    paths: Sequence[Path], keep_runs: int | None, before: str | date | None, dry_run: bool
) -> tuple[pruning.Pruned, str | None]:
    """Return what went, and the run from which on the history is whole."""
    if (keep_runs is None) == (before is None):
        raise UsageError("pruning takes either keep_runs or before")
    if keep_runs is not None and keep_runs < 1:
        raise UsageError(f"--keep-runs must be 1 or more, not {keep_runs}")
    try:
        limit = 0.0 if before is None else read_time(str(before))
    except ValueError:
        raise UsageError(f"--before {before} is not an ISO 8601 date, such as 2026-01-31") from None
    with _locked(paths, dry_run) as catalogue:
        catalogue.refresh()
        runs = catalogue.runs()
        if keep_runs:
            kept = runs[-keep_runs:][:1]
        else:
            kept = list(takewhile(lambda run: run.ended_at < limit, runs))[-1:]
        if not kept:
            return pruning.Pruned([]), None
        return pruning.prune(catalogue, kept[0], dry_run), kept[0].name


def reread(paths: Sequence[Path]) -> rereading.Reread:
    with _locked(paths) as catalogue:
        return rereading.reread(catalogue)


@contextmanager
def _locked(paths: Sequence[Path], dry_run: bool = False) -> Iterator[Catalogue]:
    """Against another rewriting and, unless nothing is to be written, against judgings."""
    with (
        Catalogue(paths) as catalogue,
        catalogue.folders[0].locked("prune"),
        all_locked([] if dry_run else catalogue.folders, LOCK),
    ):
        yield catalogue
