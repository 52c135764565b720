import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenthound.errors import UsageError
from scenthound.outcomes import Outcome
from scenthound.store.search import Filters
from scenthound.store.search_index import update_index
from scenthound.store.snippets import pieces
from tests.contexts.pages import MEANINGS, matcher_of, record, spider_pages, store
from tests.support.commands import scenthound
from tests.support.servers import html

DAY = 86_400
PAGES = {
    "http://a.test/title": html("Honey", "Bees make it in summer."),
    "http://a.test/often": html("Hives", "Honey and honey and more honey from the hives of wild bees."),
    "http://www.a.test:81/once": html(
        "Toast", "Bread with butter, jam or honey is a breakfast for wild days."
    ),
    "http://data.test/apollo": html("Apollo 11", "The Who played. C++ and a café."),
    "http://data.test/other": html("Apollo 13", "Vitamin C. Who is the player?"),
    "http://b.test/de": '<html lang="de">' + html("Wohnen", "Die alten Häuser stehen an der Straße."),
    "http://b.test/ru": html("Кошки", "Многие люди любят своих кошек и собаками не интересуются."),
    "http://b.test/zh": html("动物", "大熊猫生活在中国的竹林里。"),
}


@pytest.fixture(scope="module")
def search(tmp_path_factory):
    records = [record(*page, fetched_at=number * DAY + 60) for number, page in enumerate(PAGES.items())]
    with matcher_of(store(tmp_path_factory.mktemp("search"), records)) as matcher:
        yield matcher.search


def names(results):
    return [hit.url.rpartition("/")[2] for hit in results.hits]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.marks]


def test_a_title_goes_before_many_mentions_and_those_before_one(search):
    results = search.find("honey")
    assert names(results) == ["title", "often", "once"]
    assert (results.total, results.sites) == (3, {"a.test": 2, "www.a.test:81": 1})
    assert names(search.find("honey", limit=1, offset=1)) == ["often"]


def test_scores_follow_bm25(tmp_path):
    texts = {
        "/a": "kiwi kiwi kiwi plum",
        "/b": "kiwi plum plum plum",
        **{f"/{n}": "fig " * 4 for n in range(4)},
    }
    with matcher_of(store(tmp_path, {path: f"<p>{text}" for path, text in texts.items()})) as matcher:
        scores = [hit.score for hit in matcher.search.find("kiwi").hits]
    idf = math.log((6 - 2 + 0.5) / (2 + 0.5))
    assert scores == pytest.approx([idf * count * 2.2 / (count + 1.2) for count in (3, 1)])


@pytest.mark.parametrize(
    ("words", "found", "marks"),
    [
        ("wild bee", ["often"], ["wild", "bees"]),
        ("how do the bees make", ["title"], ["Bees", "make"]),
        ('"wild days"', ["once"], ["wild days"]),
        ("honey -bees", ["once"], ["honey"]),
        ("“the who”", ["apollo"], ["The Who"]),
        ("apollo 11", ["apollo"], []),
        ("c++", ["apollo"], ["C++"]),
        ("CAFE", ["apollo"], ["café"]),
        ("Haus", ["de"], ["Häuser"]),
        ("собака", ["ru"], ["собаками"]),
        ("熊猫", ["zh"], ["熊猫"]),
    ],
)
def test_what_a_query_finds_and_marks(search, words, found, marks):
    results = search.find(words)
    assert names(results) == found
    assert marked(results.hits[0]) == marks


TECHNICAL = {
    "/codecs": "Text in UTF\u201116 goes over HTTP/2. Call event.is_set() or os.path.join() on the socket.",
    "/prose": "UTF-8 has 16 bytes, as HTTP 2 said. The flag is set. The OS path of a socket. C or .NET.",
    "/tools": "In C/C++ or C#, pass --force and -O2 to obj.__init__. See 1,000 ways.",
    "/plain": "To force the init of a net, use O2. Of 1 way in 000.",
    "/tokyo": "東京都の人口は多い。文字はutf-32で書く。",
    "/kyoto": "東京と京都の人口。東京、都は別。",
}


@pytest.fixture(scope="module")
def technical(tmp_path_factory):
    pages = {path: html("T", text) for path, text in TECHNICAL.items()}
    with matcher_of(store(tmp_path_factory.mktemp("technical"), pages)) as matcher:
        yield matcher.search


@pytest.mark.parametrize(
    ("words", "page", "mark"),
    [
        ("utf-16", "codecs", "UTF\u201116"),
        ("(HTTP/2),", "codecs", "HTTP/2"),
        ("is_set", "codecs", "is_set"),
        ("os.path", "codecs", "os.path"),
        ("os.path.join", "codecs", "os.path.join"),
        ('"os.path"', "codecs", "os.path"),
        ("socket -utf-16", "prose", "socket"),
        (".net", "prose", ".NET"),
        ('"C++"', "tools", "C++"),
        ("c#", "tools", "C#"),
        ("--force", "tools", "--force"),
        ('"-O2"', "tools", "-O2"),
        ("__init__", "tools", "__init__"),
        ("1,000", "tools", "1,000"),
        ('"東京都"', "tokyo", "東京都"),
        ("東京都", "tokyo", "東京都"),
        ("utf-32", "tokyo", "utf-32"),
        ('人口 -"東京都"', "kyoto", "人口"),
    ],
)
def test_no_part_of_a_word_is_dropped(technical, words, page, mark):
    results = technical.find(words)
    assert names(results) == [page]
    assert marked(results.hits[0]) == [mark]


def test_each_page_is_searched_in_its_own_language(tmp_path):
    codes = "de fr es it pt nl fi hu ro tr pl cs id ca et lt eu"
    texts = dict.fromkeys(codes.split(), "Lorem ipsum")
    texts |= {"en": "The plan.", "no": "Mange bøkene om en planet."}
    pages = {f"/{code}": f'<html lang="{code}">{html("T", text)}' for code, text in texts.items()}
    with matcher_of(store(tmp_path, pages | {"/more": pages["/en"]})) as matcher:
        assert len(matcher.search.languages) == 19
        assert marked(matcher.search.find("bøker").hits[0]) == ["bøkene"]
        # Its Norwegian stem is the English "plan".
        assert names(matcher.search.find("planet")) == ["no"]


def test_marks_never_overlap(technical):
    text = "虚拟化技术 and 虚拟机"
    for marks in (
        technical.keyword_mentions("虚拟化管理", text, "zh"),
        technical.marker("虚拟 拟化 虚拟化 -技术", "zh")(text),
        [(1, 3), (0, 2), (10, 12)],
    ):
        assert list(pieces(text, marks))[1:4] == [("虚拟化", True), ("技术 and ", False), ("虚拟", True)]


@pytest.mark.parametrize(
    ("words", "filters", "offset", "reason"),
    [
        ("-wasp", Filters(), 0, "-wasp only leaves pages out"),
        ("***", Filters(), 0, "needs a letter"),
        ("honey zebra", Filters(), 0, "no page has “zebra”"),
        ("honey apollo", Filters(), 0, "each is on some page"),
        ("bees -honey", Filters(), 0, "also has one that is to be left out"),
        ("honey", Filters(site="b.test"), 0, "the filters leave out the 3 pages"),
        ("honey", Filters(since="1970-01-03", until="1970-01-02"), 0, "swap the two"),
        ("honey", Filters(), 160, "there are 3"),
    ],
)
def test_no_hits_come_with_their_reason(search, words, filters, offset, reason):
    results = search.find(words, filters, offset=offset)
    assert not results.hits
    assert reason in results.note


def test_an_index_of_an_earlier_release_is_built_anew(tmp_path):
    with matcher_of(store(tmp_path, {"/": html("T", "utf-16")})) as matcher:
        matcher.catalogue.db.executescript(
            "DROP TABLE search_words; CREATE VIRTUAL TABLE search_words USING fts5 (title, about, body);"
            "UPDATE facts SET value = 1 WHERE name = 'search version'"
        )
    with matcher_of(tmp_path) as matcher:
        assert matcher.search.find("utf-16").total == 1


@pytest.mark.parametrize("words", ["", "***", "-honey", '"days wild"', "honey zebra", "title:honey*zebra"])
def test_queries_that_find_nothing(search, words):
    assert search.find(words).total == 0


@given(
    st.lists(
        st.sampled_from([*'"*():^-+{}_.#\\\0\ud800 ', " AND ", " NOT ", "NEAR", "honey", "熊", "İ"])
    ).map("".join)
)
def test_no_query_is_taken_for_syntax(search, words):
    results = search.find(words[:60])
    assert len(results.hits) == results.total


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        (Filters(site="A.test"), ["title", "often", "once"]),
        (Filters(site="https://www.a.test:81/x"), ["once"]),
        (Filters(site="ta.test"), []),
        (Filters(since="1970-01-02"), ["often", "once"]),
        (Filters(since="1970-01-02", until="1970-01-02"), ["often"]),
        (Filters(keys=[]), []),
    ],
)
def test_filters(search, filters, found):
    assert names(search.find("honey", filters)) == found


def test_an_ambiguous_date_is_refused(search):
    with pytest.raises(UsageError, match="since needs a date such as"):
        search.find("honey", Filters(since="01/02/2026"))


def test_the_snippet_is_the_passage_with_the_most_words(tmp_path):
    filler = "Nothing happens here. " * 40
    with matcher_of(
        store(tmp_path, {"/": html("T", f"A fox. {filler} Then the fox met İ hounds. {filler}")})
    ) as matcher:
        (hit,) = matcher.search.find("hound fox").hits
    assert hit.snippet.startswith("Then the fox met")
    assert marked(hit) == ["fox", "hounds"]
    assert len(hit.snippet) < 250


def test_the_index_follows_changes_and_sheds_old_versions(tmp_path):
    def night(number, word):
        return [record(f"/{n}", html("T", word), f"night {number}") for n in range(60)]

    for number, word in enumerate(["kiwi", "plum", "pear", "lime", "date"]):
        with matcher_of(store(tmp_path, night(number, word))) as matcher:
            assert (matcher.search.find(word).total, matcher.search.find("kiwi").total) == (
                60,
                60 * (not number),
            )
    gone, copy = night(5, "date")[:2]
    gone.outcome, copy.outcome = Outcome.GONE, Outcome.COPY
    with matcher_of(store(tmp_path, [gone, copy])) as matcher:
        assert matcher.search.find("date").total == 58
        assert matcher.catalogue.db.execute("SELECT count(*) FROM search_words").fetchone()[0] < 150


def test_an_index_that_is_up_to_date_is_left_unread(tmp_path):
    with matcher_of(store(tmp_path, {"/": html("T", "kiwi")})) as matcher:
        matcher.catalogue.db.set_trace_callback((statements := []).append)
        update_index(matcher.catalogue)
        assert statements and not [one for one in statements if "search_pages" in one]


def test_an_index_that_follows_a_crawl_is_not_counted_for_each_new_page(tmp_path):
    with matcher_of(store(tmp_path, {"/": html("T", "kiwi")})) as matcher:
        matcher.catalogue.db.set_trace_callback((statements := []).append)
        for number in range(10):
            store(tmp_path, {f"/{number}": html("T", "plum")})
            matcher.catalogue.refresh()
            update_index(matcher.catalogue)
        assert sum("count(*)" in one and "search_pages" in one for one in statements) == 1
        assert matcher.search.find("plum").total == 10


def test_readers_that_index_at_once_count_each_page_once(tmp_path):
    store(tmp_path, {f"/{n}": html("T", "kiwi") for n in range(600)})

    def count(_):
        with matcher_of(tmp_path) as matcher:
            return matcher.search.find("kiwi").total

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(count, range(3))) == [600] * 3


def test_the_command_reads_several_folders_and_filters_by_context(tmp_path):
    pages = list(spider_pages().items())
    folders = [store(tmp_path / "a", dict(pages[::2])), store(tmp_path / "b", dict(pages[1::2]))]
    found = json.loads(
        scenthound("search", *folders, "spider", "--context", MEANINGS["game"], "--json").stdout
    )
    assert sorted(hit["url"] for hit in found) == [f"http://a.test/game{n}.html" for n in range(5)]


def test_the_command_keeps_pages_from_driving_the_terminal(tmp_path):
    page = record("/", html("T", "kiwi"))
    page.title = page.text = "kiwi \x1b[2J"
    printed = scenthound("search", store(tmp_path, [page]), "kiwi").stdout
    assert "\x1b" not in printed
    assert "1 of 1 matching page." in printed
