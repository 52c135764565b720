"""A topic that is a paragraph."""

import pytest

from scenthound.crawl.build_topic import build_topic
from scenthound.options import Options
from scenthound.relevance.criteria import wanted_words
from scenthound.relevance.wording import ASPECT, phrases

PROSE = """I am writing a thesis. I want pages about beekeeping. A page is relevant if it mainly discusses
hives, e.g. their frames, but not wasps. Recipes and shops do not count. Exclude anything on candles."""
LIST = """Articles on beekeeping, to be read by all of us
Include:
- hives
- frames
Exclude:
- wasps
- recipes, shops and candles"""


@pytest.mark.parametrize("topic", [PROSE, LIST])
def test_the_first_sentence_is_the_subject_and_what_is_ruled_out_is_no_part(topic):
    description = build_topic(Options(topic=topic))
    weights = {word: weight for words, weight in phrases(description.words) for word in words}
    assert (weights["beekeeping"], weights["hives"], weights["frames"]) == (1, ASPECT, ASPECT)
    assert not {"thesis", "pages", "relevant", "wasps", "shops", "candles", "exclude"} & set(
        map(str.lower, weights)
    )
    assert description.criteria == topic


@pytest.mark.parametrize(
    "topic",
    [
        "no-code tools; content management",
        "web pages and documents",
        "bees, wasps, ants, moths, flies, beetles; lice, fleas, bugs, mites, ticks, gnats, ants, slugs",
        "No wasps at all, whatever else they may be about. Nothing on hornets or on any of their nests.",
    ],
)
def test_other_topics_stay_as_they_are(topic):
    assert wanted_words(topic) == topic
