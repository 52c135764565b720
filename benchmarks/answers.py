"""What answers do for the corpus, by their number and by how the pages were chosen.

python -m benchmarks.answers REPLAY

The crawls are those of benchmarks.corpus, so the answers steer nothing. They are read from the tasks' labels,
and one in twenty is turned into its opposite.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

from benchmarks.corpus import FILES, WEBS, fetched
from benchmarks.tasks import Task, tasks
from scenthound.relevance.answers import Answer
from scenthound.relevance.learner import Learner

COUNTS, WRONG, SEEDS = (0, 10, 20, 40, 100), 0.05, 3


def f1(task: Task, relevance: dict[int, float]) -> float:
    corpus = {key for key, chance in relevance.items() if chance >= 0.5}
    return 2 * len(corpus & task.relevant) / (len(corpus) + len(task.relevant))


def trials(task: Task) -> Iterator[tuple[str, int, float]]:
    """How the pages were chosen, the number of answers, and the F1 after them."""
    pages = {page.key: page for page in fetched(task)}
    learner = Learner(pages.values(), task.description)
    untaught = learner.relevance()
    for seed in range(SEEDS if task.group == "referee" else 1):
        rng = random.Random(f"{task.name} {seed}")
        said = {key: (key in task.relevant) != (rng.random() < WRONG) for key in untaught}
        shuffled = rng.sample(sorted(untaught), len(untaught))
        wrong = [key for key in shuffled if (untaught[key] >= 0.5) != (key in task.relevant)]
        picked = {
            "At random": shuffled,
            "Only the judge's mistakes": wrong,
            "Only its wrong pages in the corpus": [key for key in wrong if key not in task.relevant],
            "Only pages on the topic": [key for key in shuffled if key in task.relevant],
        }
        asked: list[Answer] = []
        for count in COUNTS:
            learner.learn(asked)
            while len(asked) < count and (keys := learner.questions(1)):
                asked.append(Answer(pages[keys[0]], said[keys[0]], asked=True))
                learner.learn(asked)
            yield "By `teach`", count, f1(task, learner.relevance())
            for how, keys in picked.items():
                learner.learn([Answer(pages[key], said[key], how == "At random") for key in keys[:count]])
                yield how, count, f1(task, learner.relevance())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("replay", type=Path)
    scores = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for task in tasks(parser.parse_args().replay, WEBS, FILES):
        for how, count, score in trials(task) if task.description.words else ():
            scores["The referee's tasks" if task.group == "referee" else "Our own"][how][count].append(score)
    for group, rows in scores.items():
        print(f"\n| {group} |", *(f"{count} |" for count in COUNTS), "\n|---|" + "--:|" * len(COUNTS))
        for how, row in rows.items():
            print(f"| {how} |", *(f"{fmean(row[count]):.3f} |" for count in COUNTS))


if __name__ == "__main__":
    main()
