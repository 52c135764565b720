import numpy as np
import pytest

from scenthound.contexts.matcher import OTHER_USES
from scenthound.contexts.meanings import Use, group_by_meaning, latent_vectors
from scenthound.contexts.topic import describe, start_urls
from scenthound.errors import UsageError
from scenthound.store.folder import Folder
from tests.conftest import needs_gensim
from tests.contexts.pages import MEANINGS, matcher_of, spider_pages, store
from tests.support.servers import html


def members(matcher, context):
    return {
        page.url.removeprefix("http://a.test/").removesuffix(".html")
        for page in matcher.records(context.keys)
    }


def declaring(context, text="A spider."):
    return (
        f'<meta name="context" content="{context}"><meta name="keywords" content="spider">{html("T", text)}'
    )


@pytest.mark.parametrize("each", [1, 2, 5, 40])
def test_pages_are_grouped_by_meaning_and_named_in_its_words(tmp_path, each):
    with matcher_of(
        store(tmp_path, spider_pages(each) | {"/other": html("Silk", "no such word")})
    ) as matcher:
        found = matcher.contexts("Spiders")
        assert found.pages == 3 * each
        assert len(found.contexts) == 3
        for meaning, words in MEANINGS.items():
            context = matcher.context("Spiders", words)
            assert members(matcher, context) == {f"{meaning}{number}" for number in range(each)}
            assert set(context.name.split(", ")) <= set(words.split())


def test_a_context_is_found_by_a_word_that_only_its_pages_have(tmp_path):
    pages = spider_pages(3)
    pages["/game1.html"] += "<p>Patience</p>"
    with matcher_of(
        store(tmp_path, {path: page.replace("</main>", "") for path, page in pages.items()})
    ) as matcher:
        context = matcher.context("spider", "patience")
        assert "patience" not in context.words
        assert members(matcher, context) == {"game0", "game1", "game2"}


def test_one_meaning_is_not_split(tmp_path):
    pages = {path: page for path, page in spider_pages(12).items() if "game" in path}
    with matcher_of(store(tmp_path, pages)) as matcher:
        assert [len(context.keys) for context in matcher.contexts("spider").contexts] == [12]


def test_a_stray_mention_joins_no_group(tmp_path):
    stray = {"/car": html("Roadsters", "The Spider convertible has leather seats and a rear engine.")}
    with matcher_of(store(tmp_path, spider_pages(8) | stray)) as matcher:
        last = matcher.contexts("spider").contexts[-1]
        assert (last.name, members(matcher, last)) == (OTHER_USES, {"car"})


def test_declared_contexts_are_used_as_they_are(tmp_path):
    declared = {
        "/a": declaring("Wheel parts"),
        "/b": declaring("wheel  PARTS", "No mention."),
        "/c": declaring("Pans"),
    }
    with matcher_of(store(tmp_path, spider_pages() | declared)) as matcher:
        wheels, pans, *derived = matcher.contexts("spider").contexts
        assert (wheels.name.lower(), members(matcher, wheels)) == ("wheel parts", {"a", "b"})
        assert (pans.name, pans.declared) == ("Pans", True)
        assert [context.declared for context in derived] == [False] * 3
        with pytest.raises(UsageError, match=r"its contexts are .*'Pans'"):
            matcher.context("spider", "astronomy")


def test_a_keyword_is_its_spelling_and_not_its_stem(tmp_path):
    pages = {"/a": html("A", "Two organs."), "/b": html("B", "An organism."), "/c": html("C", "organ")}
    with matcher_of(store(tmp_path, pages)) as matcher:
        assert matcher.count("organ") == 2
        assert sum(len(context.keys) for context in matcher.contexts("organ").contexts) == 2
        assert matcher.contexts("zebra").contexts == []


@pytest.mark.parametrize(
    ("keyword", "found"),
    [
        ("https", {"https"}),
        ("http", {"http"}),
        ("caches", {"cache", "caches"}),
        ("cache", {"cache", "caches"}),
        ("Windows", {"Windows"}),
        ("windows", {"Windows"}),
        ("Vikings", {"Viking", "Vikings"}),
        ("news", {"news"}),
        ("buses", {"bus", "buses"}),
        ("cases", {"case"}),
        ("cpus", {"CPU"}),
        ("os.path", {"os.path"}),
    ],
)
def test_a_keyword_has_its_own_singular_and_plural(tmp_path, keyword, found):
    words = "http https cache caches window Windows Viking Vikings new news bus buses case CAS CPU os.path"
    pages = {f"/{word}": html("T", f"On the {word} here.") for word in [*words.split(), "os-path"]}
    with matcher_of(store(tmp_path, pages)) as matcher:
        keys = [key for key, _ in matcher.search.pages_with(keyword)]
        links = matcher.links(keyword, keys)
        assert {link.snippet[slice(*link.marks[0])] for link in links} == found
        assert matcher.count(keyword) == len(found)


@pytest.mark.parametrize(
    ("keyword", "markup", "name"),
    [
        # No space is near the place at which the words around the keyword are cut off.
        ("proxy", html("T", f"{'x1.' * 10}{'selectorbase.' * 9}(proxy)"), "selectorbase"),
        ("proxy", '<html lang="it">' + html("T", "Il proxy che non è della rete: the the for for"), "rete"),
        ("内核", html("T", "内核的虚拟化，虚拟化了内核。虚拟化是内核"), "虚拟化"),
    ],
)
def test_names_are_whole_and_telling_words(tmp_path, keyword, markup, name):
    with matcher_of(store(tmp_path, {f"/{number}": markup for number in range(3)})) as matcher:
        assert [context.name for context in matcher.contexts(keyword).contexts] == [name]


def test_other_uses_is_not_the_largest_where_the_rest_can_be_grouped():
    def use(number):  # pages of one meaning share 5 of their 100 words, and the others 3
        words = [f"all{n}" for n in range(3)] + [f"{number % 3}own{n}" for n in range(2)]
        counts = dict.fromkeys(words + [f"{number}rare{n}" for n in range(95)], 1)
        return Use(counts, counts)

    meanings = group_by_meaning(list(map(use, range(60))), lambda term: 1.0)
    assert [meaning.members for meaning in meanings] == [list(range(first, 60, 3)) for first in range(3)]


def test_a_context_is_of_the_word_in_the_query_that_has_it(tmp_path):
    with matcher_of(store(tmp_path, spider_pages())) as matcher:
        game = matcher.context("spider", MEANINGS["game"]).name
        assert matcher.keyword_of("spider -silk", game) == "spider"
        assert matcher.keyword_of("zebra spider", game) == "spider"


def test_keywords_in_an_inflected_language(tmp_path):
    pages = {
        "/1": html("Деньги", "Клиенты банка берут кредит, а вклады в банках приносят проценты."),
        "/2": html("Кредиты", "Банк выдаёт кредит под проценты и принимает вклады."),
        "/3": html("Реки", "Рыба плавает в реке."),
    }
    with matcher_of(store(tmp_path, pages)) as matcher:
        (context,) = matcher.contexts("банк").contexts
        assert members(matcher, context) == {"1", "2"}
        assert "кредит" in context.name


@needs_gensim
def test_the_latent_space_is_that_of_gensims_lsi():
    from gensim import matutils, models

    matrix = np.random.default_rng(0).random((12, 30)) ** 4
    corpus = [list(enumerate(row)) for row in matrix]
    lsi = models.LsiModel(corpus, 4, {n: str(n) for n in range(30)}, random_seed=0)
    theirs = matutils.corpus2dense(lsi[corpus], 4).T
    theirs /= np.linalg.norm(theirs, axis=1, keepdims=True)
    ours = latent_vectors(matrix @ matrix.T, 4)
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T, abs=1e-4)


def test_a_context_as_a_topic(tmp_path):
    inside = Folder(store(tmp_path / "crawl", spider_pages()) / "more" / "new")
    topic = describe("spider", MEANINGS["game"], inside)
    assert set(topic.words.split()) > {"spider"}
    assert set(topic.words.split()[1:4]) <= set(MEANINGS["game"].split())
    assert [sample.title[:6] for sample in topic.examples] == ["Note g"] * 5
    assert sorted(sample.title[:6] for sample in topic.counter_examples) == ["Note a", "Note p"]
    assert sorted(start_urls("spider", MEANINGS["game"], inside)) == [
        f"http://a.test/game{n}.html" for n in range(5)
    ]


def test_without_a_crawl_the_words_are_the_topic(tmp_path):
    assert describe("spider", "card game", Folder(tmp_path)).words == "spider card game"
    assert start_urls("spider", "card game", Folder(tmp_path)) == []
