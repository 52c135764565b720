"""`scenthound pause`."""

import argparse

from scenthound.cli.target import add_target, frontier_of
from scenthound.frontier.contract import State


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_target(parser)


def run(arguments: argparse.Namespace) -> int:
    with frontier_of(arguments) as frontier:
        frontier.set_state(State.PAUSED)
    print("Paused. Workers finish what they hold, and wait for `scenthound resume`.")
    return 0
