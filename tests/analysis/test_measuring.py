import json
import math
import random
from statistics import fmean

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenthound.analysis.distances import PAPER_LIMITS, Limits
from scenthound.analysis.measuring import measure
from scenthound.analysis.pages import Pages, top_level_domain
from scenthound.analysis.relevant_sets import Judged
from scenthound.analysis.verdicts import suggest_depth, verdicts
from scenthound.outcomes import Outcome
from tests.analysis.webs import key, measured, record, ring, url
from tests.conftest import needs_gensim


def small_web():
    return [
        record("q", "cat cat dog", "a b"),
        record("a", "cat fish", "c q"),
        record("b", "fish", "a"),
        record("c", "dog dog bird", "d"),
        record("d", "bird"),
        record("r", "fish bird", "d"),
    ]


def shape(analysis):
    return [(point.depth, point.pages, point.delta, point.sigma) for point in analysis.points]


def test_a_small_web_gives_the_figures_worked_out_on_paper():
    labels = {"q": "pets", "a": "pets", "c": "pets zoo", "b": "sea", "d": "zoo", "unfetched": "pets"}
    analysis = measured(small_web(), "q r", Limits(depth=2), labels)
    first, second, other = analysis.points

    # P(1) = {a, b}. Cat is on one page of two, fish on both, and dog only on q.
    rare = 1 + math.log(2)
    cosine_to_a = 2 * rare**2 / (math.sqrt(5) * rare * math.hypot(rare, 1))
    assert (first.source, first.pages, first.delta) == (url("q"), 2, 1)
    assert first.sigma == pytest.approx(cosine_to_a / 2) == pytest.approx(0.38507, abs=1e-5)
    assert first.lexical_distance == pytest.approx(2 / cosine_to_a - 1)
    # P(2) = {a, b, c}. Fish is on two pages of three, every other term on one.
    rare, fish = 1 + math.log(3), 1 + math.log(3 / 2)
    cosine_to_a = 2 * rare / (math.sqrt(5) * math.hypot(rare, fish))
    assert (second.pages, second.delta) == (3, pytest.approx(4 / 3))
    assert second.sigma == pytest.approx((cosine_to_a + 0 + 2 / 5) / 3)
    assert (other.source, other.sigma, other.likelihood) == (url("r"), pytest.approx(0.5**0.5), None)

    # q shares nothing with r's {d}. In q's {a, b}, r weighs fish 1 and bird 1 + ln 2, as a does fish and cat.
    length = math.hypot(1, 1 + math.log(2))
    assert analysis.noise == pytest.approx((0 + (1 / length**2 + 1 / length) / 2) / 2)

    # Q = {a, c, unfetched}, of six labelled pages.
    assert (first.relevant_share, first.generality, first.likelihood) == (0.5, 0.5, 1)
    assert (second.relevant_share, second.likelihood) == pytest.approx((2 / 3, 4 / 3))
    assert (analysis.relevance.hit_rate, analysis.relevance.gain) == (0.5, 0)


def gensim_similarity(source, members):
    from gensim.corpora import Dictionary
    from gensim.matutils import cossim
    from gensim.models import TfidfModel

    texts = [page.text.split() for page in members]
    dictionary = Dictionary([*texts, source.text.split()])
    corpus = [dictionary.doc2bow(text) for text in texts]
    model = TfidfModel(corpus, wglobal=lambda pages_with, pages: 1 + math.log(pages / pages_with))
    model.idfs = dict.fromkeys(dictionary, 1 + math.log(len(members))) | model.idfs
    return fmean(cossim(model[dictionary.doc2bow(source.text.split())], model[bow]) for bow in corpus)


@needs_gensim
@pytest.mark.parametrize("is_crowded", [False, True])
def test_points_and_noise_agree_with_gensim_on_a_generated_web(is_crowded, monkeypatch):
    if is_crowded:  # as in a crawl that does not fit into memory
        monkeypatch.setattr("scenthound.analysis.similarity.BLOCK", 50)
        monkeypatch.setattr("scenthound.store.spooled_rows._HELD_BYTES", 100)
        monkeypatch.setattr("scenthound.store.key_set._RECENT", 3)
    records = ring("org", 120, 15)
    by_key = {page.key: page for page in records}
    sources = records[::30]
    expected, first_levels = [], []
    for source in sources:
        distances = {source.key: 0}
        for depth in (1, 2, 3):
            for near in list(distances):
                for link in by_key[near].links:
                    distances.setdefault(link.key, depth)
            members = [by_key[near] for near in distances if near != source.key]
            delta = sum(distances.values()) / len(members)
            expected.append(pytest.approx((depth, len(members), delta, gensim_similarity(source, members))))
            if depth == 1:
                first_levels.append(members)
    noise = fmean(
        gensim_similarity(source, members)
        for source in sources
        for other, members in zip(sources, first_levels, strict=True)
        if other is not source
    )

    analysis = measure(Pages(records), [source.key for source in sources], Limits())
    assert shape(analysis) == expected
    assert analysis.noise == pytest.approx(noise)


def test_a_redirect_is_not_a_hop():
    detoured = [
        record("start", links="q", outcome=Outcome.REDIRECT),
        record("q", "cat cat dog", "old b start loop missing"),
        record("old", links="older", outcome=Outcome.REDIRECT),
        record("older", links="a", outcome=Outcome.REDIRECT),
        record("loop", links="pool", outcome=Outcome.REDIRECT),
        record("pool", links="loop", outcome=Outcome.REDIRECT),
        record("missing", outcome=Outcome.NOT_FOUND),
        *small_web()[1:],
    ]
    analysis = measured(detoured, "start q")
    assert shape(analysis) == shape(measured(small_web(), "q"))
    assert (analysis.sources, analysis.unfetched) == (1, 0)


def test_copies_count_once_and_never_as_neighbours_of_their_own_original():
    copied = [
        record("q", "cat cat dog", "q2 a2 b b2"),
        record("q2", "cat cat dog", "a2 b", Outcome.COPY, copy_of=url("q")),
        record("a2", "cat fish sidebar", "c q", Outcome.NEAR_COPY, copy_of=url("a")),
        record("b2", "fish", "a", Outcome.NOT_CANONICAL, copy_of=url("b")),
        *small_web()[1:],
    ]
    assert shape(measured(copied, "q q2")) == shape(measured(small_web(), "q"))


def test_pages_that_name_each_other_as_canonical_are_one():
    records = [
        record("q", "cat", "a b"),
        record("a", "cat dog", "", Outcome.NOT_CANONICAL, copy_of=url("b")),
        record("b", "cat dog", "", Outcome.NOT_CANONICAL, copy_of=url("a")),
    ]
    assert [point.pages for point in measured(records, "q").points] == [1]


def test_a_page_without_text_is_a_hop_but_no_member():
    records = [record("q", "cat", "hub"), record("hub", "", "a", Outcome.NOINDEX), record("a", "cat", "new")]
    analysis = measured(records, "q")
    assert shape(analysis) == [(2, 1, 2, 1)]
    assert analysis.unfetched == 1


def test_the_limit_on_links_holds_for_a_source_only_in_its_own_walk():
    twelve, five = " ".join(f"p{n}" for n in range(12)), "q p0 p1 p2 p3"
    leaves = [record(f"p{n}", "cat") for n in range(12)]
    records = [record("q", "cat", twelve), record("r", "cat", five), record("thin", "cat", "q"), *leaves]
    analysis = measured(records, "q r thin", PAPER_LIMITS)
    assert [(point.source, point.pages) for point in analysis.points] == [
        (url("q"), 10),
        (url("r"), 5),
        (url("r"), 13),
    ]
    assert "Left out 1 of 3 sources: fewer than 5 links." in analysis.notes
    capped = measured(records, "r", PAPER_LIMITS._replace(depth=2, last_level=3))
    assert [point.pages for point in capped.points] == [5, 8]


def test_a_domain_is_walked_through_its_own_pages_alone():
    records = [
        record("com/q", "cat", "edu/a com/b"),
        record("edu/a", "cat", "edu/c"),
        record("com/b", "dog", "edu/d"),
        record("edu/c", "cat", "edu/d"),
        record("edu/d", "cat"),
    ]
    edu, com = measured(records, "com/q").domains
    assert (edu.domain, shape(edu)) == ("edu", [(1, 1, 1, 1), (2, 2, 1.5, 1), (3, 3, 2, 1)])
    assert (com.domain, shape(com), com.points[0].lexical_distance) == ("com", [(1, 1, 1, 0)], None)


def test_a_domain_with_far_flung_links_decays_faster_and_twins_do_not_differ():
    records = ring("edu", 300, 8) + ring("org", 300, 8) + ring("com", 300, 40)
    sources = " ".join(f"{domain}/{n}" for domain in ("edu", "org", "com") for n in range(0, 300, 15))
    analysis = measured(records, sources)
    found = {(one.higher, one.lower) for one in analysis.differences if one.parameter == "a1"}
    assert found == {("com", "edu"), ("com", "org")}
    assert all({one.higher, one.lower} != {"edu", "org"} for one in analysis.differences)


@pytest.mark.parametrize(
    ("host", "domain"),
    [("a.b.edu:8080", "edu"), ("a.co.uk.", "uk"), ("127.0.0.1:80", ""), ("[::1]:80", ""), ("localhost", "")],
)
def test_top_level_domains(host, domain):
    assert top_level_domain(host) == domain


def ring_study(reach, shuffle_labels=False):
    names = [f"org/{n}" for n in range(600)]
    labels = [str(n // 20) for n in range(600)]
    if shuffle_labels:
        random.Random(1).shuffle(labels)
    return measured(
        ring("org", 600, reach), " ".join(names[::13]), labels=dict(zip(names, labels, strict=True))
    )


def test_a_web_of_near_links_supports_the_conjectures():
    analysis = ring_study(reach=15)
    assert [verdict.finding for verdict in verdicts(analysis)] == ["supported"] * 3
    assert suggest_depth(analysis)[0] == 3


def test_a_web_of_random_links_and_labels_supports_none():
    analysis = ring_study(reach=300, shuffle_labels=True)
    assert "supported" not in [verdict.finding for verdict in verdicts(analysis)]
    assert suggest_depth(analysis)[0] == 1


def test_a_web_whose_links_lead_away_from_their_subject_contradicts_them():
    records, labels = [], {}
    for n in range(8):
        text = f"subject{n} " * (n + 1) + "common"
        records += [record(f"q{n}", text, f"a{n}"), record(f"a{n}", "other", f"b{n}"), record(f"b{n}", text)]
        labels |= {f"q{n}": f"subject{n}", f"a{n}": "other", f"b{n}": f"subject{n}"}
    analysis = measured(records, " ".join(f"q{n}" for n in range(8)), labels=labels)
    assert [verdict.finding for verdict in verdicts(analysis)] == ["not supported"] * 3


def test_the_noise_level_of_many_sources_is_sampled_without_bias(monkeypatch):
    records = ring("org", 300, 15)
    sources = " ".join(f"org/{n}" for n in range(300))
    sampled = measured(records, sources, Limits(depth=1))
    monkeypatch.setattr("scenthound.analysis.measuring.NOISE_SOURCES", 300)
    exact = measured(records, sources, Limits(depth=1))
    assert sampled.noise != exact.noise
    assert sampled.noise == pytest.approx(exact.noise, abs=3 * sampled.noise_error)


def test_judgments_stand_in_for_labels_as_an_estimate():
    records = small_web()
    for page in records[:2]:
        page.relevance = 0.9
    pages = Pages(records)
    analysis = measure(pages, [key("q")], Limits(), Judged(pages, 0.5))
    assert analysis.relevance.estimate
    assert (analysis.points[0].generality, analysis.points[0].likelihood) == pytest.approx((1 / 6, 3))


def test_one_source_gets_statements_in_place_of_noise_and_fit():
    analysis = measured(small_web(), "q")
    assert (len(analysis.points), analysis.noise, analysis.fit) == (3, None, None)
    assert any("takes two sources" in note for note in analysis.notes)
    assert verdicts(analysis)[0].finding == "undecided"


NAMES = st.sampled_from(["a", "b", "c", "edu/d", "edu/e", "f"])
PAGE = st.tuples(
    st.lists(st.sampled_from(["cat", "dog", "fish"]), max_size=3).map(" ".join),
    st.lists(NAMES, unique=True).map(" ".join),
    st.sampled_from([Outcome.STORED] * 5 + [Outcome.REDIRECT, Outcome.COPY, Outcome.TIMEOUT]),
    NAMES.map(url),
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=60)
@given(st.dictionaries(NAMES, PAGE, min_size=3), st.dictionaries(NAMES, st.sampled_from(["x", "y", "x y"])))
def test_every_figure_of_any_web_is_a_finite_number_or_absent(web, labels):
    records = [record(name, *page[:3], copy_of=page[3]) for name, page in web.items()]
    analysis = measured(records, "a b c edu/d", labels=labels or None)
    analysis.verdicts = verdicts(analysis)
    json.dumps(msgspec.to_builtins(analysis), allow_nan=False)
    assert all(0 <= point.sigma <= 1 <= point.delta <= point.depth for point in analysis.points)
    assert analysis.fit or any(note.startswith(("No fit", "No points")) for note in analysis.notes)
