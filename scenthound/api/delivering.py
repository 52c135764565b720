"""Deliver a crawl's differences outside a run."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scenthound.api.keywords import StrPath
from scenthound.delivery.deliver import Delivered, deliver
from scenthound.errors import UsageError
from scenthound.extract.chunking.chunks import check_size
from scenthound.options import DELIVERY_FORMATS
from scenthound.store.folder import Folder


def deliver_now(
    paths: Sequence[Path], to: StrPath | None, form: str | None, chunk_size: int | None, everything: bool
) -> Delivered:
    """What is given holds for this delivery alone, and the rest is as the crawl has it."""
    folders = list(map(Folder, paths))
    options = folders[0].manifest().options
    options = replace(
        options,
        deliver=options.deliver if to is None else os.fspath(to),
        deliver_format=form or options.deliver_format,
        chunk_size=options.chunk_size if chunk_size is None else chunk_size,
    )
    if not options.deliver:
        raise UsageError("this crawl has no --deliver: name a folder, a bucket or a webhook with --to")
    if options.deliver_format not in DELIVERY_FORMATS:
        raise UsageError(f"--format takes one of {', '.join(DELIVERY_FORMATS)}, not {form!r}")
    if chunk_size is not None and options.deliver_format != "chunks":
        raise UsageError("--chunk-size is for --format chunks")
    check_size(options.chunk_size)
    return deliver(folders, options, everything)
