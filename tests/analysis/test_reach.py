import random

import pytest

from scenthound.analysis import decay
from scenthound.analysis.distances import Limits
from scenthound.analysis.measuring import measure
from scenthound.analysis.pages import Pages
from scenthound.analysis.relevant_sets import Judged, Labelled
from scenthound.inputs.labels import read_labels
from scenthound.outcomes import Outcome
from scenthound.store.catalogue import Catalogue
from tests.analysis.webs import key, record, ring, save, url


@pytest.mark.parametrize("labelled", [False, True])
def test_reading_only_what_is_in_reach_changes_no_figure(tmp_path, labelled):
    chance, records = random.Random(0), ring("edu", 200, 4)
    for place, page in enumerate(records):
        page.relevance = chance.random()
        if place % 7 == 3:
            records[place] = record(f"edu/{place}", "", f"edu/{(place + 2) % 200}", Outcome.REDIRECT)
        elif place % 7 == 5:
            page.outcome, page.copy_of = Outcome.COPY, url(f"edu/{(place + 99) % 196}")
    folder = save(tmp_path, records, "edu/0 edu/10", topic="rings")
    labels = tmp_path / "labels.csv"
    labels.write_text("url,label\n" + "".join(f"{page.url},{chance.randrange(3)}\n" for page in records))
    with Catalogue([folder]) as catalogue:
        found = decay.analyze(catalogue, labels=str(labels) if labelled else None)
        pages = Pages(catalogue.records())
    relevant = Labelled(pages, read_labels(str(labels))) if labelled else Judged(pages, 0.5)
    whole = measure(pages, [key("edu/0"), key("edu/10")], Limits(), relevant)
    assert 5 < found.pages == whole.pages < 100
    for near, all_read in zip(found.points, whole.points, strict=True):
        assert near.sigma == pytest.approx(all_read.sigma)
        assert (near.pages, near.delta, near.likelihood) == (
            all_read.pages,
            all_read.delta,
            all_read.likelihood,
        )


def test_a_large_focused_crawl_is_measured_in_part_unless_the_depth_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(decay, "MAX_REACH", 100)
    seeds = " ".join(f"edu/{place}" for place in range(0, 300, 15))
    with Catalogue([save(tmp_path, ring("edu", 300, 20), seeds)]) as catalogue:
        part, whole = decay.analyze(catalogue), decay.analyze(catalogue, max_depth=3)
    assert 0 < part.pages <= 100 < whole.pages
    assert f"measures 5 of 20 sources to depth {part.max_depth}. --max-depth 3" in part.notes[0]
    assert (whole.sources, whole.max_depth) == (20, 3)
