"""`scenthound resume`."""

import argparse

from scenthound.cli.target import add_target, frontier_of
from scenthound.frontier.contract import State


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)


def run(arguments: argparse.Namespace) -> int:
    with frontier_of(arguments) as frontier:
        frontier.set_state(State.RUNNING)
        workers = frontier.status().progress.workers
    print("Resumed." if workers else "Resumed, but no worker is running: start one with `scenthound crawl`.")
    return 0
