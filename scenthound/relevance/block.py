"""Judge a bounded set of pages together, in rounds.

The first round looks at each page alone. Each later one also sees what the round before made of the page's
neighbours, and of the crawl as a whole. The user's words and examples keep their say in every round, so the
topic widens but cannot drift.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from scenthound.relevance import signs
from scenthound.relevance.neighbours import Array, Neighbours
from scenthound.relevance.network import Networks
from scenthound.relevance.profile import Cue, Profile
from scenthound.relevance.signs import Signs
from scenthound.relevance.topic import COUNTERED, EXCLUDED, HALF_DENSITY, PADDING, chance_cosine

#: Rounds with networks of their own, and more with the last one's, in which opinions settle.
ROUNDS, REPEATS = 4, 2
#: The log-odds that a page loses for being stuffed with keywords.
STUFFED = 3.0
#: What `why` calls each kind of sign, by the first words of its name.
KINDS = {
    "the topic's words": ("text", "title", "lead", "URL", "anchors", "first"),
    "examples": ("examples",),
    "meaning": ("meaning",),
    "similar pages": ("terms", "learned terms", "names"),
    "the site's structure": (
        "folders",
        "same",
        "links",
        "menu",
        "linked",
        "listed",
        "learned places",
        "split",
    ),
    "the kind of page": ("shape",),
}


class Given(NamedTuple):
    """The topic, in the judge's form."""

    cues: Sequence[Cue]
    examples: Sequence[Profile] = ()
    counter_examples: Sequence[Profile] = ()
    axes: Array | None = None  # the embeddings of the words, the examples and what is not wanted


class Block:
    """The signs of some pages. The examples and counter-examples stand after them, with fixed labels."""

    def __init__(self, pages: Sequence[Profile], given: Given, learns: bool = False) -> None:
        """If it `learns` from answers, it keeps what their covariance needs."""
        self.size, self._given = len(pages), given
        pages = [*pages, *given.examples, *given.counter_examples]
        self.labels = np.array([1.0] * len(given.examples) + [0.0] * len(given.counter_examples))
        self.near = near = Neighbours(pages, keeps_likenesses=learns)
        shape = signs.shape_signs(pages, near)
        #: What the pages show by themselves, for each way in which the topic is given.
        self.own: dict[str, Signs] = {}
        if given.cues:
            self.own["words"] = signs.word_signs(pages, given.cues, near) | shape
        if given.examples:
            examples = slice(self.size, self.size + len(given.examples))
            self.own["examples"] = signs.example_signs(near, examples) | shape
        if given.axes is not None:
            self.own = {
                f"{way} and meaning": own
                | signs.meaning_signs(near, given.axes[int(way == "examples")], self.size)
                for way, own in self.own.items()
            }
        self._fixed = {way: own | signs.crawl_signs(own, self.size) for way, own in self.own.items()}
        uses = np.array([(page.excluded, page.length + PADDING, page.spam) for page in pages]).T
        self._excluded = EXCLUDED * (uses[0] / (uses[0] + HALF_DENSITY * uses[1])) ** 2
        self._stuffed = STUFFED * uses[2]
        self._has_text = uses[1] > PADDING

    def signs(self, way: str, history: Sequence[Array]) -> Signs:
        """The signs for the next round, after the rounds that gave these log-odds."""
        return self._fixed[way] | self._opinions(history)

    def judge(self, networks: Networks) -> tuple[Array, dict[str, Array]]:
        """Each page's relevance, and what each kind of evidence adds to its log-odds."""
        if not self.own:
            return np.zeros(self.size), {}
        history: list[Array] = []
        for number in (*range(ROUNDS), *[-1] * REPEATS):
            opinions = self._opinions(history)
            last = [(networks[way][number], fixed | opinions) for way, fixed in self._fixed.items()]
            against = self._against(history)
            history.append(np.mean([network.odds(found) for network, found in last], axis=0) - against)
        evidence = {"what is excluded": -against, "keyword stuffing": -self._stuffed}
        evidence["what is excluded"] += self._stuffed
        for kind, prefixes in KINDS.items():
            usual = [
                network.odds(
                    {n: np.array(v.mean()) if n.startswith(prefixes) else v for n, v in found.items()}
                )
                for network, found in last
            ]
            evidence[kind] = history[-1] + against - np.mean(usual, axis=0)
        judged = history[-1] + signs.timidity(history[-1][: self.size])
        odds = np.maximum(judged, self._named() - against)
        evidence["the topic's words"] += odds - judged
        return self._chance(odds)[: self.size], evidence

    def _opinions(self, history: Sequence[Array]) -> Signs:
        if not history:
            return {}
        return signs.opinion_signs(self.near, history[0], self._chance(history[-1]), self.size)

    def _named(self) -> Array | float:
        """The least log-odds of a page whose title is the topic's own words, whatever its neighbours."""
        words = next((own for way, own in self.own.items() if way.startswith("words")), None)
        if words is None:
            return -np.inf
        named = words["title: best phrase"] * words["lead: best phrase"] * np.sqrt(words["text: best phrase"])
        return np.where(named > 0.4, np.minimum(10 * (named - 0.6), 1.5), -np.inf)

    def _chance(self, odds: Array) -> Array:
        chance: Array = expit(odds) * self._has_text
        chance[self.size :] = self.labels
        return chance

    def _against(self, history: Sequence[Array]) -> Array:
        """The log-odds lost for excluded words, for stuffing, and for being like a counter-example."""
        against: Array = self._excluded + self._stuffed
        if counter := len(self._given.counter_examples):
            terms = self.near.terms
            wanted = self._chance(history[-1]) if history else np.r_[np.zeros(self.size), self.labels]
            unlike = (terms @ terms[-counter:].T).toarray().max(axis=1)
            like = np.maximum(signs.cosine_to_others(terms, wanted), np.median(unlike))
            against = against + COUNTERED * np.maximum(0, unlike - like - chance_cosine(self.size))
        if (axes := self._given.axes) is not None and axes[2].any():
            words, examples, unwanted = axes @ self.near.vectors.T
            against = against + COUNTERED / 2 * np.maximum(0, unwanted - np.maximum(words, examples))
        return against
