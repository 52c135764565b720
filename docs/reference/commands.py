"""docs/commands.md, from the commands' own help."""

import argparse

from docs.reference.writing import page, sentence, table
from scenthound.cli.main import COMMANDS, command_parser
from scenthound.options import OPTIONS

INTRODUCTION = """\
Exit codes: 0 when done or stopped cleanly, 1 when nothing could be fetched or the run failed, 2 on wrong
usage. Commands that read a crawl take several workers' folders as one. The *Kept* column says
[how long a crawl remembers an option](crawling.md#give-and-change-options)."""


def text() -> str:
    sections, listed = [INTRODUCTION], set()
    for command, summary in COMMANDS.items():
        actions = [
            a for a in command_parser(command)._actions if a.dest != "help" and a.help != argparse.SUPPRESS
        ]
        note = ""
        if command == "nightly":
            actions, note = (
                [a for a in actions if a.dest not in listed],
                " It also takes every option of `crawl`.",
            )
        crawls = command in ("crawl", "nightly")
        listed |= {action.dest for action in actions} if crawls else set()
        rows = [[f"`{_usage(action)}`", _help(action), *[_kept(action)] * crawls] for action in actions]
        listing = table(["Argument", "Meaning", *["Kept"] * crawls], rows)
        sections.append(f"## {command}\n\n{sentence(summary)}{note}\n\n{listing}")
    return page("Commands", sections)


def _usage(action: argparse.Action) -> str:
    value = action.metavar or "|".join(map(str, action.choices or ())) or action.dest.upper()
    value = "" if action.nargs == 0 else f"{value}{' ...' * (action.nargs in ('*', '+', '...'))}"
    return f"{', '.join(action.option_strings)} {value}".strip()


def _help(action: argparse.Action) -> str:
    return (action.help or "") % vars(action)


def _kept(action: argparse.Action) -> str:
    return str(OPTIONS[action.dest].metadata["keep"].value) if action.dest in OPTIONS else "local"
