"""The signs that a page is on the topic: its own, and those that the judge's last round adds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from scenthound.relevance.neighbours import Array, Links, Neighbours, joined
from scenthound.relevance.profile import Cue, Place, Profile
from scenthound.relevance.scale import best
from scenthound.relevance.topic import HALF_DENSITY, PADDING

Signs = dict[str, Array]
_CHIEF = {"text: subject", "text: heavy use", "lead: words", "examples: like", "meaning: close"}


def word_signs(pages: Sequence[Profile], cues: Sequence[Cue], near: Neighbours) -> Signs:
    """How each page uses the user's words, and how other pages' anchors name it."""
    found = joined(pages, "cues", "f4").reshape(len(pages), Place.COUNT, len(cues))
    counts, length = found[:, Place.TEXT], np.array([page.length for page in pages])[:, None]
    is_pair = np.array([len(cue.words) > 1 for cue in cues])
    density = counts / (counts + HALF_DENSITY * np.where(is_pair, 0.4, 1) * (length + PADDING))
    heavy = counts / (counts + 5 * HALF_DENSITY * (length + PADDING))
    rarity = np.sqrt(np.log((len(pages) + 2) / ((counts > 0).sum(axis=0) + 1)) + 0.5)
    weight = np.array([cue.weight for cue in cues])
    words = weight * np.minimum(rarity, 2) * ~is_pair
    words /= words.sum()
    # A phrase counts in full where its words stand together, and a little where they are scattered.
    phrase = np.array([cue.phrase for cue in cues])
    member = phrase[:, None] == np.unique(phrase)
    is_whole = np.array([cue.is_whole for cue in cues])[:, None]
    whole, loose = member & is_whole, member & ~is_whole
    of_phrase = whole / np.maximum(whole.sum(axis=0), 1) + 0.3 * loose / np.maximum(loose.sum(axis=0), 1)
    importance = (member * weight[:, None]).max(axis=0)
    subject = importance * (0.7 ** np.arange(len(importance)))
    subject /= subject.sum()

    signs: Signs = {}
    places = {"text": density, "title": found[:, Place.TITLE], "lead": found[:, Place.LEAD]}
    for name, values in (places | {"URL": found[:, Place.URL]}).items():
        by_phrase = np.minimum(values @ of_phrase, 1)
        signs[f"{name}: words"] = values @ words
        signs[f"{name}: best phrase"] = (by_phrase * importance).max(axis=1)
        signs[f"{name}: subject"] = by_phrase @ subject
    signs["text: heavy use"] = (heavy @ of_phrase * importance).max(axis=1)
    signs["text: variety"] = (counts > 0) @ words
    signs["title: share"] = found[:, Place.TITLE] @ ~is_pair / [page.title_length + 1 for page in pages]
    signs["title: headings"] = np.minimum(found[:, Place.HEADINGS] @ (weight * ~is_pair), 1)
    links = near.links
    signs["anchors: named"] = np.bincount(links.target, links.anchor, len(pages)) / (links.in_links + 0.5)
    pointing = np.zeros(len(pages))
    np.maximum.at(
        pointing,
        links.source,
        links.anchor * ~links.in_text * (links.in_links[links.target] < 0.7 * len(pages)),
    )
    signs["anchors: breadcrumb"] = pointing
    return signs


def shape_signs(pages: Sequence[Profile], near: Neighbours) -> Signs:
    """What kind of page it is: long or short, a list of links, or one that all others link to."""
    links, length = near.links, np.log([page.length + 20 for page in pages])
    return {
        "shape: length": (length - 6) / 2,
        "shape: relative length": (length - np.median(length)) / 2,
        "shape: links": np.log1p(links.text_degrees) / 4,
        "shape: link density": links.text_degrees / (links.text_degrees + np.exp(length) / 10),
        "shape: in-links": np.sqrt(links.in_links / (len(pages) + 10)),
        "shape: text in-links": np.log1p(np.bincount(links.target, links.in_text, len(pages))) / 4,
    }


def example_signs(near: Neighbours, examples: slice) -> Signs:
    """How like the examples each page is. They stand right after the crawl's pages."""
    size, is_example = examples.start, np.zeros(near.terms.shape[0], "f4")
    is_example[examples] = 1
    like = cosine_to_others(near.terms, is_example)
    nearest = (near.terms @ near.terms[examples].T).toarray().max(axis=1)
    like[examples] = nearest[examples] = best(like[:size])
    return {
        "examples: like": np.sqrt(like),
        "examples: nearest": np.sqrt(np.minimum(nearest, 0.7)),
        "examples: above the usual": np.tanh((like - np.median(like[:size])) * 8),
        "examples: learned": np.tanh(near.regressions["learned terms"] @ is_example * 8 / is_example.sum()),
        "examples: number": np.full(len(like), 1 / is_example.sum()),
    }


def meaning_signs(near: Neighbours, axis: Array, size: int) -> Signs:
    """How close each page's embedding is to the topic's."""
    cosine = near.vectors @ axis
    cosine[size:] = best(cosine[:size])
    return {"meaning: close": np.maximum(cosine, 0), "meaning: above the usual": cosine - np.median(cosine)}


def crawl_signs(own: Signs, size: int) -> Signs:
    """How the chief signs stand against the crawl's best pages, and how far the crawl shows them at all."""
    signs: Signs = {}
    for name in own.keys() & _CHIEF:
        top = best(own[name][:size])
        signs[f"{name}, against the best"] = np.minimum(own[name] / (top + 0.05), 1.3)
        signs[f"whole crawl: {name}"] = np.maximum(
            np.quantile(signs[f"{name}, against the best"][:size], 0.35) - 0.15, 0
        )
    return signs


def opinion_signs(near: Neighbours, first: Array, chance: Array, size: int) -> Signs:
    """What a page's neighbours make of it, given the log-odds of the first round and the latest chances."""
    first_chance = expit(first)
    first_best = best(first_chance[:size])
    first_merit = np.minimum(first_chance / (first_best + 0.05), 1)
    merit = np.minimum(chance / (best(chance[:size]) + 0.05), 1)
    # Where most pages are on the topic, being like the average page speaks for a page too.
    usual = min(merit.mean(), max(0, 1.35 - 2 * merit.mean()))
    excess = (merit - usual).astype("f4")
    signs = {f"{name}: merit": matrix @ excess for name, matrix in (near.graphs | near.regressions).items()}
    signs["same hubs: best"] = _best_hub(near.links, excess)
    # A crawl's pages often fall into two groups, wherever on the scale the gap between them lies.
    blend = (merit + sum(signs[f"{name}: merit"] for name in ("terms", *near.regressions))) / 4
    line, clearness = _split(blend[:size])
    side = np.tanh((blend - line) / (blend.std() + 0.02))
    return signs | {
        "split: side": side * min(1, 4 * blend.std()),
        "split: clear side": side * clearness * min(1, 4 * blend.std()),
        "first: odds": np.clip(first, -9, 9) / 3,
        "first: chance": first_chance,
        "first: against the best": first_merit,
        "whole crawl: chance": np.maximum(chance[:size].mean() - 0.35, 0),
        "whole crawl: first best": np.minimum(first_best, 0.6),
    }


def timidity(odds: Array) -> float:
    """The log-odds to add where a crawl's pages split into two clear groups well below even odds.

    On a kind of site that it was not fitted to, the judge orders the pages well but is too unsure of them.
    The line goes only half the way to the split, since all of it would make the chances too high.
    """
    line, clearness = _split(np.clip(odds, -5.3, 5.3))
    is_reached = np.interp((odds > 0).mean(), (0.03, 0.1), (0, 1))
    return float(max(0.0, -line) / 2 * is_reached * np.interp(clearness, (0.6, 0.75), (0, 1)))


def cosine_to_others(rows: Any, weights: Array) -> Array:
    """Each unit row's cosine to the weighted sum of the other rows."""
    total = rows.T @ weights
    products = rows @ total
    cosines: Array = (products - weights) / np.sqrt(
        abs(total @ total - 2 * weights * products + weights**2) + 1e-6
    )
    return np.maximum(cosines, 0)


def _best_hub(links: Links, excess: Array) -> Array:
    """A hub is often off the topic itself, so it passes on how its other links turned out."""
    sums = np.bincount(links.source, excess[links.target] * links.in_text, len(excess))
    others = (sums[links.source] - excess[links.target]) / (links.text_degrees[links.source] + 3)
    hub = np.zeros(len(excess))
    np.maximum.at(hub, links.target, others * links.in_text)
    return hub


def _split(values: Array) -> tuple[float, float]:
    """Otsu's line between the low and the high values, and the share of their variance that it explains."""
    if len(values) < 2:
        return 0.0, 0.0
    ordered, low = np.sort(values), np.arange(1, len(values))
    sums, high = np.cumsum(ordered)[:-1], len(values) - low
    between = (sums / low - (ordered.sum() - sums) / high) ** 2 * low * high / len(values) ** 2
    at = between.argmax()
    return float(ordered[at : at + 2].mean()), float(between[at] / (ordered.var() + 1e-4))
