"""The link model: the evidence that a URL not yet fetched is on the topic, or leads there."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from scenthound.orderings.adaptive.notes import Fact
from scenthound.orderings.adaptive.pages import Pages, sample
from scenthound.orderings.adaptive.tables import Array, Ridge, best, unit_rows, vectors

CAUTION = 1.5
#: A site's mean counts as much as this many pages of evidence of its own.
SITE_PRIOR = 5
#: Even a page without a sign of the topic gets some relevance, at most this. That much earns no vote.
NO_SIGN = 0.12
#: A copy's links get this share of its vote. Most of them have had the original's.
COPY_VOTE = 0.5
#: The relevance of a crawl's best pages while it is still searching for its topic, and once it is there.
REACHED = (0.3, 0.8)
#: A link's passage has so many links on either side. One that is this many characters away counts 1/e.
PASSAGE_LINKS, PASSAGE_FADE = 6, 250


class UserWords(NamedTuple):
    """A weight for each column of terms."""

    wanted: Array
    shortened: Array  # how URLs and headings might shorten the wanted words
    excluded: Array


class Links:
    """The link model's features, worked out from the links to each URL.

    `features` has a value for each URL. `found` is the relevance of those that are `finished`.
    """

    def __init__(
        self, pages: Pages, finished: Array, found: Array, words: UserWords, max_examples: int
    ) -> None:
        self.tables = tables = pages.tables
        self.pages, self.finished, self.urls = pages, finished, len(tables.url_keys)
        # Until the topic is reached, the pages that come nearest show the way.
        known = pages.relevance[tables.has_text] if tables.has_text.any() else np.zeros(1)
        floor = min(float(np.quantile(known, 0.25)), NO_SIGN)
        scale = max((best(known) + known.max()) / 2 - floor, 0.05)
        self.merit = np.clip((pages.relevance - floor) / scale, 0, 1) * np.where(tables.kept, 1, COPY_VOTE)
        self.found = np.clip((found - floor) / scale, 0, 1) * finished
        self.usual = float(self.merit[tables.has_text].mean()) if tables.has_text.any() else 0.0
        self.in_links = np.bincount(tables.target, minlength=self.urls)
        self._described = np.maximum(self._sum(tables.described), 1)
        #: For each page, the merit of the URLs that it was the first to link to.
        self.finds = np.bincount(tables.parent[tables.first], self.found, len(self.merit))
        self.features: dict[str, Array] = {}
        #: For some features, what each column of terms adds to them, roughly.
        self.by_term: dict[str, Array] = {}
        self._votes()
        self._hubs()
        self._words(words)
        self._places()
        self._unexplored()
        chosen = sample(np.flatnonzero(finished & tables.described[tables.first]), self.found, max_examples)
        if len(chosen):
            self._patterns(chosen)
        if pages.axes is not None:
            self._meanings(pages.axes, chosen)

    def _votes(self) -> None:
        tables, add = self.tables, self.features.update
        vote, degree = self.merit[tables.parent], tables.degrees[tables.parent]
        density = self.pages.signs["density" if self.pages.words else "like"] * ~tables.spam
        in_text = tables.facts[:, Fact.AT] >= 0
        named = (self.pages.signs["lead"] * ~tables.spam)[tables.parent]
        add(
            votes=np.log(self._sum(vote) + 0.05),
            text_votes=np.log(self._sum(vote * in_text) + 0.05),
            named_in_text=self._max(named * in_text),
            against=np.log1p(self._sum(1 - vote)),
            best_parent=self._max(np.minimum(density / (best(density) + 1e-3), 1.5)[tables.parent]),
            parents=self._sum(vote) / self.in_links,
            crowd=self._sum(np.log(degree)) / self.in_links,
            # A relevant page with many links is often a list of the topic's pages.
            lists=self._sum((vote + 0.01) * np.log(degree)) / self._sum(vote + 0.01),
            named_parent=self._max(named),
            spam=self._sum(tables.spam[tables.parent]) / self.in_links,
        )

    def _hubs(self) -> None:
        """How the other links of the same pages turned out, above all those next to this one."""
        tables, parent = self.tables, self.tables.parent
        tried, paid = self.finished[tables.target], self.found[tables.target]
        others_paid = np.bincount(parent, paid, len(self.merit))[parent] - paid
        others_tried = np.bincount(parent, tried, len(self.merit))[parent] - tried
        share = (others_paid + 2 * (0.1 + 0.4 * self.merit[parent])) / (others_tried + 2)
        near_paid = np.zeros(len(parent))
        at = tables.facts[:, Fact.AT]
        for step, weight in ((1, 1.0), (2, 0.7), (3, 0.5)):
            close = (parent[step:] == parent[:-step]) * weight * np.exp(-np.abs(at[step:] - at[:-step]) / 300)
            near_paid[step:] += close * paid[:-step]
            near_paid[:-step] += close * paid[step:]
        # The links that a page shares with earlier ones say less of it than those that it brought.
        opener = parent[tables.first]
        brought_tried = np.bincount(opener, self.finished * tables.described[tables.first], len(self.merit))
        brought = (self.finds + 0.1 + 0.4 * self.merit) / (brought_tried + 1)
        self.features.update(
            opener=np.log(brought + 0.02)[opener],
            hubs=self._sum(np.log(np.maximum(share, 0) + 0.02)) / self.in_links,
            proven_hubs=self._sum(others_paid / (tables.degrees[parent] + 3)) / self.in_links,
            neighbours=np.log1p(self._sum(near_paid)),
        )

    def _words(self, words: UserWords) -> None:
        tables, pages, (keywords, shortened, excluded) = self.tables, self.pages, words
        anchors, contexts, url_terms = tables.anchors, tables.contexts, tables.url_terms
        in_anchor, in_context = tables.facts[:, Fact.ANCHOR_TERMS], tables.facts[:, Fact.CONTEXT_TERMS]
        each = 1 / np.maximum(in_anchor, 1)
        learned = pages.weights * pages.idf
        learned = learned / (np.sort(np.abs(learned))[-20:].mean() + 1e-9)
        # How much each term is used on pages of the topic, and on all.
        uses = tables.strengths.T @ np.stack([self.merit, np.ones(len(self.merit))], axis=1).astype("f4") / 4
        on_topic, everywhere = uses.T
        purity = (on_topic + self.usual / 2) / (everywhere + 0.5) - self.usual
        spread = np.log((tables.pages_with + 1) / (tables.has_text.sum() + 1))
        anchor, context = np.minimum(anchors @ keywords, 1.5), np.minimum(contexts @ keywords, 1.5)
        self.by_term.update(
            anchor=keywords, url_words=keywords, short_words=shortened, learned_anchor=learned / 2
        )
        self.by_term.update(anchor_purity=purity / 3, excluded=excluded)
        self.features.update(
            anchor=self._max(anchor),
            whole_anchor=self._max(anchor * each),
            # A word of the topic that few pages have had may open a part of it that is still missing.
            missing_word=self._max(anchors @ (keywords / (1 + everywhere))),
            url_words=np.minimum(url_terms @ keywords, 1.5),
            learned_url=url_terms @ learned / np.sqrt(np.diff(url_terms.indptr) + 1),
            most_words=np.maximum(self._max(anchors @ keywords), url_terms @ keywords)
            / (keywords.sum() + 0.1),
            short_words=np.minimum(np.maximum(self._max(anchors @ shortened), url_terms @ shortened), 1),
            context=np.log1p(self._sum(context)),
            learned_anchor=self._mean(anchors @ learned / np.sqrt(in_anchor + 1)),
            learned_context=self._mean(contexts @ learned / np.sqrt(in_context + 3)),
            anchor_purity=self._mean(anchors @ purity * each),
            anchor_mentions=self._mean(anchors @ np.log(on_topic + 0.1) * each),
            common_anchor=self._mean(anchors @ spread * each),
            long_anchor=self._mean(np.log1p(np.minimum(in_anchor, 6))),
            long_context=self._mean(np.log1p(np.minimum(in_context, 12))),
            excluded=np.minimum(
                self._mean(anchors @ excluded + contexts @ excluded / 4) + url_terms @ excluded, 1
            ),
        )
        self._passages(anchor, context)

    def _passages(self, anchor: Array, context: Array) -> None:
        """Where a page on another subject turns to the topic. At first, little else shows the way.

        `anchor` and `context` have the weight of the topic's words for each link.
        """
        tables, parent, at = self.tables, self.tables.parent, self.tables.facts[:, Fact.AT]
        naming, passage = np.maximum(anchor, context), context.astype(float)
        named = np.flatnonzero((naming > 0) & (at >= 0))
        for step in (*range(-PASSAGE_LINKS, 0), *range(1, PASSAGE_LINKS + 1)):
            own = named[(named + step >= 0) & (named + step < len(at))]
            other = own + step
            close = (parent[own] == parent[other]) & (at[other] >= 0)
            passage[other] += naming[own] * close * np.exp(-np.abs(at[own] - at[other]) / PASSAGE_FADE)
        usual = np.bincount(parent, passage, len(self.merit)) / np.maximum(tables.degrees, 1)
        fetched = (self.pages.relevance * tables.kept)[tables.page_keys >= 0]
        searching = np.interp(best(fetched), REACHED, (1, 0))
        self.features.update(
            passage=np.log(np.maximum(self._max((passage + 0.3) / (usual[parent] + 0.3)), 1)),
            first_anchor=searching * self.features["anchor"],
            first_context=searching * np.log1p(self._sum(context * (1 - self.merit[parent]))),
        )

    def _places(self) -> None:
        tables, facts = self.tables, self.tables.facts
        read = tables.has_text
        site_pages = np.bincount(tables.page_site[read], minlength=tables.sites)[tables.url_site]
        site_merit = np.bincount(tables.page_site[read], self.merit[read], tables.sites)[tables.url_site]
        site = (site_merit + SITE_PRIOR * self.usual) / (site_pages + SITE_PRIOR) - self.usual
        inside = tables.page_site[tables.parent] == tables.url_site[tables.target]
        at = facts[:, Fact.AT]
        # A host says as much of its pages as links keep to it.
        locality = (inside.sum() + 5) / (np.sum(tables.page_keys[tables.parent] >= 0) + 5)
        self.features.update(
            site=site / self.in_links,
            explored=locality * (np.log1p(site_pages) - np.log1p(read.sum())),
            same_site=locality * self._sum(inside) / self.in_links,
            furniture=np.minimum(np.maximum(self._sum(inside) - 2, 0) / (site_pages + 2), 1),
            menu=self._sum(at < 0) / self.in_links,
            early=self._max((at >= 0) * np.exp(-np.abs(at) / 500)),
            below=self._mean(facts[:, Fact.KIN] & Fact.BELOW),
            listed=self._sum(tables.page_keys[tables.parent] < 0) / self.in_links,
            steps=np.log1p(facts[tables.first, Fact.STEPS]),
            home=(facts[tables.first, Fact.STEPS] == 0) * 1.0,
            folder=facts[tables.first, Fact.FOLDER] * 1.0,
        )

    def _unexplored(self) -> None:
        """How near the seeds a URL is, and how little is known of what lies around it."""
        tables, parent = self.tables, self.tables.parent
        described = tables.described[tables.first]
        folder = np.zeros(self.urls, int)
        folder[described] = tables.patterns.indices[tables.patterns.indptr[:-1][described]]
        known, tried, paid = (
            np.bincount(folder, values * described, tables.columns)[folder]
            for values in (1.0, self.finished, self.found)
        )
        opened = np.log1p(tables.opened[tables.url_page]) * tables.noted
        of_siblings = np.bincount(parent, opened[tables.target], len(self.merit))
        siblings = np.bincount(parent, tables.noted[tables.target], len(self.merit))
        self.features.update(
            near_seed=self._max(1 / (1 + tables.depths[parent])),
            on_seed=self._max(tables.depths[parent] == 0),
            folder_size=np.log1p(known),
            folder_hits=np.log1p(paid),
            folder_misses=np.log1p(np.maximum(tried - paid, 0)),
            among_hubs=self._sum(((of_siblings + 1) / (siblings + 1))[parent]) / self.in_links,
            siblings_tried=self._sum(np.log1p(siblings)[parent]) / self.in_links,
        )

    def _patterns(self, chosen: Array) -> None:
        """Each fetched URL labels its patterns and words: was it on the topic, and did it lead there?"""
        tables = self.tables
        rows = self._weighed(tables.patterns) + self._weighed(tables.url_terms + tables.anchors[tables.first])
        own, noted = tables.url_page[chosen], tables.noted[chosen]
        led = (1 - np.exp(-self.finds[own] / 2)) * noted
        ridge = Ridge(rows[chosen], CAUTION)
        for name, labels in (("patterns", self.found[chosen]), ("leads_on", led)):
            weights, left_out = ridge.fit(labels - labels.mean())
            self.features[name], self.by_term[name] = rows @ weights, weights / 3
            self.features[name][chosen] = left_out

    def _meanings(self, axes: Array, chosen: Array) -> None:
        tables = self.tables
        anchors = vectors((note.link_vectors for note in tables.notes), axes.shape[1])
        if not len(anchors):
            return
        row = np.cumsum(tables.described) - 1
        centre = anchors.mean(axis=0)
        paid = (self.found[chosen] - self.usual / 2) @ (anchors[row[tables.first[chosen]]] - centre)
        directions = np.stack([axes[0] + axes[1], paid, self.pages.direction, axes[2]]).astype(np.float32)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-6
        along = (anchors @ directions.T - centre @ directions.T)[row] * tables.described[:, None]
        meaning, like_paid, learned, unwanted = (self._mean(column) for column in along.T)
        self.features.update(anchor_meaning=meaning, paid_meaning=like_paid, learned_meaning=learned)
        if axes[2].any():
            self.features["excluded"] += 2 * np.maximum(unwanted - np.maximum(meaning, 0), 0)

    def _weighed(self, rows: csr_array) -> csr_array:
        users = np.bincount(rows.indices, minlength=rows.shape[1])
        values = np.log((self.urls + 1) / users[rows.indices]).astype(np.float32) + 0.01
        return unit_rows(csr_array((values, rows.indices, rows.indptr), rows.shape))

    def _sum(self, values: Array) -> Array:
        return np.bincount(self.tables.target, values, self.urls)

    def _mean(self, values: Array) -> Array:
        """Each URL's mean over the links that describe it. The others' values are 0."""
        mean: Array = self._sum(values) / self._described
        return mean

    def _max(self, values: Array) -> Array:
        most = np.zeros(self.urls)
        np.maximum.at(most, self.tables.target, values.astype(float))
        return most
