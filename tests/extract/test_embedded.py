"""Content that a page carries as data."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scenthound
from scenthound.extract.reading import read_page
from scenthound.outcomes import Outcome
from tests.support.webs import prose

URL = "http://site.test/blog/kites"
ONE, TWO, OTHER = (prose(seed, 60) for seed in ("one", "two", "other"))
POST = {"slug": "kites", "title": "Kites", "body": f"{ONE}\n\n{TWO}"}
RIVAL = {"slug": "boats", "title": "Boats", "body": OTHER}


def shell(script, shown='<div id="root"></div>'):
    return f"<title>Acme</title>{script}<body>{shown}<script src=/app.js></script>".encode()


def as_json(data, attributes='id="__NEXT_DATA__" type="application/json"'):
    return f"<script {attributes}>{json.dumps(data)}</script>".replace("</p>", r"<\/p>")


def linked(data):
    return as_json(data, 'type="application/ld+json"')


def read(body, url=URL):
    return read_page(body, url, {"content-type": "text/html"})


def blocks(kind, children, text, value):
    return [{kind: "paragraph", children: [{kind: text, value: part}]} for part in (ONE, TWO)]


CARRIERS = {
    "next": as_json({"props": {"pageProps": {"post": POST}}, "page": "/blog/[slug]", "buildId": "x" * 400}),
    "html": as_json({"title": {"rendered": "Kites"}, "content": {"rendered": f"<p>{ONE}</p><p>{TWO}</p>"}}),
    "twice": as_json({"post": POST | {"bodyHtml": f"<p>{ONE}</p><p>{TWO}</p>"}}),
    "paragraphs": as_json({"title": "Kites", "paragraphs": [ONE, TWO]}),
    "sections": as_json({"title": "Kites", "sections": [{"text": ONE}, {"text": TWO}]}),
    "among others": as_json({"posts": [RIVAL, POST], "relatedPosts": [RIVAL], "i18n": {"text": OTHER}}),
    "by id": as_json({"apolloState": {"Post:1": RIVAL, "Post:2": POST}}),
    "contentful": as_json({"title": "Kites", "doc": blocks("nodeType", "content", "text", "value")}),
    "slate": as_json({"title": "Kites", "doc": blocks("type", "children", "text", "text")}),
    "assigned": f"<script>var a = 1; window.__INITIAL_STATE__ = {json.dumps(POST)}; start()</script>",
    "parsed": f"<script>window['__DATA__']=JSON.parse({json.dumps(json.dumps(POST))})</script>",
    "sveltekit": as_json({"status": 200, "body": json.dumps(POST)}, 'type="application/json"'),
    "nuxt": as_json(
        [["Reactive", 1], {"data": 2, "self": 1}, {"title": 3, "body": 4}, "Kites", POST["body"]],
        'id="__NUXT_DATA__" type="application/json"',
    ),
    "json-ld": linked(
        {"@graph": [{"@type": "WebSite"}, {"headline": "Kites", "articleBody": f"{ONE}\n{TWO}"}]}
    ),
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_content_is_read_from_data(carrier):
    page = read(shell(CARRIERS[carrier]))
    assert (page.outcome, page.text) == (Outcome.STORED, f"Kites\n{ONE}\n{TWO}")


def test_markdown_in_data_keeps_its_structure_and_links():
    source = f"{ONE}\n\n## Flying\n\nSee [winds](/winds).\n\n```sh\nfly --high\n```"
    body = shell(as_json({"markdown": source}), "<h1>Kites</h1><p>Loading...</p>")
    page = read(body)
    assert page.metadata.headings == ["Kites", "Flying"]
    assert [(link.url, page.text[link.at :][:5]) for link in page.links] == [
        ("http://site.test/winds", "winds")
    ]
    markdown = scenthound.read(body, url=URL, content_type="text/html").markdown
    assert markdown == f"# Kites\n\n{source}\n".replace("(/winds)", "(http://site.test/winds)")


def test_plain_text_in_data_is_not_markup():
    text = f"{ONE} if a<b and c>d"
    assert read(shell(as_json({"text": text}))).text == text


@pytest.mark.parametrize(
    "script",
    [
        as_json({"posts": [RIVAL, RIVAL | {"slug": "sails"}]}),
        as_json({"_nextI18Next": {"text": ONE}, "messages": {"body": TWO}, "description": OTHER}),
        as_json({"content": "var a = {b: 1}; " * 50, "body": "QUJD" * 200}),
        as_json({"tiles": [{"text": prose(number, 4)} for number in range(40)]}),
        as_json({"offer": {"text": ONE}, "prices": list(range(2000))}),
        linked({"@type": "DiscussionForumPosting", "articleBody": ONE}),
        as_json({"body": "Too short to be the page."}),
        linked({"articleBody": ONE, "isAccessibleForFree": "False"}) + as_json(POST),
        '<script type="application/json">{"body": "cut' + "</script>",
        '<script type="application/json">' + "[" * 100_000 + "</script>",
    ],
    ids=["a list", "translations", "code", "scraps", "a note", "a thread", "short", "paid", "broken", "deep"],
)
def test_other_data_leaves_a_shell(script):
    assert read(shell(script)).outcome is Outcome.EMPTY_SHELL


def test_a_page_that_shows_its_content_keeps_it():
    assert read(shell(CARRIERS["next"], f"<p>{OTHER} {OTHER}</p>")).text == f"{OTHER} {OTHER}"


KEYS = st.sampled_from(
    [
        "title",
        "slug",
        "id",
        "body",
        "content",
        "children",
        "type",
        "text",
        "value",
        "node",
        "attrs",
        "level",
        "url",
        "articleBody",
        "@graph",
        "style",
    ]
)
LEAVES = (
    st.none() | st.integers(-2, 5) | st.sampled_from([ONE, "heading", "link", "block", "http://[", "\ud800"])
)
DATA = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=5)
)


@given(DATA)
@settings(max_examples=150, derandomize=True, deadline=None)
def test_data_of_any_shape_can_be_read(data):
    scripts = linked(data) + as_json(data) + as_json(data, 'id="__NUXT_DATA__" type="application/json"')
    assert read(shell(scripts)).outcome in (Outcome.STORED, Outcome.EMPTY_SHELL)
