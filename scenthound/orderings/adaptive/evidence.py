"""The evidence behind a URL's score, in words, for `scenthound why`."""

import numpy as np

from scenthound.orderings.adaptive.estimate import Estimate
from scenthound.orderings.protocol import Evidence
from scenthound.records import Link

#: The link model's features, by the kind of evidence that they draw on.
KINDS = {
    "in-links": (
        *("votes", "text_votes", "against", "best_parent", "parents", "crowd", "lists", "named_parent"),
        *("named_in_text", "spam", "listed"),
    ),
    "hubs": ("hubs", "proven_hubs", "opener", "neighbours", "leads_on", "among_hubs", "siblings_tried"),
    "anchors": (
        *("anchor", "whole_anchor", "missing_word", "learned_anchor", "anchor_purity", "anchor_mentions"),
        *("common_anchor", "long_anchor", "most_words", "short_words", "first_anchor"),
    ),
    "context": ("context", "learned_context", "long_context", "early", "passage", "first_context"),
    "URL": (
        *("url_words", "learned_url", "patterns", "below", "steps", "home", "folder", "folder_size"),
        *("folder_hits", "folder_misses"),
    ),
    "site": ("site", "explored", "same_site"),
    "depth": ("near_seed", "on_seed"),
    "menus": ("furniture", "menu"),
    "excluded": ("excluded",),
    "meaning": ("anchor_meaning", "paid_meaning", "learned_meaning"),
}
_ABOUT = {
    "hubs": "how the other links of the same pages turned out",
    "anchors": "the topic's words and learned terms in its anchors",
    "context": "the text around its links",
    "URL": "its words, and how URLs like it turned out",
    "site": "how its site's pages turned out, and how far the site is explored",
    "depth": "how near a seed it was found",
    "menus": "links that most pages have, or outside the main text",
    "excluded": "excluded words in its anchors, around them or in the URL",
    "meaning": "its anchors' embeddings",
}


def evidence(estimate: Estimate, link: Link) -> list[Evidence]:
    """The three factors' parts of the score, then how far each kind of evidence moves the odds."""
    formula, tables = estimate.formula, estimate.tables
    rows = np.flatnonzero(tables.url_keys == link.key)
    if not len(rows):
        visits = formula.popularity(link.key, link.host)
        known = [Evidence("popularity", visits, "by the logs, from 0 to 1")] if visits else []
        return [*known, Evidence("in-links", 0.0, "no page that the ranker remembers links to it")]
    row = rows[0]
    chances, freshness, new = estimate.chances, float(estimate.freshness[row]), estimate.new[row]
    chance, gateway, waste = (
        float(chances.relevant[row]),
        float(chances.gateway[row]),
        1 - estimate.useful[row],
    )
    popularity = formula.popularity(link.key, link.host, bool(new))
    parts = formula.parts(popularity, freshness, float(chances.promise[row]))
    visited = "its own visits" if link.key in formula.setting.popularity else "no visit in the logs"
    dated = "a recent date in a sitemap or a feed" if new else "the share of its site that was updated lately"
    lines = [
        Evidence("popularity", parts.popularity, f"{popularity:.2f}: {visited}"),
        Evidence("freshness", parts.freshness, f"{freshness:.2f}: {dated}"),
        Evidence("similarity", parts.similarity, "by these chances:"),
        Evidence("gateway", gateway, f"{gateway:.1%} to be the way to many relevant pages not seen yet"),
    ]
    if waste >= 0.05:
        lines.append(
            Evidence("waste", float(waste), f"{waste:.0%} to give nothing, by its shape and its link's place")
        )
    lines.append(Evidence("on topic", chance, f"{chance:.1%} to be on the topic, by these:"))

    parents = estimate.pages.relevance[tables.parent[tables.target == row]]
    about = {"in-links": f"{len(parents)} found, {np.sum(parents >= 0.5)} on relevant pages", **_ABOUT}
    if estimate.links.features["listed"][row] == 1:
        about["in-links"] = "none: it is in a sitemap, a feed or the seeds"
    others = estimate.open if estimate.open.any() else np.ones(len(estimate.open), bool)
    features, weights = estimate.links.features, estimate.weights.links
    shifts = {
        kind: sum(
            weights.get(name, 0.0) * float(features[name][row] - features[name][others].mean())
            for name in names
            if name in features
        )
        for kind, names in KINDS.items()
    }
    for kind, shift in sorted(shifts.items(), key=lambda pair: -abs(pair[1])):
        if abs(shift) >= 0.005 or kind == "in-links":
            lines.append(Evidence(kind, shift, f"odds x {np.exp(shift):.2g}: {about[kind]}"))
    return lines
