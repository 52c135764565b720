"""Cutting Markdown into chunks."""

import random
import re
import unicodedata

import pytest
from markdown_it import MarkdownIt

import scenthound
from scenthound.extract.chunking.chunks import passages
from tests.extract.documents import pdf, prose

URL = "http://a.test/page"
PARSER = MarkdownIt("commonmark").enable("table")


def texts(markdown, size=100):
    return [passage.text for passage in passages(markdown, URL, size)]


def test_a_chunk_has_its_headings_and_the_anchor_that_leads_to_it():
    page = scenthound.read(
        "<title>Bees</title><h1>Honey <em>bees</em></h1><p>They fly."
        "<section id=care><h2>Care</h2><h3 id='Food_(winter),_100%'><a href=/f>Food</a> 2*3</h3><p>Sugar."
        "<h3>Water<a href=#care>#</a></h3><p>Fresh.</section>"
        "<h2><a name=蜂></a>Empty</h2><h2>Last</h2><p>End.",
        URL,
        "text/html",
    )
    assert [(chunk.url.removeprefix(URL), chunk.headings, chunk.text) for chunk in page.chunks()] == [
        ("", ["Honey bees"], "# Honey *bees*\n\nThey fly."),
        (
            "#Food_%28winter%29%2C_100%25",
            ["Honey bees", "Care", "Food 2*3"],
            "### [Food](http://a.test/f) 2\\*3\n\nSugar.",
        ),
        ("#care", ["Honey bees", "Care", "Water"], "### Water\n\nFresh."),
        ("#%E8%9C%82", ["Honey bees", "Empty"], "## Empty"),
        ("", ["Honey bees", "Last"], "## Last\n\nEnd."),
    ]
    assert {(chunk.page_id, chunk.id[:16], chunk.title) for chunk in page.chunks()} == {
        (page.id, page.id, "Bees")
    }
    assert "http" not in page.chunks(link_urls=False)[1].text


def test_a_pdfs_chunks_name_their_page():
    page = scenthound.read(pdf("Bees make honey.", "", "Wasps do not."), URL)
    assert [(chunk.url, chunk.text) for chunk in page.chunks()] == [
        (f"{URL}#page=1", "Bees make honey."),
        (f"{URL}#page=3", "Wasps do not."),
    ]


def test_a_markdown_file_is_cut_at_its_real_headings_and_has_no_anchors():
    source = (
        "---\ntitle: T\n---\nOne {#one}\n===\n\n~~~sh\n# a comment\n~~~\n\n## Two ##\r\n\r\n    # code\r\n"
    )
    assert [(c.url, c.headings, c.text) for c in scenthound.read(source, URL, "text/markdown").chunks()] == [
        (URL, ["One"], "One\n===\n\n~~~sh\n# a comment\n~~~"),
        (URL, ["One", "Two"], "## Two ##\n\n    # code"),
    ]


def test_a_cut_table_repeats_its_header():
    header, rows = "| Name | Use |\n| --- | --- |\n", [f"| bee {n} | honey |" for n in range(9)]
    cut = texts(header + "\n".join(rows))
    assert cut == [header + "\n".join(rows[start : start + 3]) for start in (0, 3, 6)]


def test_a_header_that_fills_the_size_is_not_repeated_for_every_row():
    table = f"| {'wide ' * 200} | b |\n| --- | --- |\n" + "| 1 | 2 |\n" * 1000
    assert sum(map(len, texts(table))) < 3 * len(table)


def test_code_in_a_long_list_stays_whole_and_is_still_fenced_code():
    code = "\n".join(f"  step({n})" for n in range(30))
    inner = re.sub("(?m)^", " " * 5, f"```py\n{code}\n```")
    assert texts(f"1. Do this\n\n   - and this\n\n{inner}\n2. Done") == [
        "1. Do this\n\n   - and this",
        f"1. - {inner.lstrip()}",
        "2. Done",
    ]


def test_prose_is_cut_between_sentences_and_not_inside_a_link():
    sentence = "See [Dr. Bee and his many hives](http://a.test/b) for more."
    assert texts(" ".join([sentence] * 3)) == [sentence] * 3
    assert texts("蜜蜂は花から蜜を集めて巣に運び、冬に備える。" * 9)[0].endswith("備える。")


@pytest.mark.parametrize("unit", ["x", "蜂", "e\u0301\u0323", "น้ำผึ้ง", "👩\u200d🌾", "\\*", "a."])
def test_unbroken_text_is_cut_between_its_letters(unit):
    cut = texts(unit * 700)
    assert "".join(cut) == unit * 700
    assert all(80 < len(text) <= 100 for text in cut[:-1]) and len(cut[-1]) <= 100
    assert not [t for t in cut if unicodedata.category(t[0]) in ("Mn", "Cf") or t[-1] in "\u200d\\"]


@pytest.mark.parametrize(
    "markdown", ["# " + "long " * 400 + "\n\nend", "> " * 300 + "deep " * 400 + "\n\nend"]
)
def test_a_huge_heading_or_depth_loses_no_word(markdown):
    cut = texts(markdown)
    assert max(map(len, cut)) <= 100
    assert re.findall(r"\w+", " ".join(cut)) == re.findall(r"\w+", markdown)


@pytest.mark.parametrize("size", [99, 0, -1, 150.5, "200"])
def test_a_size_that_is_too_small_is_refused(size):
    with pytest.raises(scenthound.UsageError, match="--chunk-size must be at least 100 characters"):
        passages("text", URL, size)


def random_block(rng, depth=0):
    def words():
        return prose(rng.random(), rng.choice([2, 8, 60]))

    kind = rng.randrange(3 if depth > 1 else 5)
    if kind == 0:
        return f"<p>{words()}. {words()}"
    if kind == 1:
        return f"<pre># {words()}\n\n```\n  {words()}</pre>"
    if kind == 2:
        rows = "".join(f"<tr><td>{words()}<td>{rng.random()}" for _ in range(rng.randint(1, 5)))
        return f"<table><tr><th>HEAD<th>HEAD{rows}</table>"
    inner = [random_block(rng, depth + 1) for _ in range(rng.randint(1, 3))]
    return f"<blockquote>{''.join(inner)}</blockquote>" if kind == 3 else f"<ol><li>{'<li>'.join(inner)}</ol>"


def code_and_rows(markdown):
    tokens = PARSER.parse(markdown)
    code = [token.content.rstrip() for token in tokens if token.type in ("fence", "code_block")]
    return code, [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "td_open"]


@pytest.mark.parametrize("seed", range(25))
def test_any_page_keeps_its_words_code_and_rows_and_its_chunks_fit(seed):
    rng = random.Random(seed)
    size = rng.choice([100, 250, 1000])
    page = scenthound.read("".join(random_block(rng) for _ in range(5)), URL, "text/html")
    cut = texts(page.markdown, size)
    assert re.findall(r"[a-z]+", " ".join(cut)) == re.findall(r"[a-z]+", page.markdown)
    parts = list(map(code_and_rows, cut))
    code, cells = code_and_rows(page.markdown)
    assert [block for found, _ in parts for block in found] == code
    assert [cell for _, found in parts for cell in found] == cells
    for text, (blocks, row) in zip(cut, parts, strict=True):
        assert len(text) <= size or (len(blocks), len(row)) in ((1, 0), (0, 2))


@pytest.mark.parametrize("seed", range(25))
def test_editing_inserting_or_removing_a_section_moves_no_other_chunk(seed):
    rng = random.Random(seed)

    def section():  # titles repeat, and some have no id
        anchor = rng.choice(["", f" {{#s{rng.randrange(10**9)}}}"])
        return f"## {rng.choice('AB')}{anchor}\n\n{prose(rng.random(), rng.choice([5, 90]))}\n\n"

    def chunks(sections):
        return {p.id: p for p in passages("# Title\n\n" + "".join(sections), URL, 200)}

    sections, at = [section() for _ in range(5)], rng.randrange(5)
    removed, added = sections[at : at + rng.randint(0, 1)], [section() for _ in range(rng.randint(0, 1))]
    before, after = chunks(sections), chunks([*sections[:at], *added, *sections[at + len(removed) :]])
    others = chunks(sections[:at] + sections[at + len(removed) :])
    assert before == others | (chunks(removed) if removed else {})
    assert after == others | (chunks(added) if added else {})


def test_equal_chunks_of_a_page_have_ids_of_their_own():
    assert len({passage.id for passage in passages("## Note\n\nSame.\n\n" * 3)}) == 3
