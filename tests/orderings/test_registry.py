import sys
from pathlib import Path

import pytest

from scenthound.errors import UsageError
from scenthound.options import Options
from scenthound.orderings.registry import NAMES, check_options, load_ordering
from tests.orderings.graphs import order_of, page, web_of


@pytest.mark.parametrize("name", NAMES)
def test_every_ordering_accepts_its_own_defaults(name):
    ordering = load_ordering(name)
    check_options(Options(order=name, tune=dict(ordering.tunables)))
    assert ordering.ranges.keys() <= ordering.tunables.keys()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"order": "breadth"}, "choose from adaptive, site-score, bfs"),
        ({"order": "my/order.py"}, "module.Class"),
        ({"order": "no_such_module.Order"}, "No module named 'no_such_module'"),
        ({"order": "pathlib.Path"}, "not a subclass"),
        ({"order": "scenthound.orderings.protocol.Ordering"}, "no rate_links"),
        ({"order": "shark", "tune": {"damping": 1}}, "it has r, decay"),
        ({"order": "pagerank", "tune": {"damping": 1}}, "from 0.01 to 0.99"),
        ({"order": "bfs", "weights": {"fame": 1}}, "popularity, freshness, similarity"),
        ({"order": "bfs", "weights": {"freshness": -1}}, "must be from 0"),
        ({"order": "bfs", "weights": {"popularity": 0, "freshness": 0, "similarity": 0}}, "at least one"),
    ],
)
def test_a_mistake_is_named(options, cause):
    with pytest.raises(UsageError, match=cause):
        check_options(Options(**options))


def test_the_example_ordering_is_found_in_the_working_directory(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.chdir(Path(__file__).parents[2] / "examples")
    web = web_of([page("seed", ["cats", "barn-owls"])])
    assert order_of(web, "url_words.UrlWords") == ["seed", "barn-owls", "cats"]
