import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from scenthound.outcomes import Outcome
from scenthound.records import Record
from scenthound.store.snippets import exact_mentions
from scenthound.ui.typesetting import Source, Typesetter
from scenthound.web.urls import locate
from tests.support.servers import wait_until

URL = "http://a.test/docs/page.md"
TAGS = {
    "html",
    "head",
    "body",
    "p",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "hr",
    "ul",
    "ol",
    "li",
    "blockquote",
    "pre",
}
TAGS |= {"a", "em", "strong", "s", "del", "b", "i", "sup", "sub", "br", "code", "span", "mark"}
TAGS |= {"div", "table", "thead", "tbody", "tr", "th", "td"}
ATTRIBUTES = {"href", "rel", "class", "id", "dir", "start", "role", "aria-label", "tabindex"}


def source(markdown, word=""):
    page = Record(URL, locate(URL).key, "a.test", Outcome.STORED, "", 0.0, title="Title", text="Title\nPlain")
    stored = {locate("http://a.test/docs/kept").key}
    response = (markdown.encode(), "text/markdown; charset=utf-8")
    return Source(
        page, response, stored, "/copy?{}".format, lambda text: exact_mentions([word], text.lower())
    )


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("[a](kept#part)", '<a href="/copy?http://a.test/docs/kept#at-part">a</a>'),
        ("[a](#part)", '<a href="#at-part">a</a>'),
        ("[a](/b#c)", '<a href="http://a.test/b#c" class="outside" rel="noreferrer nofollow">a</a>'),
        ("[a](mailto:a@a.test) b", ">a b<"),
        ("[![A cat](cat.png)](kept)", '<span class="image">Image: A cat</span></a>'),
        ("10<sup>3</sup> <sup onclick=x>", "10<sup>3</sup> &lt;sup onclick=x&gt;"),
        ("<b>never closed", "<b>never closed</b></p>"),
        (r"$a_1 * b_2 * \{c\}$", r'<span class="formula">a_1 * b_2 * \{c\}</span>'),
        ("From $5 to *$10*", "From $5 to <em>$10</em>"),
        ("| a |\n|--:|\n| 1<br>2 |", '<td class="right">1<br>2</td>'),
        ("0. zero", '<ol start="0"'),
        ("A `bee` and a **Bee**", "<code><mark>bee</mark></code> and a <strong><mark>Bee</mark></strong>"),
    ],
)
def test_markdown_as_html(markdown, expected):
    assert expected in source(markdown, "bee").typeset().html


def test_the_outline_starts_below_the_title_and_its_ids_are_unique():
    body = source("# Title {#top}\n\n### One {#content}\n\n##### Two\n\n### Two\n\n### \\{#x}").typeset()
    assert (body.title_id, "Title" in body.html) == ("at-top", False)
    assert [entry[:2] for entry in body.outline] == [(1, "One"), (2, "Two"), (1, "Two"), (1, "{#x}")]
    headings = LexborHTMLParser(body.html).css("h2, h3")
    assert [(heading.text(), heading.id) for heading in headings] == [entry[1:] for entry in body.outline]
    assert len({entry.id for entry in body.outline}) == 4 and body.outline[0].id == "at-content"


PIECES = [
    *("<script>", "</script>", "<img src=x>", "<b>", "</b>", "<br>", "</div>", "<!--", "&lt;", "&#60;"),
    *("![", "[", "](", ")", "javascript:x", "data:text/html,x", "//b.test/", "<http://b.test>", '"', "'"),
    *("`", "```", "$", "$$", "*", "|", "---", "#", "{#a}", "\\", "bee", ">", "1.", " ", "\n", "\n\n"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_markdown_makes_an_element_that_runs_or_loads(markdown):
    for node in LexborHTMLParser(source(markdown, "bee").typeset().html).css("*"):
        assert node.tag in TAGS and node.attributes.keys() <= ATTRIBUTES
        assert node.attributes.get("href", "#").startswith(("http://", "#", "/copy?"))


def test_a_long_document_is_plain_text_until_it_is_typeset():
    typesetter, long = Typesetter(), source("```\n" + "code\n" * 30_000 + "```")
    assert typesetter.body(long, "it") == (('<p dir="auto">Plain</p>', [], ""), False)
    wait_until(lambda: typesetter.body(long, "it")[1])
    assert typesetter.body(long, "it")[0].html.startswith("<pre")
    typesetter.close()
