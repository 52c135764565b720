"""How well the whole-crawl judge tells a topic's pages, on crawls that are replayed offline.

python -m benchmarks.corpus REPLAY [--semantic] [--fit] [--leave-out]

With --fit, the networks in scenthound/relevance/weights.json are first fitted anew, to our own tasks and
their variants. The referee's tasks are never fitted to. With --leave-out, each web is also judged by networks
that were fitted to the other three. With WEB_CACHE set, the replayed crawls are kept there too: empty it
after a change to reading or to the ordering.

A page on the subject that its authors filed elsewhere counts as off it, so the shares of labelled pages by
relevance err low.
"""

import argparse
import os
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np

from benchmarks.corpus_fit import fit, save
from benchmarks.tasks import Task, tasks
from scenthound.options import Options
from scenthound.records import Record
from scenthound.relevance.block import Block
from scenthound.relevance.judge import Judge
from scenthound.relevance.network import Networks, fitted
from scenthound.relevance.topic import Description, Sample

WEBS = ("encyclopedia", "handbooks", "manuals", "universities")
FILES = ("adaptive_tasks.json", "corpus_tasks.json")
#: Topics that none of the webs has a page on.
ABSENT = (
    "knitting patterns",
    "sourdough baking: starters, flour, ovens",
    "tattoos and piercings",
    "yoga poses",
)
SITE_NAMES = ("Linux", "PostgreSQL", "Python")
#: A few pages among their own near misses would teach the judge to distrust every site's structure.
NOT_FITTED = ("referee", "few and scattered")


@dataclass
class Case:
    """Fetched pages to judge, with their labels."""

    name: str
    group: str
    web: str
    block: Block
    labels: np.ndarray
    relevant: int  # in the whole web

    def scores(self, relevance: np.ndarray) -> tuple[float, float, float, float]:
        """Precision, recall, F1, and the F1 of a perfect judge."""
        given, fetched = relevance >= 0.5, self.labels.sum()
        right = (given & self.labels).sum()
        f1, perfect = 2 * right / (given.sum() + self.relevant), 2 * fetched / (fetched + self.relevant)
        return right / max(1, given.sum()), right / self.relevant, f1, perfect


def fetched(task: Task) -> list[Record]:
    """The pages that a replay on the task's budget fetches. Ours are kept small, and ranked less often."""
    budget, tune = task.times * len(task.relevant), {}
    if task.group != "referee":
        budget, tune = min(max(budget, 60), 600), {"fits": 16}
    cache = None
    if "WEB_CACHE" in os.environ:
        cache = Path(os.environ["WEB_CACHE"], "crawls", f"{task.web_name} {task.group} {task.name} {budget}")
        cache.parent.mkdir(exist_ok=True)
    if cache and cache.exists():
        keys = msgspec.msgpack.decode(cache.read_bytes())
    else:
        keys = [page.key for page in task.crawl(max_pages=budget, tune=tune)]
    if cache:
        cache.write_bytes(msgspec.msgpack.encode(keys))
    return [task.web.records[key] for key in keys]


def variants(task: Task, number: int) -> Iterator[tuple[Task, list[Record]]]:
    """The task's crawl, and the same crawl as other users might have asked for it or ended it."""
    pages, rng, words = fetched(task), random.Random(task.name), task.description.words
    yield task, pages
    if task.group == "referee":
        return
    right = [page for page in pages if page.key in task.relevant]
    wrong = [page for page in pages if page.key not in task.relevant]

    def varied(how: str, pages: list[Record], description: Description = task.description):
        relevant = task.relevant & {page.key for page in pages}
        return replace(task, group=how, description=description, relevant=relevant), pages

    if len(right) >= 10:
        chosen = rng.sample(right, rng.choice((1, 2, 3, 5)))
        examples = Description("", [Sample(page.title, page.text, page.terms) for page in chosen])
        yield varied("by examples", pages[:300], examples)
        nearly_all = right + rng.sample(wrong, min(len(wrong), len(right) // 9))
        yield varied(
            "nine in ten on the topic", nearly_all, examples if number % 4 == 0 else task.description
        )
    if len(right) >= 10 and number % 2:
        yield varied("stopped early", pages[: max(pages.index(right[4]) + 5, len(right) * 2 // 3)])
    # The other webs' labels leave out too many pages for the rest to be off the topic.
    if task.web_name in ("handbooks", "manuals") and len(right) >= 5 and len(wrong) >= 25:
        few = rng.sample(right, number % 5)
        yield varied("few and scattered" if few else "near misses only", few + wrong[:150])
    if len(right) >= 5 and ":" in words and " of " not in words:
        yield varied("subject alone", pages, Description(words.partition(":")[0]))
    site = next((name for name in SITE_NAMES if name in pages[0].title), None)
    if site and site not in words and right and number % 2:
        yield varied("with the site's name", pages, Description(f"{site} {words}"))
    if number % 6 == 0:
        absent = Description(ABSENT[number // 6 % len(ABSENT)])
        yield replace(task, group="topic not reached", description=absent, relevant=set()), pages[:150]


def cases(replay: Path, semantic: bool) -> Iterator[Case]:
    model = Options.semantic_model if semantic else None
    worded = (task for task in tasks(replay, WEBS, FILES) if task.description.words)
    for number, original in enumerate(worded):
        for task, pages in variants(original, number):
            judge = Judge(task.description, model)
            block = Block(list(judge.profiles(pages)), judge.given)
            labels = np.array([page.key in task.relevant for page in pages])
            yield Case(task.name, task.group, task.web_name, block, labels, len(task.relevant))


def report(all_cases: list[Case], networks: dict[str, Networks]) -> None:
    """`networks` are by the web that they judge."""
    groups = defaultdict(list)
    for case in all_cases:
        relevance = case.block.judge(networks[case.web])[0]
        for group in (case.group, *[f"referee, {case.web}"] * (case.group == "referee")):
            groups[group].append((case, relevance))
    print("| Tasks | Number | Precision | Recall | F1 | A perfect judge |\n|---|--:|--:|--:|--:|--:|")
    for group, judged in sorted(groups.items()):
        if scores := [case.scores(relevance) for case, relevance in judged if case.relevant]:
            print(
                f"| {group} | {len(scores)} |",
                *(f"{fmean(each):.3f} |" for each in zip(*scores, strict=True)),
            )
    print()
    for group in ("topic not reached", "near misses only"):
        absent = np.concatenate([relevance for _, relevance in groups[group]])
        print(f"Handed over with {group}: {(absent >= 0.5).sum()} of {len(absent)} pages")
    plain = [pair for group in ("referee", "tune", "check") for pair in groups[group]]
    relevance, labels = (
        np.concatenate([r for _, r in plain]),
        np.concatenate([case.labels for case, _ in plain]),
    )
    for low in (0.0, 0.2, 0.4, 0.6, 0.8):
        rows = (relevance >= low) & (relevance <= low + 0.2)
        print(
            f"Judged {low:.1f} to {low + 0.2:.1f}: {rows.sum()} pages, {labels[rows].mean():.0%} on the topic"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("replay", type=Path)
    for flag in ("--semantic", "--fit", "--leave-out"):
        parser.add_argument(flag, action="store_true")
    given = parser.parse_args()
    all_cases = list(cases(given.replay, given.semantic))
    training = [case for case in all_cases if case.group not in NOT_FITTED]
    if given.fit:
        save(fit(training))
    report(all_cases, dict.fromkeys(WEBS, fitted()))
    if given.leave_out:
        print("\nEach web left out of the fit:\n")
        report(all_cases, {web: fit([case for case in training if case.web != web]) for web in WEBS})


if __name__ == "__main__":
    main()
