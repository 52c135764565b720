"""The crawl that a command acts on: folders, or a name in Redis."""

import argparse
from collections.abc import Iterator
from contextlib import closing, contextmanager

from scenthound.errors import UsageError
from scenthound.frontier.contract import Frontier
from scenthound.options import Options


def add_target(parser: argparse.ArgumentParser, folders: bool = True) -> None:
    if folders:
        parser.add_argument(
            "folders", nargs="*", metavar="DIR", help=f"the crawl's folders (default: {Options.out})"
        )
    parser.add_argument("--redis", metavar="URL", help="the crawl's Redis (or SCENTHOUND_REDIS_URL)")
    parser.add_argument("--name", help="the crawl's name in Redis, in place of a folder")


def add_target_and(parser: argparse.ArgumentParser, metavar: str, help: str) -> None:
    """For commands that take more words after the folder."""
    parser.usage = f"%(prog)s (DIR | --redis URL --name NAME) {metavar} ... [options]"
    parser.add_argument("words", nargs="*", metavar=metavar, help=help)
    add_target(parser, folders=False)


def split_words(arguments: argparse.Namespace) -> list[str]:
    """Take the folder from the front of the words, unless a name stands in for it."""
    words: list[str] = arguments.words
    arguments.folders = [] if arguments.name else words[:1]
    return words[len(arguments.folders) :]


@contextmanager
def frontier_of(arguments: argparse.Namespace) -> Iterator[Frontier]:
    from scenthound.store.folder import Folder
    from scenthound.worker.attach import open_frontier, open_named

    if arguments.name:
        frontier = open_named(arguments.redis, arguments.name)
    elif arguments.redis and not arguments.folders:
        raise UsageError("--redis needs --name, or the crawl's folder")
    else:
        frontier = open_frontier(Folder((arguments.folders or [Options.out])[0]), arguments.redis)
    with closing(frontier):
        yield frontier
