"""What spares a page's reader work gives the same results as the work would."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scenthound.extract import volatile
from scenthound.extract.markup import parse
from scenthound.extract.removals import Removals
from scenthound.extract.scanning import Scanner
from scenthound.extract.selecting import Selector
from scenthound.extract.sizes import exceeds, size_of

CSS = (
    "video, table > tbody > tr, img, .byline, #clock, [itemprop~=datePublished], [class*=Date], [pubdate], "
    "[style*=none i], script[type^='math/tex'], :not(article, .teaser) > span:not(:first-child), [role]"
)


@pytest.mark.parametrize(
    "html",
    [
        "<VIDEO></VIDEO>",
        "<table><td>The parser adds a row.</table>",
        "<image src=a.png>",
        "<p CLASS = 'a\nbyline'><b id=clock>",
        "<p itemprop='name datePublished' class=postDate>",
        "<time pubdate>",
        "<p style='display: NONE'>",
        "<script type='math&#x2F;tex'></script>",
        "<p><b></b><span></span>",
        "<svg><g xlink:role=x>",
    ],
)
def test_a_selector_finds_what_a_full_search_does(html):
    selector = Selector(CSS)
    tree = parse(f"<body>{html}")
    expected = [node.mem_id for node in tree.css(CSS)]
    assert expected
    assert [node.mem_id for node in selector.all(tree.body)] == expected
    assert selector.first(tree).mem_id == expected[0]


def test_a_selector_that_is_newer_than_the_page_still_finds_its_elements():
    tree = parse("<late-comer>")
    assert len(Selector("late-comer").all(tree)) == 1


def test_what_the_source_lacks_is_not_searched_for():
    selector = Selector("video")
    tree = parse("<p>No film")
    tree.body.insert_child(tree.create_node("video"))
    assert tree.css("video")
    assert (selector.all(tree), selector.first(tree)) == ([], None)


def test_threads_share_a_scanner():
    scanner, data = Scanner(["bee", "wa+x"]), b"Bee waax " * 500
    with ThreadPoolExecutor(4) as threads:
        scans = list(threads.map(scanner.scan, [data] * 8))
    assert all(len(scan) == 1000 and scan[:2] == [(0, 3), (1, 8)] for scan in scans)


@pytest.mark.parametrize("pattern", [volatile._PHRASES, volatile._SECONDS], ids=["phrases", "seconds"])
@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_the_scan_misses_no_line_with_a_volatile_phrase(pattern, data):
    line = data.draw(st.from_regex(pattern, fullmatch=True))
    assert 2 in volatile._suspect_lines(f"First\n{line}\nLast".encode())


def test_removals_are_undone_in_place():
    body = parse("<div>a<b>b</b><i>c</i></div><p>d</p>").body
    whole, removals = body.html, Removals()
    for tag in ("b", "i", "div"):
        removals.remove(body.css_first(tag))
    assert body.html == "<body><p>d</p></body>"
    removals.undo()
    assert body.html == whole


def test_exceeding_a_size_agrees_with_measuring_it():
    body = parse("<p>Bees <b>süß</b>\n<!-- no text --> </p>wax").body
    assert exceeds(body, size_of(body) - 1)
    assert not exceeds(body, size_of(body))


def test_a_text_too_long_to_scan_has_the_same_hash(monkeypatch):
    text = "a\nb\nc\nRead {} times\nd\ne\nf"
    scanned = volatile.content_hash("Bees", text.format(7))
    monkeypatch.setattr(volatile, "_MAX_SCANNED", 0)
    assert volatile.content_hash("Bees", text.format(8)) == scanned
