"""Fit the classifier of main text: `python -m benchmarks.main_text_fit PAGES`.

PAGES is the folder of benchmarks.main_text. It needs `pip install lightgbm`, and rewrites
scenthound/extract/classifier.json. Run it after any change to the features, hints or rules.
"""

import argparse
from collections import Counter
from pathlib import Path

import lightgbm
import msgspec
import numpy as np

from benchmarks.real_pages import load
from scenthound.extract import classifier
from scenthound.extract.content import by_rules
from scenthound.extract.features import AGAINST, describe
from scenthound.extract.genres import genre_of
from scenthound.extract.markup import parse
from scenthound.extract.outline import Outline
from scenthound.extract.shown import make_shown
from scenthound.extract.trees import LEAVES, SCALE, Model, Tree

TREES = 180
SETTINGS = {
    "objective": "cross_entropy", "num_leaves": LEAVES, "learning_rate": 0.11, "feature_fraction": 0.15,
    "min_data_in_leaf": 100, "min_sum_hessian_in_leaf": 4, "lambda_l2": 30, "max_bin": 31,
    "use_missing": False, "num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1,
}  # fmt: skip
#: More of these never makes a run likelier, or less likely, to be content.
FALLING = {f"in {kind}" for kind in (*AGAINST, "boilerplate")} | {
    "doubted",
    "cues",
    "group cues",
    "repeated",
    "cut short",
    "pointer",
    "heading cues",
}
RISING = {
    "in body",
    "in callout",
    "is pre",
    "like share",
    "box 0 score",
    "kin share",
    "sentence",
    "heading's article",
}


def direction(name):
    return (
        -1 if name in FALLING or (name.startswith("says") and name != "says price") else int(name in RISING)
    )


def by_text(score, truth, texts):
    """How much of each run is in the true text, and the run's weight: about its effect on the page's F1."""
    runs = [score.words(text) for text in texts]
    right, lines = score.shingles(truth), {tuple(score.words(line)) for line in truth.split("\n")}
    words = [word for run in runs for word in run]
    hits = np.array([tuple(words[at : at + 4]) in right for at in range(len(words) + 1)], float)
    covered = np.convolve(hits, np.ones(4)) > 0
    labels, at, seen = np.zeros(len(runs)), 0, Counter()
    for number, run in enumerate(runs):
        if len(run) >= 6:
            seen[tuple(run)] += 1
            if seen[tuple(run)] <= max(1, right[tuple(run[1:5])]):
                labels[number] = hits[at : at + len(run) - 3].mean()
        elif run:
            labels[number] = max(covered[at : at + len(run)].mean(), 0.7 * (tuple(run) in lines))
        at += len(run)
    weights = np.array([min(len(run), 150) + 1 for run in runs]) / (right.total() + 100)
    return labels, weights / max(1, weights.sum() / 3)


def label(score, page, texts):
    """Labels and weights, from the true text and from the phrases that must and must not be kept."""
    whole = bool(page.get("text"))
    labels, weights = by_text(score, page["text"], texts) if whole else np.zeros((2, len(texts)))
    solid = ["".join(text.split()) for text in texts]
    for side, wanted in (("with", 1), ("without", 0)):
        for phrase in filter(None, ("".join(phrase.split()) for phrase in page.get(side) or ())):
            runs = [run for run, text in enumerate(solid) if phrase in text]
            if whole:
                runs = [run for run in runs if abs(labels[run] - wanted) < 0.5]
            else:
                runs = sorted(runs, key=lambda run: -len(solid[run]))[: 1 if wanted else None]
                labels[runs] = wanted
            weights[runs] += (0.03 if whole else 0.1) / max(1, len(runs))
    # What belongs to an article is clear. On other pages the labels agree less with each other.
    return labels, weights * (300 if page["set"] == "zyte" else 200 if page.get("type") == "article" else 100)


def examples(score, pages):
    """For each page that has text: the page, its outline, its features, and its runs' labels and weights."""
    for page in pages:
        tree = parse(page["html"].encode(errors="replace").decode())
        genre = genre_of(tree)
        make_shown(tree.body)
        outline = Outline(by_rules(tree.body, genre).root)
        if outline.texts:
            columns = describe(outline, genre)
            outline.nodes = outline.pieces = (
                outline.blanks
            ) = []  # they would keep every page's tree in memory
            yield page, outline, columns, *label(score, page, outline.texts)


def fit(examples, settings=SETTINGS, trees=TREES):
    names = list(examples[0][2])
    values = np.concatenate([np.array(list(example[2].values()), np.float32).T for example in examples])
    labels, weights = (np.concatenate([example[part] for example in examples]) for part in (3, 4))
    known = weights > 0
    data = lightgbm.Dataset(values[known], labels[known], weight=weights[known])
    booster = lightgbm.train(settings | {"monotone_constraints": list(map(direction, names))}, data, trees)
    model = Model(names, [])
    for described in booster.dump_model()["tree_info"]:
        model.trees.append(Tree([], [], [], []))
        add_node(model.trees[-1], described["tree_structure"])
    return model


def add_node(tree, node):
    if "leaf_value" in node:
        tree.leaves.append(round(node["leaf_value"] * SCALE))
        return
    first = len(tree.leaves)
    add_node(tree, node["left_child"])
    tree.features.append(node["split_feature"])
    tree.thresholds.append(float(f"{node['threshold']:.5g}"))
    tree.left_leaves.append((1 << len(tree.leaves)) - (1 << first))
    add_node(tree, node["right_child"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", type=Path)
    score, pages = load(parser.parse_args().pages)
    encoded = msgspec.json.encode(fit(list(examples(score, pages))))
    Path(classifier.__file__).with_name(classifier.MODEL).write_bytes(
        encoded.replace(b"]],[[", b"]],\n[[") + b"\n"
    )


if __name__ == "__main__":
    main()
