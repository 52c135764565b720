from collections import Counter
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenthound.text import terms
from scenthound.text.term_table import TermTable
from scenthound.text.terms import count_page, count_terms, detect_language, surface_words, terms_of
from tests.extract.documents import prose, reading

#: A topic, and a page about it that has the topic's words in other forms.
TOPICS = {
    "en": (
        "bird migrations",
        "The birds of the north are migrating to the coast, where they stay until May.",
    ),
    "de": (
        "Vögel Nester",
        "Der Vogel baut sein Nest im Frühling, und die Jungen bleiben bis zum Sommer dort.",
    ),
    "fr": ("les oiseaux migrateurs", "Un oiseau migrateur quitte la région dans les premiers jours du mois."),
    "es": ("las aves y sus nidos", "Las aves construyen el nido en los árboles para que no lo vea el gato."),
    "ru": ("перелётные птицы", "Перелетная птица осенью улетает на юг, а весной она возвращается."),
    "zh": ("候鸟迁徙", "每年秋天，北方的候鸟迁徙到温暖的南方过冬。"),
    "ja": ("渡り鳥 ツバメ", "ツバメは春になると日本へ来る渡り鳥です。"),
    "ko": ("철새 이동", "철새는 가을에 남쪽으로 이동합니다."),
    "th": ("นกอพยพ", "นกอพยพบินไปทางใต้ในฤดูหนาว"),
    "el": ("πουλιά", "Τα ΠΟΥΛΙΑ ταξιδεύουν στον νότο."),
}


@pytest.mark.parametrize("language", TOPICS)
def test_a_short_topic_and_a_page_in_its_language_give_the_same_terms(language):
    topic, text = TOPICS[language]
    page = reading(f"<p>{text}")
    count_page(page)
    assert page.language == language
    assert count_terms(topic)
    assert set(count_terms(topic)) <= set(page.terms)


def test_one_chinese_character_is_a_topic():
    assert set(count_terms("茶")) == {"茶"} <= set(count_terms("中国人喜欢喝绿茶"))


def test_function_words_go_and_words_are_stemmed():
    assert count_terms("The Trains, the train's driver and TRAINING") == {"train": 3, "driver": 1}


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("en", "research home computer system information world work fire state course interest"),
        ("de", "Gott Zeit Mensch Recht Ordnung"),
        ("ru", "война вода город книга деньги Россия"),
    ],
)
def test_stop_words_swallow_no_topic(language, words):
    assert len(terms_of(words, language)) == len(words.split())


def test_names_of_languages_years_and_models_are_terms_and_other_numbers_not():
    assert terms_of("C++ C# R H5N1 1984 12 186,000.5 x", "en") == ["c++", "c#", "r", "h5n1", "1984", "186"]


def test_spellings_of_one_word_are_one_term():
    assert count_terms("café cafe\u0301 CAFE ca\u00adfé ｃａｆｅ—“café”", "en") == {"cafe": 6}


def test_surface_words_give_the_commonest_spelling():
    assert surface_words("Galaxy, galaxies and galaxies") == {"galaxi": "galaxies"}


@pytest.mark.parametrize("text", ["Los Angeles", "die casting", "van de Graaff generator", "", "1234"])
def test_borrowed_words_are_no_evidence_of_a_language(text):
    assert detect_language(text) in ("", "en")


def test_the_declared_language_holds_unless_the_text_says_otherwise():
    assert reading('<html lang="de-AT"><p>Hunde Katzen').language == "de"
    assert reading("<p>Hunde Katzen", content_language="de").language == "de"
    assert reading(f'<html lang="en"><p>{TOPICS["de"][1]}').language == "de"
    assert reading(f'<html lang="en"><p>{TOPICS["ru"][1]}').language == "ru"
    assert reading('<html lang="ca"><p>Els ocells de la costa fan el niu en una roca').language == "ca"


def test_the_cache_is_bounded_and_changes_no_result(monkeypatch):
    text = prose(1, 500)
    expected = terms.terms_of(text, "en")
    monkeypatch.setattr(terms, "MAX_CACHED_WORDS", 50)
    terms.terms_of(prose(2, 500), "de")
    assert terms.terms_of(text, "en") == expected
    assert sum(map(len, terms._term_caches.values())) <= 50


@given(
    st.text(st.characters() | st.sampled_from(" \ud800ae鸟的ツのж")), st.sampled_from(["", "de", "xx", "\0"])
)
def test_the_three_views_of_any_text_agree(text, language):
    counts = count_terms(text, language)
    assert counts == Counter(terms_of(text, language))
    assert counts.keys() == surface_words(text, language).keys()
    assert all(term and term.encode() and term.split() == [term] for term in counts)


#: Around the longest chunk and the longest terms that the table holds, and alike up to those lengths.
EDGES = [
    *("x" * length + last for length in (12, 13, 14, 30, 31, 32, 39, 40) for last in "yz"),
    *("птицами" * 2 + "ми" + last for last in ("", "а", "б")),
    *("the", "die", "nests", "nesting", "Vögel", "1990–1995", "鸟类的迁徙和筑巢行为研究", "c++", "\ud800"),
]


@given(
    st.lists(st.sampled_from(EDGES) | st.text(max_size=5), max_size=60).map(" ".join),
    st.sampled_from(["en", "de"]),
    st.sampled_from([TermTable(1), TermTable(12)]),
)
def test_the_table_gives_the_same_counts_in_the_same_order(text, language, table):
    expected = list(count_terms(text, language).items())
    with patch.multiple(terms, LONG_TEXT=0, _table=lambda: table):
        assert [list(count_terms(text, language).items()) for _ in range(2)] == [expected] * 2


def test_the_table_analyses_a_chunk_once_for_each_language():
    table, asked = TermTable(12), []

    def analyse(chunk):
        asked.append(chunk)
        return chunk.decode().upper()

    for language in ("en", "en", "de"):
        assert list(table.count(b"bee ", language, analyse)) == [("BEE", 1)]
    assert list(table.count(b" bee  bee", "en", analyse)) == [("BEE", 2)]
    assert asked == [b"bee", b"bee"]
