"""`scenthound why`."""

import argparse
from typing import Any

from scenthound.api.crawls import Crawl
from scenthound.cli.printing import print_json, print_lines, table

SHOWN = 5
DECIDERS = {
    "model": "by the model",
    "original": "like its original",
    "person": "by a person's answer",
    "example": "as an --example",
    "counter-example": "as a --counter-example",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="DIR", help="the crawl's folders")
    parser.add_argument("url", metavar="URL")
    parser.add_argument("--redis", metavar="URL", help="the crawl's Redis, if it needs a password")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    facts = Crawl(arguments.folders, arguments.redis).why(arguments.url)
    if arguments.json:
        print_json(facts)
    else:
        print_lines(_lines(facts))
    return 0


def _lines(facts: dict[str, Any]) -> list[str]:
    lines = [facts["url"], f"  {facts['outcome']}: {facts['meaning']}"]
    names = (
        "detail",
        "title",
        "status",
        "fetched_at",
        "run",
        "depth",
        "score",
        "relevance",
        "similarity",
        "copy_of",
        "visits",
    )
    shown = [(name.replace("_", " "), facts[name]) for name in names if facts.get(name) not in (None, "")]
    shown += [("rendered", "in a browser")] if facts.get("rendered") else []
    shown += [("flags", ", ".join(facts["flags"]))] if facts.get("flags") else []
    lines += table(
        [(name, f"{value:.3f}" if isinstance(value, float) else str(value)) for name, value in shown]
    )
    lines += _judgment_lines(facts) + _answer_lines(facts["answers"])
    if facts["evidence"]:
        lines += [
            "Evidence:",
            *table([(e["name"], float(e["value"]), e["detail"]) for e in facts["evidence"]]),
        ]
    if links := facts["linked_from"]:
        rows = [(link["url"], f'"{link["anchor"][:60]}"', link["skipped"] or "") for link in links[:SHOWN]]
        lines += [f"Linked from {len(links):,}:", *table(rows)]
    return lines


def _answer_lines(answers: list[dict[str, str]]) -> list[str]:
    lines = [f"Answered {one['label']} by {_teacher(one['by'])} at {one['answered_at']}." for one in answers]
    return lines + ["A person's answer beats a model's."] * (len({one["label"] for one in answers}) > 1)


def _teacher(decided_by: str) -> str:
    return "a person" if decided_by == "person" else f"the model {decided_by.removeprefix('model:')}"


def _judgment_lines(facts: dict[str, Any]) -> list[str]:
    if "in_corpus" not in facts:
        return []
    place = "In the corpus" if facts["in_corpus"] else "Not in the corpus"
    if not (judgment := facts["judgment"]):
        return [f"{place}; its relevance is that at fetching."]
    decider = DECIDERS.get(by := judgment["decided_by"], f"by the answer of {_teacher(by)}")
    lines = [
        f"{place}; judged {decider} at {judgment['judged_at']}, "
        f"after {facts['relevance_at_fetch']:.3f} at fetching."
    ]
    if evidence := sorted(judgment["evidence"].items(), key=lambda item: -abs(item[1])):
        lines += ["What each kind of evidence adds to the model's log-odds:", *table(evidence)]
    return lines
