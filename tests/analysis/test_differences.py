from hypothesis import given
from hypothesis import strategies as st

from scenthound.analysis.differences import difference
from scenthound.outcomes import Outcome
from scenthound.records import Link, Record


def page(*lines, **more):
    return Record("http://a.test/", 1, "a.test", Outcome.STORED, "", 0.0, text="\n".join(lines), **more)


def test_a_changed_word_is_shown_in_its_line_with_one_line_on_each_side():
    before, after = list("abcd"), list("wxyz")
    found = difference(
        page(*before, "It costs 5 euros now.", *after), page(*before, "It costs 7 euros now.", *after)
    )
    assert found.passages == [
        [("skipped", "3")],
        [("same", "d")],
        [("same", "It costs "), ("removed", "5 "), ("added", "7 "), ("same", "euros now.")],
        [("same", "w")],
        [("skipped", "3")],
    ]


def test_unlike_lines_are_replaced_whole_and_chinese_goes_by_letters():
    assert difference(page("one two"), page("three four")).passages == [
        [("removed", "one two")],
        [("added", "three four")],
    ]
    assert difference(page("今天下雨了"), page("今天下雪了")).passages[0][1:3] == [
        ("removed", "雨"),
        ("added", "雪"),
    ]


def test_a_change_of_links_or_fields_alone_is_shown():
    old = page(
        "Text",
        links=[Link("http://a.test/1", 1, "", at=0), Link("http://a.test/menu", 3, "")],
        fields={"p": "5"},
    )
    new = page("Text", links=[Link("http://a.test/2", 2, "", at=0)], fields={"p": "7"})
    found = difference(old, new)
    assert (found.passages, found.fields) == ([], [("p", "5", "7")])
    assert (found.links_removed, found.links_added) == (["http://a.test/1"], ["http://a.test/2"])


LINES = st.lists(st.text("ab .雨", min_size=1, max_size=8), max_size=2)


@given(LINES, LINES)
def test_both_versions_can_be_read_from_their_difference(old, new):
    passages = difference(page(*old), page(*new)).passages
    for lines, other in ((old, "added"), (new, "removed")) if old != new else ():
        kept = "".join(text for passage in passages for change, text in passage if change != other)
        assert kept.replace("\n", "") == "".join(lines)
