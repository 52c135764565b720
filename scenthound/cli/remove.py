"""`scenthound remove`."""

import argparse

from scenthound.cli.target import add_target, frontier_of
from scenthound.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)


def run(arguments: argparse.Namespace) -> int:
    from scenthound.store.folder import Folder

    if not (arguments.name or arguments.folders):
        raise UsageError("name the crawl to remove, by its folder or with --name")
    if not arguments.name and Folder(arguments.folders[0]).manifest().backend != "redis":
        raise UsageError(f"{arguments.folders[0]} has nothing in Redis: its frontier is in the folder")
    with frontier_of(arguments) as frontier:
        if frontier.status().progress.workers:
            raise UsageError("the crawl has workers running: run `scenthound stop` first")
        frontier.destroy()
    print("Removed from Redis. The pages in its folders are untouched.")
    return 0
