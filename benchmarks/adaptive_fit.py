"""Fits the adaptive ordering's fixed weights, by logistic regression on moments of replayed crawls.

The crawls run on the present weights, so after a change of features it pays to fit twice.
"""

import numpy as np

from scenthound.orderings.adaptive import Adaptive, pages
from scenthound.orderings.adaptive.ranker import AdaptiveRanker
from scenthound.orderings.adaptive.tables import sigmoid
from scenthound.orderings.adaptive.weights import Weights

#: Signs are fixed where the evidence can only mean one thing, so that a quirk of one web is not learned.
NEGATIVE = {"against", "common_anchor", "furniture", "below", "steps", "explored"}
EITHER = {"words", "examples", "crowd", "lists", "home", "same_site", "early", "parents", "folder"}
#: The replay webs have next to no spam, menus or excluded words, and their hosts say little of their pages.
BY_HAND = {"spam": -2.0, "excluded": -3.0, "menu": -0.5, "site": 0.5}

Moment = tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]  # features, labels, the rows' weights


def moments(task, semantic: bool) -> tuple[list[Moment], list[Moment]]:
    """The fetched pages and a sample of the queue, at each fit of one crawl."""
    of_pages, of_links = [], []
    relevant, rng = list(task.relevant), np.random.default_rng(0)

    class Watched(AdaptiveRanker):
        def _fit(self):
            estimate = super()._fit()
            tables, model = estimate.tables, estimate.pages
            fetched = tables.has_text & (tables.page_keys >= 0)
            if fetched.sum() < 8:
                return estimate
            features = pages.features(model.signs, model.scales, model.words, model.examples)
            labels = np.isin(tables.page_keys, relevant)
            of_pages.append(_rows(features, labels, fetched, np.full(len(labels), 15 / (fetched.sum() + 30))))
            labels = np.isin(tables.url_keys, relevant) & estimate.open
            if 0 < labels.sum() < estimate.open.sum():
                top = estimate.chance >= np.sort(estimate.chance[estimate.open])[-30:][0]
                kept = np.where(labels | top, 1, min(1, 60 / estimate.open.sum()))
                rows = estimate.open & (rng.random(len(kept)) < kept)
                of_links.append(_rows(estimate.links.features, labels, rows, 7 / (labels.sum() + 10) / kept))
            return estimate

    class Watching(Adaptive):
        def ranker(self):
            return Watched(self._formula, self._weights, self._meanings, 12)

    task.crawl(Watching, semantic=semantic)
    return of_pages, of_links


def _rows(features, labels, rows, weights) -> Moment:
    return {name: values[rows] for name, values in features.items()}, labels[rows], weights[rows]


def regress(moments: list[Moment], caution: float, ranks_only: bool) -> dict[str, float]:
    """Newton's method. With `ranks_only` each moment has an intercept of its own."""
    names = sorted({name for features, _, _ in moments for name in features} - BY_HAND.keys())
    x = np.vstack([np.array([f.get(name, 0.0 * y) for name in names], float).T for f, y, _ in moments])
    y, w = (np.concatenate([moment[part] for moment in moments]) for part in (1, 2))
    group = np.repeat(np.arange(len(moments)), [len(labels) for _, labels, _ in moments])
    signs = np.array([0 if name in EITHER else -1 if name in NEGATIVE else 1 for name in names])
    base = np.zeros(len(moments))
    if ranks_only:
        base = np.log(np.bincount(group, w * y) / np.bincount(group, w * ~y))
        x -= (np.array([np.bincount(group, w * column) for column in x.T]) / np.bincount(group, w)).T[group]
    weights = np.zeros(len(names))
    for step in range(25):
        chance = sigmoid(x @ weights + base[group])
        error, curve = w * (y - chance), w * (chance * (1 - chance) + 0.03 * (step < 3))
        hessian = (x.T * curve) @ x + caution * np.eye(len(names))
        gradient = x.T @ error - caution * weights
        mixed = np.array([np.bincount(group, curve * column) for column in x.T]) * ranks_only
        curves, errors = np.bincount(group, curve) + 1e-3, np.bincount(group, error) * ranks_only
        change = np.linalg.solve(hessian - (mixed / curves) @ mixed.T, gradient - mixed @ (errors / curves))
        weights += change
        base += np.clip((errors - mixed.T @ change) / curves, -2, 2)
        if step > 4:
            wrong = weights * signs < 0
            x[:, wrong], weights[wrong] = 0, 0
            if not wrong.any() and abs(change).max() < 0.01:
                break
    return {name: weight for name, weight in zip(names, weights.round(2).tolist(), strict=True) if weight}


def fit(tasks, semantic: bool) -> Weights:
    of_pages, of_links = [], []
    for task in tasks:
        some_pages, some_links = moments(task, semantic)
        of_pages += some_pages
        of_links += some_links
    return Weights(regress(of_pages, 0.5, False), regress(of_links, 4, True) | BY_HAND)
