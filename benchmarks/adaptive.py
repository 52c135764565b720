"""The adaptive ordering replayed offline on many topics: its harvest, its forecast and its fit.

python -m benchmarks.adaptive REPLAY [--semantic] [--webs NAME ...]
python -m benchmarks.adaptive REPLAY --fit                    # writes the ordering's weights.json
python -m benchmarks.adaptive REPLAY --leave-out WEB          # fits to the other webs, and measures on this

Only the `tune` tasks of benchmarks/tasks.py are fitted to, never the `check` tasks or the referee's.

Both of those were looked at while the model was designed. A seed list here has every page of the task's
sites. A fit takes about seven minutes of CPU. It is seeded, but any change to the reading of pages or to the
ordering sends its crawls another way, and weights of like features then trade places.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np

from benchmarks.adaptive_fit import fit
from benchmarks.adaptive_moments import as_seed_list, crawl
from benchmarks.tasks import WEBS, Task, tasks
from scenthound.orderings.adaptive import weights as stored
from scenthound.orderings.adaptive.chances import AHEAD
from scenthound.orderings.adaptive.weights import Weights


def harvests(some: list[Task], weights: Weights, semantic: bool) -> None:
    rows = defaultdict(list)
    for task in some:
        records, _ = crawl(task, weights, semantic=semantic)
        found = len({record.key for record in records} & task.relevant)
        rows[task.group].append(found / len(task.relevant))
    print("| Tasks | Number | Harvest | Under 0.40 |\n|---|--:|--:|--:|")
    for group, shares in sorted(rows.items()):
        print(
            f"| {group} | {len(shares)} | {fmean(shares):.3f} | {sum(x < 0.4 for x in shares)} |", flush=True
        )


def forecasts(some: list[Task], weights: Weights, semantic: bool) -> None:
    """At the last fits before half, once and twice as many requests as a task has pages.

    A forecast is near if it is within a factor of 2, or within 3 pages.
    """
    rows = defaultdict(list)
    for task in some:
        stops = [max(20, int(times * len(task.relevant))) for times in (0.5, 1, 2)]
        _, moments = crawl(
            task, weights, True, max_pages=stops[-1] + AHEAD, semantic=semantic, tune={"fits": 20}
        )
        for stop in stops:
            moment = [moment for moment in moments if moment.fetched <= stop][-1]
            forecast = moment.chances(weights).forecast(moment.correction)
            rows["In the queue", task.web_name].append((forecast.relevant, moment.relevant.sum()))
            rows["In the next 100", task.web_name].append((forecast.next_hundred, moment.ahead))
    print("\n| Relevant pages | Web | Forecasts | Mean forecast | Mean truth | Median error | Near |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for (what, web), pairs in sorted(rows.items()):
        said, true = np.array(pairs, float).T
        near = (abs(said - true) <= 3) | ((said <= 2 * true) & (true <= 2 * said))
        means = f"{said.mean():.0f} | {true.mean():.0f} | {np.median(abs(said - true)):.0f}"
        print(f"| {what} | {web} | {len(pairs)} | {means} | {near.mean():.0%} |", flush=True)


def report(some: list[Task], weights: Weights, semantic: bool) -> None:
    unseen = [task for task in some if not task.group.startswith("tune")]
    harvests([*unseen, *(as_seed_list(task) for task in unseen if task.group == "check")], weights, semantic)
    forecasts([task for task in unseen if task.description.words], weights, semantic)


def fit_both(training: list[Task]) -> None:
    """The semantic weights start from those for words, since its crawls are dear."""
    words = fit(training)
    both = {"words": words, "semantic": fit(training, semantic=True, start=words, strides=(8, 3))}
    stored.FILE.write_bytes(msgspec.json.format(msgspec.json.encode(both, order="sorted"), indent=1) + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("replay", type=Path)
    parser.add_argument("--webs", nargs="+", choices=WEBS, default=WEBS)
    job = parser.add_mutually_exclusive_group()
    job.add_argument("--semantic", action="store_true")
    job.add_argument("--fit", action="store_true")
    job.add_argument("--leave-out", choices=WEBS)
    given = parser.parse_args()
    every = list(tasks(given.replay, given.webs))
    training = [task for task in every if task.group.startswith("tune") and task.web_name != given.leave_out]
    if given.fit:
        fit_both(training)
    elif given.leave_out:
        measured = [t for t in every if t.web_name == given.leave_out and t.group in ("check", "referee")]
        for name, weights in (("Left out of the fit", fit(training)), ("In the fit", stored.WORDS_ONLY)):
            print(f"\n{name}:")
            harvests(measured, weights, False)
    else:
        report(every, stored.SEMANTIC if given.semantic else stored.WORDS_ONLY, given.semantic)


if __name__ == "__main__":
    main()
