"""The arguments that `crawl` and `nightly` share, made from `Options`."""

import argparse
from collections.abc import Collection
from dataclasses import Field
from typing import Any, get_origin

from scenthound.options import OPTIONS, Options, flag

#: Each group starts at the option named.
GROUPS = {
    "urls": "what to find",
    "judge": "a language model as the judge",
    "order": "what to fetch first",
    "max_pages": "how much, and where",
    "delay": "manners and access",
    "workers": "workers",
    "run": "nightly runs",
    "deliver": "delivery",
    "config": "other",
}
#: These take several values after one flag. Other lists repeat the flag.
SEVERAL = ("example", "counter_example", "logs")
NIGHTLY = ("run_id", "revisit_share", "max_corpus")


def add_options(parser: argparse.ArgumentParser, hidden: Collection[str] = ()) -> None:
    parser.usage = "%(prog)s [URL ...] [options]"
    for name, option in OPTIONS.items():
        if name in GROUPS:
            group = parser.add_argument_group(GROUPS[name])
        keywords = argument_keywords(option)
        if name in hidden:
            keywords["help"] = argparse.SUPPRESS
        group.add_argument(name if name == "urls" else flag(name), **keywords)
    group.add_argument(
        "-s", dest="set", action="append", default=[], metavar="NAME=VALUE", help="a Scrapy setting"
    )
    group.add_argument(
        "-o", dest="append_feeds", action="append", metavar="FILE", help="append to a Scrapy feed"
    )
    group.add_argument("-O", dest="feeds", action="append", metavar="FILE", help="write a Scrapy feed")
    group.add_argument("--quiet", action="store_true", help="show no progress")
    group.add_argument("--json", action="store_true", help="print the closing summary as JSON")


def given_in(arguments: argparse.Namespace) -> dict[str, object]:
    """The options that were typed, still as text."""
    return {name: value for name in OPTIONS if (value := getattr(arguments, name, None)) not in (None, [])}


def argument_keywords(option: Field[Any]) -> dict[str, Any]:
    about, default = option.metadata, getattr(Options(), option.name)
    help = about["help"].replace("%", "%%")
    if option.type is bool:
        return {"action": "store_const", "const": True, "help": help}
    if default:
        help += f" (default: {default:g})" if isinstance(default, float) else f" (default: {default})"
    keywords = {"metavar": "|".join(about["choices"]) or about["metavar"], "help": help}
    if option.name == "urls":
        keywords["nargs"] = "*"
    elif option.name in SEVERAL:
        keywords |= {"nargs": "+", "action": "extend"}
    elif get_origin(option.type) in (list, dict):
        keywords["action"] = "append"
    return keywords
