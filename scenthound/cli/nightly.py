"""`scenthound nightly`."""

import argparse

from scenthound.cli import crawl
from scenthound.cli.crawl_options import add_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_options(parser, hidden=("run",))


def run(arguments: argparse.Namespace) -> int:
    arguments.run = "nightly"
    return crawl.run(arguments)
