"""The `scenthound` command.

Each command is a module with `add_arguments(parser)` and `run(arguments) -> int`. Only the one that is
called gets imported, and it imports what is slow inside `run`, so that `--help` is quick.
"""

import argparse
import gc
import io
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

from scenthound import __version__
from scenthound.errors import ScenthoundError, UsageError, os_message

COMMANDS = {
    "demo": "crawl a small web on this machine, offline",
    "crawl": "fetch the pages about a topic, the most promising first",
    "nightly": "refresh and extend a crawl on a budget; made for cron",
    "import": "make a crawl of WARC files, WET files or folders of documents",
    "status": "show how far a crawl is",
    "export": "write the pages as JSON Lines, CSV, Parquet and more",
    "deliver": "send the differences since the last delivery to a folder, bucket or webhook",
    "judge": "judge the stored pages anew, or by another topic, fetching nothing",
    "teach": "answer a few questions about pages, to make the corpus right",
    "search": "search the stored pages",
    "serve": "browse a crawl in the web interface",
    "mcp": "let a language model search and read a crawl, over MCP",
    "why": "explain one URL's score and outcome",
    "sites": "rank the sites and show each factor's share",
    "report": "write a crawl's report as one HTML file",
    "analyze": "measure how similarity decays with link distance",
    "compare": "run several orderings under one budget",
    "pause": "make a running crawl's workers wait",
    "resume": "let a paused crawl go on",
    "stop": "make a running crawl's workers leave",
    "seed": "add start URLs to a crawl",
    "block": "stop fetching from a host",
    "remove": "remove a crawl from Redis",
    "reread": "read the stored responses anew after an upgrade, fetching nothing",
    "prune": "drop old versions and old runs",
    "schedule": "start nightly runs by a cron expression",
    "toc": "write tables of contexts for your own site's pages",
}


class Parser(argparse.ArgumentParser):
    """An argument parser whose errors are `UsageError`s."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def command_parser(command: str) -> Parser:
    parser = Parser(prog=f"scenthound {command}", description=COMMANDS[command], allow_abbrev=False)
    import_module(f"scenthound.cli.{command}").add_arguments(parser)
    return parser


def overview() -> Parser:
    parser = Parser(
        prog="scenthound",
        description="A focused web crawler: the pages about one subject, the most promising first.",
    )
    parser.add_argument("--version", action="version", version=f"scenthound {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for command, summary in COMMANDS.items():
        commands.add_parser(command, help=summary)
    return parser


def dispatch(words: Sequence[str]) -> int:
    if not words or words[0] not in COMMANDS:
        parser = overview()
        parser.parse_args(words)
        parser.print_help()
        return UsageError.exit_code
    parser = command_parser(words[0])
    # Intermixed parsing lets URLs stand between options, but it loses a "--".
    arguments = (parser.parse_args if "--" in words else parser.parse_intermixed_args)(words[1:])
    exit_code: int = import_module(f"scenthound.cli.{words[0]}").run(arguments)
    return exit_code


def main(words: Sequence[str] | None = None) -> int:
    return guarded(lambda: dispatch(sys.argv[1:] if words is None else words))


def guarded(job: Callable[[], int]) -> int:
    """Run a command and return its exit code. An error that a user can mend becomes one line."""
    # Our matrices are small, and a pool of spinning threads would take the other workers' cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage, and would set off hundreds of collections.
    gc.set_threshold(50_000, 20, 100)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Pages hold every script, whatever the locale says.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        exit_code = job()
        sys.stdout.flush()
        return exit_code
    except ScenthoundError as error:
        print(f"scenthound: {error}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(f"scenthound: {os_message(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
