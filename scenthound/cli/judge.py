"""`scenthound judge`: judge the stored pages anew, fetching nothing."""

import argparse

from scenthound.api.crawls import Crawl
from scenthound.cli.printing import print_json, print_lines
from scenthound.options import Options

NAMES = ("topic", "example", "exclude", "counter_example", "language", "semantic", "semantic_model")
ASKING = ("judge", "judge_model", "judge_budget", "judge_time")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders", nargs="+", metavar="DIR", help="the crawl's folder, or several to read as one"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add = parser.add_argument_group("another topic, which the crawl keeps").add_argument
    pages = "stored pages or files that are"
    add("--topic", metavar="TEXT", help="a few words that say what to find")
    add("--example", metavar="URL|FILE", nargs="+", action="extend", help=f"{pages} on the topic")
    add("--exclude", metavar="WORDS", help="words that say what the topic is not")
    add("--counter-example", metavar="URL|FILE", nargs="+", action="extend", help=f"{pages} not on it")
    add("--language", metavar="CODE", help="the topic's language, such as de")
    add(
        "--semantic",
        action=argparse.BooleanOptionalAction,
        help="judge with a sentence-embedding model as well",
    )
    add("--semantic-model", metavar="NAME|DIR", help="that model")
    add = parser.add_argument_group("a language model as the judge").add_argument
    add("--judge", metavar="URL", help="first ask this chat-completions server about some pages")
    add("--judge-model", metavar="NAME", help="the model to ask; a key goes in SCENTHOUND_JUDGE_KEY")
    add("--judge-budget", metavar="N", help=f"the most questions (default: {Options.judge_budget})")
    add("--judge-time", metavar="SECONDS", help="the longest wait for the answers (default: no limit)")


def run(arguments: argparse.Namespace) -> int:
    judged = Crawl(arguments.folders).judge(**{name: getattr(arguments, name) for name in (*NAMES, *ASKING)})
    if arguments.json:
        print_json(judged)
    else:
        print_lines(
            map(str, filter(None, [judged.asked, judged, judged.missed_topic, judged.outdated_answers]))
        )
    return 1 if judged.asked and judged.asked.gave_up and not judged.asked.yes + judged.asked.no else 0
